// The code behind <impel/local.h>. It works on bytes and calls through pointers; inlining gives the types back.
#ifndef IMPEL_DETAIL_LOCAL_LOOPS_H
#define IMPEL_DETAIL_LOCAL_LOOPS_H

#include <impel/detail/number_order.h>
#include <impel/function.h>
#include <impel/span.h>

// `f` is `name` or `(name, captures...)`.
#define IMPEL_PART_OF(f, part) IMPEL_JOIN(IMPEL_JOIN(IMPEL_NAME_IF_, IMPEL_IS_WRAPPED(f))(f), _impel_##part)
#define IMPEL_NAME_IF_0(f) f
#define IMPEL_NAME_IF_1(f) IMPEL_NAME_BEFORE_CAPTURES f
#define IMPEL_NAME_BEFORE_CAPTURES(name, ...) name
#define IMPEL_CAPTURES_IF_0(f) 0
#define IMPEL_CAPTURES_IF_1(f) IMPEL_CAPTURES_AFTER_NAME f
#define IMPEL_CAPTURES_AFTER_NAME(name, ...) (&(const name##_impel_captures){__VA_ARGS__})

#define IMPEL_RESULT_OF(f) IMPEL_PART_OF(f, result)
#define IMPEL_OPERAND_OF(f) IMPEL_PARAMETER_TYPE_OF(f, 1)
#define IMPEL_PARAMETER_TYPE_OF(f, k) __typeof__(((struct IMPEL_PART_OF(f, parameters) *)0)->impel_##k)

#define IMPEL_LOCAL_FUNCTION(f, parameter_count)                                                           \
  (IMPEL_REQUIRE(IMPEL_PART_OF(f, arity) == (parameter_count),                                             \
                 "This algorithm needs a function of " #parameter_count " parameters."),                   \
   IMPEL_REQUIRE(IMPEL_PART_OF(f, has_captures) == IMPEL_IS_WRAPPED(f),                                    \
                 "Write (name, .capture = value) for a function with captures, and else its name alone."), \
   (impel_local_function){IMPEL_PART_OF(f, step), IMPEL_JOIN(IMPEL_CAPTURES_IF_, IMPEL_IS_WRAPPED(f))(f)})

#define IMPEL_LOCAL_PAIRING(f, R, message)                                                             \
  (IMPEL_REQUIRE(__builtin_types_compatible_p(IMPEL_RESULT_OF(f), R) &&                                \
                     __builtin_types_compatible_p(IMPEL_PARAMETER_TYPE_OF(f, 2), IMPEL_OPERAND_OF(f)), \
                 message),                                                                             \
   IMPEL_LOCAL_FUNCTION(f, 2))
#define IMPEL_LOCAL_OP(f) \
  IMPEL_LOCAL_PAIRING(f, IMPEL_OPERAND_OF(f), "This needs an operator. Define it with IMPEL_OP.")
#define IMPEL_LOCAL_LESS(f) IMPEL_LOCAL_PAIRING(f, bool, "This needs an order. Define it with IMPEL_LESS.")

#define IMPEL_LOCAL_NUMBER_ORDER(T)                                                                              \
  (IMPEL_REQUIRE(IMPEL_KIND_OF(T) != IMPEL_KIND_OTHER && IMPEL_KIND_OF(T) <= IMPEL_KIND_DOUBLE,                  \
                 "This type has no order inside a function. Define one with IMPEL_LESS, and use the _by form."), \
   (impel_local_function){impel_number_order_step, &(const impel_kind){(impel_kind)(uint8_t)IMPEL_ELEMENT_CODE(T)}})

#define IMPEL_LOCAL_INPUT(T, span) impel_local_elements(impel_read_only(span), IMPEL_ELEMENT_CODE(T), _Alignof(T))
#define IMPEL_LOCAL_OUTPUT(T, span)                                                                       \
  (IMPEL_REQUIRE(IMPEL_HAS_TYPE(span, impel_writable_span),                                               \
                 "This must be an impel_writable_span. Use impel_writable_span_of_array for a C array."), \
   IMPEL_LOCAL_INPUT(T, span))

#define IMPEL_SWAP_AS(T, a, b) \
  do {                         \
    const T held = *(T *)(a);  \
    *(T *)(a) = *(T *)(b);     \
    *(T *)(b) = held;          \
  } while (0)

// clang-format off
IMPEL_LIBRARY_CODE(impel_local_code,
  typedef struct impel_local_range {
    char *data;
    int64_t length;
    size_t size, alignment;
  } impel_local_range;

  typedef struct impel_local_function {
    void (*step)(const void *captures, void *out, const void *const *in, size_t i);
    const void *captures;
  } impel_local_function;

  IMPEL_INLINE impel_writable_span impel_array_part(void *array, size_t bytes, uint64_t element, int64_t length) {
    const impel_writable_span whole = {(int64_t)(bytes / (element >> 8)), {array, element, 0}};
    return impel_writable_part(whole, 0, length, 0);
  }

  IMPEL_INLINE impel_local_range impel_local_elements(impel_span span, uint64_t element, size_t alignment) {
    impel_local_range range = {(char *)span.memory.data, span.length, element >> 8, alignment};
    if (span.length > 0 && span.memory.element != element) {
      impel_span_miss(span.length, span.memory.element, 0, element, 0);
      range.length = 0;
    }
    return range;
  }

  // How many elements to work on.
  IMPEL_INLINE int64_t impel_local_count(impel_local_range out, impel_local_range in) {
    if (in.length <= out.length) return in.length;
    impel_subspan_miss(out.length, 0, in.length, 0);
    return 0;
  }

  IMPEL_INLINE char *impel_local_at(impel_local_range range, int64_t i) { return range.data + (size_t)i * range.size; }

  IMPEL_INLINE void impel_local_apply(impel_local_function callee, void *out, const void *a, const void *b) {
    const void *const in[] = {a, b};
    callee.step(callee.captures, out, in, 0);
  }

  IMPEL_INLINE void impel_number_order_step(const void *kind, void *out, const void *const *in, size_t i) {
    ((bool *)out)[i] = impel_number_is_less(*(const impel_kind *)kind, in[0], in[1]);
  }

  IMPEL_INLINE bool impel_local_is_less(impel_local_function less, const void *a, const void *b) {
    bool is_less;
    impel_local_apply(less, &is_less, a, b);
    return is_less;
  }

  IMPEL_INLINE void impel_transform_locally(impel_local_range out, impel_local_function callee, impel_local_range in) {
    const int64_t count = impel_local_count(out, in);
    for (int64_t i = 0; i < count; i++) impel_local_apply(callee, impel_local_at(out, i), impel_local_at(in, i), 0);
  }

  IMPEL_INLINE void *impel_reduce_locally(impel_local_range in, impel_local_function op, void *total) {
    for (int64_t i = 0; i < in.length; i++) impel_local_apply(op, total, total, impel_local_at(in, i));
    return total;
  }

  IMPEL_INLINE void impel_inclusive_scan_locally(impel_local_range out, impel_local_range in, impel_local_function op) {
    const int64_t count = impel_local_count(out, in);
    if (count > 0 && out.data != in.data) __builtin_memcpy(out.data, in.data, in.size);
    for (int64_t i = 1; i < count; i++)
      impel_local_apply(op, impel_local_at(out, i), impel_local_at(out, i - 1), impel_local_at(in, i));
  }

  // `total` has room for the next total behind it, since `out` may be `in`.
  IMPEL_INLINE void impel_exclusive_scan_locally(impel_local_range out, impel_local_range in, impel_local_function op,
                                                 void *total) {
    const int64_t count = impel_local_count(out, in);
    char *next = (char *)total + in.size;
    for (int64_t i = 0; i < count; i++) {
      impel_local_apply(op, next, total, impel_local_at(in, i));
      __builtin_memcpy(impel_local_at(out, i), total, in.size);
      __builtin_memcpy(total, next, in.size);
    }
  }

  IMPEL_INLINE int64_t impel_lower_bound_locally(impel_local_range sorted, impel_local_function less, const void *value) {
    int64_t low = 0, high = sorted.length;
    while (low < high) {
      const int64_t middle = low + (high - low) / 2;
      if (impel_local_is_less(less, impel_local_at(sorted, middle), value))
        low = middle + 1;
      else
        high = middle;
    }
    return low;
  }
);

IMPEL_LIBRARY_CODE(impel_local_sort_code,
  // Moves the widest words that are aligned, since a GPU would otherwise move bytes.
  IMPEL_INLINE void impel_local_swap(impel_local_range range, int64_t i, int64_t j) {
    const size_t word = range.alignment >= 8 ? 8 : range.alignment >= 4 ? 4 : 1;
    char *a = impel_local_at(range, i), *b = impel_local_at(range, j);
    for (size_t done = 0; done < range.size; done += word, a += word, b += word) {
      if (word == 8) IMPEL_SWAP_AS(impel_any_uint64, a, b);
      if (word == 4) IMPEL_SWAP_AS(impel_any_uint32, a, b);
      if (word == 1) IMPEL_SWAP_AS(char, a, b);
    }
  }

  IMPEL_INLINE bool impel_local_descends(impel_local_range range, impel_local_function less, int64_t from, int64_t to) {
    return impel_local_is_less(less, impel_local_at(range, to), impel_local_at(range, from));
  }

  IMPEL_INLINE void impel_local_reverse(impel_local_range range, int64_t begin, int64_t end) {
    while (begin < --end) impel_local_swap(range, begin++, end);
  }

  // The range is at most two sorted runs. Moves its `count` first elements in the order to the front, which leaves
  // each side at most two runs again.
  IMPEL_INLINE void impel_local_split(impel_local_range range, impel_local_function less, int64_t count) {
    int64_t second = 1;
    while (second < range.length && !impel_local_descends(range, less, second - 1, second)) second++;
    // How many of them are in the first run.
    int64_t low = count - (range.length - second), high = count < second ? count : second;
    for (low = low > 0 ? low : 0; low < high;) {
      const int64_t middle = low + (high - low) / 2;
      if (impel_local_descends(range, less, middle, second + count - middle - 1))
        high = middle;
      else
        low = middle + 1;
    }
    if (low == count || low == second) return;
    impel_local_reverse(range, low, second);
    impel_local_reverse(range, second, second + count - low);
    impel_local_reverse(range, low, second + count - low);
  }

  IMPEL_INLINE void impel_local_insertion_sort(impel_local_range range, impel_local_function less) {
    for (int64_t next = 1; next < range.length; next++)
      for (int64_t i = next; i > 0 && impel_local_descends(range, less, i - 1, i); i--) impel_local_swap(range, i - 1, i);
  }

  // A merge sort with no scratch and no recursion: two runs are merged by splitting them into ever smaller pieces.
  IMPEL_INLINE void impel_sort_locally(impel_local_range range, impel_local_function less) {
    enum { SMALLEST_PIECE = 16 };
    for (int64_t run = SMALLEST_PIECE; run == SMALLEST_PIECE || run / 2 < range.length; run *= 2) {
      for (int64_t width = run; width >= SMALLEST_PIECE; width /= 2) {
        for (int64_t begin = 0; begin < range.length; begin += width) {
          impel_local_range piece = range;
          piece.data = impel_local_at(range, begin);
          piece.length = range.length - begin < width ? range.length - begin : width;
          if (width == SMALLEST_PIECE)
            impel_local_insertion_sort(piece, less);
          else if (piece.length > width / 2)
            impel_local_split(piece, less, width / 2);
        }
      }
    }
  }
);
// clang-format on

#endif
