// The loops that IMPEL_LESS emits with its body inlined. All CPU sorts, merges and searches are built from these four.
// None branches on a comparison, and whatever the order answers, none leaves its arrays.
#ifndef IMPEL_DETAIL_ORDER_LOOPS_H
#define IMPEL_DETAIL_ORDER_LOOPS_H

#include <impel/detail/preprocess.h>

// Stands for an element that stays where it is, because it is large or something else has to follow it.
typedef struct impel_handle {
  const void *element;
  size_t origin;
} impel_handle;

// Which elements a set operation keeps: those with no equal in the other array, and the first of a pair of equals.
enum { IMPEL_KEEP_PAIRED = 1, IMPEL_KEEP_FIRST = 2, IMPEL_KEEP_SECOND = 4 };

enum { IMPEL_SEARCHES = 8 }; // that the search loop interleaves

// What one run of an order's loop works on. All arrays are contiguous, and `out` overlaps no other.
typedef struct impel_order_tile {
  const void *captures;
  bool swapped;   // the order gets its operands the other way round
  bool by_handle; // the arrays hold handles; not for the match loop
  bool negated;   // probe only
  unsigned keep;  // match only
  void *out;
  const void *first, *second;
  size_t first_count, second_count;
  size_t rounds; // merge only; if there are several, both counts are the same
  int64_t step;  // probe only
} impel_order_tile;

typedef struct impel_order_loops {
  // Merges `first` and `second` into `out`, `rounds` times, moving all three on by the length of a merge each time.
  void (*merge)(void *tile);
  // Walks `first` and `second` until one ends, and writes what `keep` names. Leaves the tile on what remains.
  void (*match)(void *tile);
  // One level of a search in `first` for each of `second`. `out` holds their int64_t positions, and each moves on by
  // `step` if the element there goes before the query, or with `negated` if it does not.
  void (*probe)(void *tile);
  // Writes the int64_t lower bound in `first`, which should be cached, of each of `second`: IMPEL_SEARCHES or more.
  void (*search)(void *tile);
} impel_order_loops;

typedef bool impel_before(const void *captures, const void *a, const void *b);

// An order as one loop sees it. What is constant here costs the loop nothing.
typedef struct impel_comparer {
  impel_before *before;
  const void *captures;
  bool swapped, by_handle;
  ptrdiff_t size;
} impel_comparer;

typedef void impel_order_loop(impel_order_tile *tile, impel_comparer by);

// Makes the variants of a loop: one for each direction, and one for handles. The empty asms differ, which keeps Clang
// from joining the calls into one before it knows the loop.
IMPEL_INLINE void impel_specialise(impel_order_loop *loop, impel_order_tile *tile, impel_comparer by) {
  const impel_comparer handles = {by.before, by.captures, tile->swapped, true, sizeof(impel_handle)};
  const impel_comparer swapped = {by.before, by.captures, true, false, by.size};
  if (tile->by_handle) {
    loop(tile, handles);
    __asm__("" : : "i"(1));
  } else if (tile->swapped) {
    loop(tile, swapped);
    __asm__("" : : "i"(2));
  } else {
    loop(tile, by);
  }
}

// All ones if `a` goes before `b`, else 0. The empty asm keeps the compiler from making a branch of it again.
IMPEL_INLINE ptrdiff_t impel_order_mask(impel_comparer by, const void *a, const void *b) {
  if (by.by_handle) {
    a = ((const impel_handle *)a)->element;
    b = ((const impel_handle *)b)->element;
  }
  ptrdiff_t mask = -(ptrdiff_t)by.before(by.captures, by.swapped ? b : a, by.swapped ? a : b);
  __asm__("" : "+r"(mask));
  return mask;
}

IMPEL_INLINE void impel_copy_either(void *to, ptrdiff_t mask, const void *if_set, const void *if_clear,
                                    ptrdiff_t size) {
  const uintptr_t from = (uintptr_t)if_clear ^ (((uintptr_t)if_clear ^ (uintptr_t)if_set) & (uintptr_t)mask);
  __builtin_memcpy(to, (const void *)from, (size_t)size); // NOLINT(performance-no-int-to-ptr)
}

// What is left of the inputs of a merge.
typedef struct impel_merging {
  const char *a, *a_end, *b, *b_end;
} impel_merging;

// Each step waits for the one before, so a merge runs from both ends at once. As many steps as the shorter input is
// long need no test for its end.
IMPEL_INLINE void impel_merge_step(impel_comparer by, impel_merging *rest, char *front, char *back) {
  const ptrdiff_t size = by.size;
  const ptrdiff_t b_leads = impel_order_mask(by, rest->b, rest->a);
  impel_copy_either(front, b_leads, rest->b, rest->a, size);
  rest->a += size - (b_leads & size), rest->b += b_leads & size;
  const ptrdiff_t a_trails = impel_order_mask(by, rest->b_end - size, rest->a_end - size);
  impel_copy_either(back - size, a_trails, rest->a_end - size, rest->b_end - size, size);
  rest->b_end -= size - (a_trails & size), rest->a_end -= a_trails & size;
}

IMPEL_INLINE void impel_merge_once(impel_comparer by, char *out, const char *first, ptrdiff_t first_bytes,
                                   const char *second, ptrdiff_t second_bytes) {
  impel_merging rest = {first, first + first_bytes, second, second + second_bytes};
  char *front = out, *back = out + first_bytes + second_bytes;
  while (rest.a < rest.a_end && rest.b < rest.b_end) {
    const ptrdiff_t a_bytes = rest.a_end - rest.a, b_bytes = rest.b_end - rest.b;
    for (const char *stop = front + (a_bytes < b_bytes ? a_bytes : b_bytes); front != stop;
         front += by.size, back -= by.size)
      impel_merge_step(by, &rest, front, back);
  }
  // If both ends took the same element there is no right order, but none may be lost.
  if (rest.a > rest.a_end || rest.b > rest.b_end) {
    __builtin_memcpy(out, first, (size_t)first_bytes);
    __builtin_memcpy(out + first_bytes, second, (size_t)second_bytes);
  } else if (front != back) {
    __builtin_memcpy(front, rest.a != rest.a_end ? rest.a : rest.b, (size_t)(back - front));
  }
}

// Two neighbouring merges at once, of inputs that all have `bytes`. False if the order is inconsistent.
IMPEL_INLINE bool impel_merge_twice(impel_comparer by, char *out, const char *first, const char *second,
                                    ptrdiff_t bytes) {
  impel_merging one = {first, first + bytes, second, second + bytes};
  impel_merging two = {first + 2 * bytes, first + 3 * bytes, second + 2 * bytes, second + 3 * bytes};
  for (char *front = out, *back = out + 2 * bytes; front != back; front += by.size, back -= by.size) {
    impel_merge_step(by, &one, front, back);
    impel_merge_step(by, &two, front + 2 * bytes, back + 2 * bytes);
  }
  return one.a == one.a_end && two.a == two.a_end;
}

IMPEL_INLINE void impel_merge_rounds(impel_order_tile *tile, impel_comparer by) {
  const ptrdiff_t first_bytes = (ptrdiff_t)tile->first_count * by.size;
  const ptrdiff_t second_bytes = (ptrdiff_t)tile->second_count * by.size, bytes = first_bytes + second_bytes;
  const char *first = (const char *)tile->first, *second = (const char *)tile->second;
  char *out = (char *)tile->out;
  size_t rounds = tile->rounds;
  for (; rounds >= 2 && impel_merge_twice(by, out, first, second, first_bytes); rounds -= 2)
    out += 2 * bytes, first += 2 * bytes, second += 2 * bytes;
  for (; rounds > 0; rounds--, out += bytes, first += bytes, second += bytes)
    impel_merge_once(by, out, first, first_bytes, second, second_bytes);
}

IMPEL_INLINE void impel_merge_loop(impel_order_tile *tile, impel_comparer by) {
  impel_specialise(impel_merge_rounds, tile, by);
}

IMPEL_INLINE void impel_match_loop(impel_order_tile *tile, impel_comparer by) {
  const ptrdiff_t size = by.size;
  const char *a = (const char *)tile->first, *a_end = a + (ptrdiff_t)tile->first_count * size;
  const char *b = (const char *)tile->second, *b_end = b + (ptrdiff_t)tile->second_count * size;
  char *out = (char *)tile->out;
  const unsigned keep = tile->keep;
  by.swapped = tile->swapped;
  while (a != a_end && b != b_end) {
    const ptrdiff_t b_alone = impel_order_mask(by, b, a), a_alone = impel_order_mask(by, a, b) & ~b_alone;
    impel_copy_either(out, b_alone, b, a, size);
    out += size * (keep >> ((a_alone & 1) | (b_alone & 2)) & 1);
    a += size & ~b_alone, b += size & ~a_alone;
  }
  tile->out = out;
  tile->first = a, tile->first_count = (size_t)(a_end - a) / (size_t)size;
  tile->second = b, tile->second_count = (size_t)(b_end - b) / (size_t)size;
}

// The queries do not wait for each other, so the processor overlaps their cache misses.
IMPEL_INLINE void impel_probe_level(impel_order_tile *tile, impel_comparer by) {
  const char *sorted = (const char *)tile->first, *query = (const char *)tile->second;
  int64_t *positions = (int64_t *)tile->out;
  const int64_t step = tile->step, negation = -(int64_t)tile->negated;
  for (size_t i = 0, count = tile->second_count; i < count; i++, query += by.size) {
    const int64_t position = positions[i];
    positions[i] = position + (step & (impel_order_mask(by, sorted + position * by.size, query) ^ negation));
  }
}

IMPEL_INLINE void impel_probe_loop(impel_order_tile *tile, impel_comparer by) {
  impel_specialise(impel_probe_level, tile, by);
}

// A group of queries goes through all levels with its positions in registers. The last group overlaps the one before.
IMPEL_INLINE void impel_search_groups(impel_order_tile *tile, impel_comparer by) {
  const char *sorted = (const char *)tile->first, *queries = (const char *)tile->second;
  const ptrdiff_t count = (ptrdiff_t)tile->second_count, all_candidates = (ptrdiff_t)tile->first_count + 1;
  int64_t *positions = (int64_t *)tile->out;
  for (ptrdiff_t first = 0; first < count; first += IMPEL_SEARCHES) {
    if (first > count - IMPEL_SEARCHES) first = count - IMPEL_SEARCHES;
    const char *group = queries + first * by.size;
    ptrdiff_t offsets[IMPEL_SEARCHES] = {0};
    for (ptrdiff_t candidates = all_candidates; candidates > 1; candidates -= candidates >> 1) {
      const ptrdiff_t step = (candidates >> 1) * by.size;
      const char *probed = sorted + step - by.size;
#pragma GCC unroll 8
      for (ptrdiff_t i = 0; i < IMPEL_SEARCHES; i++)
        offsets[i] += step & impel_order_mask(by, probed + offsets[i], group + i * by.size);
    }
#pragma GCC unroll 8
    for (ptrdiff_t i = 0; i < IMPEL_SEARCHES; i++)
      positions[first + i] = (int64_t)((size_t)offsets[i] / (size_t)by.size);
  }
}

IMPEL_INLINE void impel_search_loop(impel_order_tile *tile, impel_comparer by) {
  impel_specialise(impel_search_groups, tile, by);
}

// Defines `name##_impel_order_loops` from the function `name##_impel_before` and the type `name##_impel_captures`.
// `size` may read `captures`.
#define IMPEL_ORDER_LOOPS(name, size)                                                                \
  IMPEL_ORDER_LOOP(name, merge, size)                                                                \
  IMPEL_ORDER_LOOP(name, match, size)                                                                \
  IMPEL_ORDER_LOOP(name, probe, size)                                                                \
  IMPEL_ORDER_LOOP(name, search, size)                                                               \
  static const impel_order_loops name##_impel_order_loops = {name##_impel_merge, name##_impel_match, \
                                                             name##_impel_probe, name##_impel_search};

#define IMPEL_ORDER_LOOP(name, loop, size)                                                                  \
  static void name##_impel_##loop(void *impel_run) {                                                        \
    name##_impel_captures captures;                                                                         \
    __builtin_memcpy(&captures, ((impel_order_tile *)impel_run)->captures, sizeof captures);                \
    impel_##loop##_loop((impel_order_tile *)impel_run,                                                      \
                        (impel_comparer){name##_impel_before, &captures, false, false, (ptrdiff_t)(size)}); \
  }

// The same for a user's order.
#define IMPEL_USER_ORDER_LOOPS(name)                                                          \
  IMPEL_INLINE bool name##_impel_before(const void *captures, const void *a, const void *b) { \
    const void *const operands[] = {a, b};                                                    \
    bool result;                                                                              \
    name##_impel_step(captures, &result, operands, 0);                                        \
    return result;                                                                            \
  }                                                                                           \
  IMPEL_ORDER_LOOPS(name, sizeof(IMPEL_PARAMETER_TYPE(name, 1)))

#endif
