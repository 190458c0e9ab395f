// The checks behind impel_at and impel_subspan.
#ifndef IMPEL_DETAIL_SPAN_ACCESS_H
#define IMPEL_DETAIL_SPAN_ACCESS_H

#include <impel/detail/declare.h>

// Inside a call these leave the user's function for good. Outside one they set the last error, and the first returns
// zeroed memory. The translator has its own.
IMPEL_API __attribute__((cold)) void *impel_span_miss(int64_t length, uint64_t held, int64_t index, uint64_t wanted,
                                                      uint64_t site);
IMPEL_API __attribute__((cold)) void impel_subspan_miss(int64_t length, int64_t begin, int64_t end, uint64_t site);

// Where the `index` loop that this thread runs ends, and 0 outside one. It cannot change under a running function.
IMPEL_API __attribute__((const)) uint64_t impel_last_index(void);

// clang-format off
IMPEL_BEGIN_SHARED_CODE // or GCC would simplify the hints away before they reach a loop

// Shows the compiler that a miss never comes back into an `index` loop.
IMPEL_INLINE void *impel_after_miss(void *decoy) {
  if (impel_last_index() != 0) __builtin_unreachable();
  return decoy;
}
// clang-format on

// This is index >= limit, whatever the last index is. But an `index` loop checks the last one first and then stays
// below it, so spelt like this GCC sees that no other can miss, and vectorises. Clang works that out from the plain
// form.
IMPEL_INLINE bool impel_is_beyond(uint64_t index, uint64_t limit) {
#ifdef __clang__
  return index >= limit;
#else
  if (__builtin_expect(index < limit, true)) return false;
  const uint64_t last = impel_last_index();
  return (last >= limit) | (index >= last);
#endif
}

// The site of a check, or 0. To the translator it is 0 but in the code of IMPEL_BEGIN_SHARED.
#define IMPEL_HERE IMPEL_NATIVE_ELSE((uint64_t)(uintptr_t)(__FILE__ ":" IMPEL_TEXT(__LINE__)), 0)

// The size and kind of a type in one word, so that one comparison checks both.
#define IMPEL_ELEMENT_CODE(T) \
  IMPEL_NATIVE_ELSE((uint64_t)sizeof(T) << 8 | IMPEL_KIND_OF(T), impel_element_tag((__typeof__(T) *)0))

// Only ever named, in the branch that the translator picks.
uint64_t impel_element_tag(const void *type);

#define IMPEL_SPAN_POINTER(T, span) \
  IMPEL_NATIVE_ELSE(_Generic((span), impel_span : (T const *)0, impel_writable_span : (T *)0), (T *)0)

// clang-format off
IMPEL_LIBRARY_CODE(impel_span_code,
  typedef struct impel_span_memory {
    void *data;
    uint64_t element; // an IMPEL_ELEMENT_CODE, or 0 if the span could not be made
    uint64_t owner;
  } impel_span_memory;

  struct impel_span {
    int64_t length;
    impel_span_memory memory;
  };

  struct impel_writable_span {
    int64_t length;
    impel_span_memory memory;
  };

  IMPEL_INLINE struct impel_span impel_span_part(struct impel_span span, int64_t begin, int64_t end, uint64_t site) {
    if (begin < 0 || end < begin || end > span.length) {
      impel_subspan_miss(span.length, begin, end, site);
      begin = end = 0;
    }
    if (begin > 0) span.memory.data = (char *)span.memory.data + (size_t)begin * (span.memory.element >> 8);
    span.length = end - begin;
    return span;
  }

  IMPEL_INLINE struct impel_writable_span impel_writable_part(struct impel_writable_span span, int64_t begin, int64_t end,
                                                              uint64_t site) {
    const struct impel_span whole = {span.length, span.memory}, part = impel_span_part(whole, begin, end, site);
    const struct impel_writable_span writable = {part.length, part.memory};
    return writable;
  }
);

// The translator has its own of these three.
IMPEL_INLINE struct impel_span impel_same_span(struct impel_span span) { return span; }

IMPEL_INLINE struct impel_span impel_span_for_reading(struct impel_writable_span span) {
  const struct impel_span read_only = {span.length, span.memory};
  return read_only;
}

IMPEL_INLINE void *impel_span_element(struct impel_span span, int64_t index, uint64_t element, uint64_t site) {
  const uint64_t limit = (uint64_t)span.length & -(uint64_t)(span.memory.element == element);
  if (impel_is_beyond((uint64_t)index, limit)) // the one test that stays in a loop
    return impel_after_miss(impel_span_miss(span.length, span.memory.element, index, element, site));
  return (char *)span.memory.data + (size_t)index * (element >> 8);
}
IMPEL_END_SHARED_CODE
// clang-format on

#endif
