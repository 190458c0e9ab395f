// What functions that were translated for full checking are written in terms of, beside the prelude.
//
// A guard lets an access through if it lies in a region of the host's table, in a live local variable or in a constant.
// Else it stops the thread as any fault does, and the rest of the statement works on spare memory.
#pragma once
#include "guard_protocol.h"
#include "parts/ptx.cuh"

// A variable or a constant, in a list.
struct impel_object {
  const void *begin;
  u64 bytes;
  bool is_constant;
  const char *title;
  const impel_object *next;
};

// A list for each function of a kernel, and then null.
using impel_constants = const impel_object *const *;

template <class T> struct impel_fenced {
  T value;
  char red_zone[32];
};

// What a run of a function is told.
struct impel_guard {
  const guard_words *words;
  impel_constants constants;
  i64 position; // of the element, or -1
};

struct impel_finding {
  guard_verdict verdict;
  i64 detail;
  u64 object_bytes;
  const char *title;
};

struct impel_guarded_thread : impel_thread {
  impel_guard guard;
  const char *site;
  const impel_object *locals;
  unsigned waits;
  impel_finding finding;

  INLINE void refuse(const void *address, u64 bytes, int use, const impel_finding &found) {
    if (has_stopped()) return;
    finding = found;
    stop(FAULT_POINTER, i64(address), i64(bytes), use);
  }
};

INLINE impel_guarded_thread &impel_state(impel_thread &self) { return static_cast<impel_guarded_thread &>(self); }

// ---- Sites and local variables

INLINE void impel_mark(impel_thread &self, const char *site) {
  if (!self.has_stopped()) impel_state(self).site = site;
}

struct impel_site_keeper {
  impel_thread &self;
  const char *site;
  INLINE impel_site_keeper(impel_thread &thread) : self(thread), site(impel_state(thread).site) {}
  INLINE ~impel_site_keeper() { impel_mark(self, site); }
};

// Keeps a variable on its thread's list.
struct impel_local {
  impel_guarded_thread &self;
  const impel_object *outer;
  impel_object object;
  INLINE impel_local(impel_thread &thread, const impel_object &variable)
      : self(impel_state(thread)), outer(self.locals), object(variable) {
    object.next = outer;
    self.locals = &object;
  }
  INLINE ~impel_local() { self.locals = outer; }
};

// ---- Finding an address

INLINE bool impel_holds(guard_region region, const void *address, u64 bytes) {
  const u64 offset = u64(address) - region.begin;
  return offset < region.bytes && bytes <= region.bytes - offset;
}

INLINE impel_finding impel_judge(const impel_object &object, const void *address, u64 bytes, int use) {
  const guard_verdict verdict = !impel_holds({u64(object.begin), object.bytes}, address, bytes) ? VERDICT_BESIDE
                                : object.is_constant && use != USE_READ                         ? VERDICT_CONSTANT
                                                                                                : VERDICT_ALLOWED;
  return {verdict, i64(u64(address) - u64(object.begin)), object.bytes, object.title};
}

// Moves `nearest` to any object of the list that is less than `distance` from the address.
INLINE void impel_approach(const impel_object *list, const void *address, const impel_object *&nearest, u64 &distance) {
  for (; list && distance > 0; list = list->next) {
    const u64 offset = u64(address) - u64(list->begin);
    const u64 gap = i64(offset) < 0 ? -offset : offset < list->bytes ? 0 : offset - list->bytes + 1;
    if (list->bytes == 0 || gap >= distance) continue;
    nearest = list;
    distance = gap;
  }
}

INLINE void impel_approach(impel_constants lists, const void *address, const impel_object *&nearest, u64 &distance) {
  for (; *lists && distance > 0; lists++) impel_approach(*lists, address, nearest, distance);
}

INLINE bool impel_is_on_stack(const void *address) {
#ifdef IMPEL_EMULATED
  constexpr u64 REACH = 1 << 13;
  return u64(address) - u64(__builtin_frame_address(0)) + REACH < 2 * REACH;
#else
  return __isLocal(address);
#endif
}

INLINE bool impel_is_in_table(const guard_region *regions, u64 count, const void *address, u64 bytes) {
  if (count == 0) return false;
  for (; count > 1; count -= count / 2)
    if (regions[count / 2].begin <= u64(address)) regions += count / 2;
  return impel_holds(*regions, address, bytes);
}

// A pointer is said to have missed an object if it is this near.
constexpr u64 IMPEL_NEAR_BYTES = 64;

__noinline__ inline impel_finding impel_find(const guard_words *words, const impel_object *locals,
                                             impel_constants constants, const void *address, u64 bytes, int use) {
  const impel_object *nearest = nullptr;
  u64 distance = IMPEL_NEAR_BYTES;
  impel_approach(locals, address, nearest, distance);
  if (distance > 0 && impel_is_in_table(words->regions, words->region_count, address, bytes)) return {VERDICT_ALLOWED};
  impel_approach(constants, address, nearest, distance);
  for (auto earlier = (const impel_constants *)words->earlier_constants; distance > 0 && *earlier; earlier++)
    impel_approach(*earlier, address, nearest, distance);
  if (nearest) return impel_judge(*nearest, address, bytes, use);
  return {impel_is_on_stack(address) ? VERDICT_LOCAL : VERDICT_UNKNOWN};
}

INLINE bool impel_accepts(impel_thread &self, const impel_finding &found, const void *address, u64 bytes, int use) {
  if (found.verdict != VERDICT_ALLOWED) impel_state(self).refuse(address, bytes, use, found);
  return found.verdict == VERDICT_ALLOWED;
}

// The likely regions are kernel arguments, so testing them reads no memory.
INLINE bool impel_guarded_bytes(impel_thread &self, const void *address, u64 bytes, int use) {
  const impel_guarded_thread &state = impel_state(self);
  const guard_words &words = *state.guard.words;
  bool is_likely = bytes == 0;
#pragma unroll
  for (int k = 0; k < LIKELY_REGIONS; k++) is_likely = is_likely || impel_holds(words.likely[k], address, bytes);
  return is_likely || impel_accepts(self, impel_find(&words, state.locals, state.guard.constants, address, bytes, use),
                                    address, bytes, use);
}

// ---- Guards

// A thread may be waiting for one that has met a fault, as for a lock, so after any fault a long wait ends.
template <class T> INLINE T *impel_watched(impel_thread &self, T *pointer) {
  constexpr unsigned PATIENCE = 1024;
  impel_guarded_thread &state = impel_state(self);
  if (++state.waits % PATIENCE == 0 && load_relaxed(&state.guard.words->report->count) > 0)
    self.stop(FAULT_ABANDONED, 0, 0);
  return pointer;
}

// Guards `bytes` at `offset` from the pointer. It must stay in `object`, if that is given.
template <int use, u64 offset, u64 bytes, class T>
INLINE T *impel_guarded(impel_thread &self, T *pointer, const impel_object &object = {}) {
  const void *address = (const void *)(u64(pointer) + offset);
  const bool is_reachable = object.title
                                ? impel_accepts(self, impel_judge(object, address, bytes, use), address, bytes, use)
                                : impel_guarded_bytes(self, address, bytes, use);
  if (is_reachable && u64(pointer) % alignof(T) == 0) return use == USE_ATOMIC ? impel_watched(self, pointer) : pointer;
  impel_state(self).refuse(pointer, bytes, use, {VERDICT_MISALIGNED, alignof(T)});
  return impel_aside<offset, bytes, T>();
}

template <bool (*is_function)(const void *), class R, class... A>
INLINE auto impel_guarded_function(impel_thread &self, R (*function)(impel_thread &, A...)) {
  if (is_function((const void *)function)) return function;
  impel_state(self).refuse((const void *)function, 0, USE_CALL, {VERDICT_NO_FUNCTION});
  return &impel_do_nothing<R, A...>;
}

// Reads up to the end of a string, or `most` bytes.
inline void impel_guard_string(impel_thread &self, const char *string, u64 most) {
  while (most-- > 0 && impel_guarded_bytes(self, string, 1, USE_READ) && *string) string++;
}

// Follows a format as printf will, with each value as a word, and guards the strings.
inline void impel_guard_format(impel_thread &self, const char *format, const u64 *values, const u64 *end) {
  constexpr u64 UNLIMITED = ~0ull;
  impel_guard_string(self, format, UNLIMITED);
  while (!self.has_stopped() && *format) {
    if (*format++ != '%') continue;
    u64 precision = UNLIMITED;
    for (; *format; format++) {
      const char sign = *format;
      if (sign == '.') {
        precision = 0;
      } else if (sign >= '0' && sign <= '9') {
        if (precision != UNLIMITED) precision = 10 * precision + u64(sign - '0');
      } else if (sign == '*') {
        if (values < end && precision != UNLIMITED) precision = int(*values) < 0 ? UNLIMITED : *values;
        values++;
      } else if (sign != '-' && sign != '+' && sign != ' ' && sign != '#' && sign != 'l' && sign != 'h' &&
                 sign != 'z' && sign != 'j' && sign != 't') {
        break;
      }
    }
    if (*format == 's' && values < end) impel_guard_string(self, (const char *)*values, precision);
    if (*format != '%') values++;
    if (*format) format++;
  }
}

template <class T> INLINE u64 impel_word_of(T *pointer) { return u64(pointer); }
template <class T> INLINE u64 impel_word_of(T number) { return impel_is_real<T> ? 0 : u64(number); }

template <class... A> int impel_guarded_printf(impel_thread &self, const void *format, A... values) {
  const u64 words[] = {impel_word_of(values)..., 0};
  impel_guard_format(self, (const char *)format, words, words + sizeof...(A));
  return impel_printf(self, format, values...);
}

// ---- The report

INLINE void impel_copy_string(char *to, const char *from, int room) {
  for (; from && *from && room > 1; room--) *to++ = *from++;
  *to = '\0';
}

// Whoever lowers `lowest` writes the rest, unless a lower element comes before its turn does.
__noinline__ inline void impel_report(guard_report *report, u64 rank, fault first, const char *site,
                                      impel_finding found) {
  atomicAdd(&report->count, 1ull);
  if (load_relaxed(&report->lowest) <= rank || atomicMin(&report->lowest, rank) <= rank) return;
  for (bool is_done = false; !is_done && load_relaxed(&report->lowest) == rank; spin_pause()) {
    if (atomicCAS(&report->lock, 0u, 1u) != 0) continue;
    __threadfence();
    if (load_relaxed(&report->lowest) == rank) {
      report->first = first;
      report->verdict = found.verdict;
      report->detail = found.detail;
      report->object_bytes = found.object_bytes;
      impel_copy_string(report->site, site, GUARD_SITE_BYTES);
      impel_copy_string(report->title, found.title, GUARD_TITLE_BYTES);
    }
    __threadfence();
    atomicExch(&report->lock, 0u);
    is_done = true;
  }
}

// This one reports its fault, of any kind, as the run ends.
template <unsigned subject> struct impel_reporting_thread : impel_guarded_thread {
  INLINE ~impel_reporting_thread() {
    if (!has_stopped() || first.kind == FAULT_ABANDONED) return;
    first.subject = subject;
    impel_report(guard.words->report, guard.position < 0 ? 1ull << 63 : u64(guard.position), first, site, finding);
  }
};
