// Guards on the pointers that functions follow. translator/guards/provenance.h says where their bounds come from.
//
// A guard lets an access through if it lies within its pointer's bounds. Else it stops the thread, as any fault does.
#pragma once
#include "lookup.cuh"

// ---- Carrying bounds

INLINE const guard_capture &impel_capture(impel_thread &self, int number) {
  const impel_guard &guard = impel_state(self).guard;
  return ((const guard_capture *)(guard.words + 1))[guard.first_captured + number];
}

INLINE impel_bounds impel_captured(impel_thread &self, int number) {
  const guard_region &region = impel_capture(self, number).region;
  return {(const void *)region.begin, region.bytes};
}

INLINE impel_bounds impel_no_bounds() { return {nullptr, 1ull << 62}; }
INLINE impel_bounds impel_unknown_bounds() { return {.is_guess = true}; }

// A pointer that is read from memory often leads into the same array as the one before, so the old bounds stay as a
// guess.
template <class T> INLINE T impel_track(impel_bounds &to, T address) {
  to.is_guess = true;
  to.anchor = impel_start(address);
  return address;
}

template <class T> INLINE T impel_track(impel_bounds &to, T address, const impel_bounds &bounds) {
  const impel_bounds before = to;
  to = bounds;
  if (bounds.is_guess && bounds.bytes == 0) to = {before.begin, before.bytes, before.object, true, bounds.anchor};
  return address;
}

// An argument or a result.
template <class T> struct impel_bounded {
  T value = {};
  impel_bounds bounds = {};

  impel_bounded() = default;
  INLINE impel_bounded(T address) : value(address) { impel_track(bounds, address); }
  INLINE impel_bounded(T address, const impel_bounds &known) : value(address), bounds(known) {}
  INLINE operator T() const { return value; }
};

template <class T> INLINE T impel_unpack(impel_bounds &to, const impel_bounded<T> &result) {
  return impel_track(to, result.value, result.bounds);
}

// Keeps a variable on its thread's list.
struct impel_local {
  impel_checked_thread &self;
  impel_object object;
  INLINE impel_local(impel_thread &thread, const impel_bounds &bounds)
      : self(impel_state(thread)), object{bounds, self.locals} {
    self.locals = &object;
  }
  INLINE ~impel_local() { self.locals = object.next; }
};

// ---- Guards

// Only offsets are compared, since the address of a local array would keep it out of registers.
INLINE u64 impel_offset(const impel_bounds &bounds, const char *address) {
  return address - (const char *)bounds.begin;
}

INLINE bool impel_is_within(const impel_bounds &bounds, const char *address, u64 bytes, bool writes) {
  return bytes <= bounds.bytes && impel_offset(bounds, address) <= bounds.bytes - bytes &&
         (!writes || bounds.object >= 0);
}

// Renews a guess that does not hold the access, and tells whether it now does.
template <int lookup>
INLINE bool impel_renew(impel_thread &self, const impel_bounds &guess, const void *anchor, const char *address,
                        u64 bytes, bool writes, bool may_ask) {
  const impel_checked_thread &state = impel_state(self);
  if (!guess.is_guess || self.has_stopped()) return false;
  impel_bounds &renewed = const_cast<impel_bounds &>(guess);
  guard_region region;
  if constexpr (lookup == LOOKUP_QUICK) {
    region = impel_known_region(state.guard.words, u64(address), bytes);
    renewed.object = 0;
    if (!impel_belongs(region, u64(anchor))) region.bytes = 0;
  } else {
    impel_query query = {state.guard.words,  may_ask ? &state.guard.header->state->report : nullptr,
                         state.guard.rank(), u64(anchor),
                         u64(address),       bytes};
    if constexpr (lookup == LOOKUP_ARRAYS)
      impel_look_up(query);
    else if (!impel_search(query, state.locals, state.constants))
      impel_look_up(query);
    region = query.region;
    renewed.object = query.object;
  }
  renewed.begin = (const void *)region.begin;
  renewed.bytes = region.bytes;
  return impel_is_within(guess, address, bytes, writes);
}

INLINE void impel_refuse(impel_thread &self, const impel_bounds &bounds, const char *address, u64 bytes, int use,
                         unsigned alignment) {
  self.stop(bounds.object == -NO_VARIABLE ? FAULT_ABANDONED : FAULT_POINTER, impel_offset(bounds, address),
            bounds.bytes, bounds.object ? 0 : i64(bounds.begin), bytes, pack_access(bounds.object, alignment, use));
}

template <int lookup>
INLINE bool impel_accepts(impel_thread &self, const impel_bounds &bounds, const char *address, u64 bytes, int use,
                          unsigned alignment = 1, bool is_aligned = true) {
  bool is_within = impel_is_within(bounds, address, bytes, use != USE_READ);
  if constexpr (lookup != LOOKUP_NONE)
    if (__builtin_expect(!is_within, false))
      is_within = impel_renew<lookup>(self, bounds, bounds.anchor, address, bytes, use != USE_READ, true);
  if (!(is_within && is_aligned)) impel_refuse(self, bounds, address, bytes, use, alignment);
  return is_within && is_aligned;
}

// Guards `bytes` at `offset` from the pointer. Once the thread has stopped, only its own variables are written.
template <int lookup, int use, u64 offset, u64 bytes, class T>
INLINE T *impel_guarded(impel_thread &self, const impel_bounds &bounds, T *pointer) {
  const bool may_go_on = use == USE_READ || bounds.object > 0 || !self.has_stopped();
  const bool is_accepted = impel_accepts<lookup>(self, bounds, (const char *)pointer + offset, bytes, use, alignof(T),
                                                 u64(pointer) % alignof(T) == 0);
  return is_accepted && may_go_on ? pointer : impel_aside<offset, bytes, T>();
}

template <int lookup, int use>
INLINE bool impel_guarded_bytes(impel_thread &self, const impel_bounds &bounds, const void *address, u64 bytes) {
  return bytes == 0 || impel_accepts<lookup>(self, bounds, (const char *)address, bytes, use);
}

template <int lookup, int use, class Span>
INLINE Span impel_guarded_span(impel_thread &self, const impel_bounds &bounds, Span span) {
  const u64 bytes = u64(impel_length(span)) >> 40 ? 1ull << 63 : impel_length(span) * (impel_element(span) >> 8);
  if (impel_length(span) > 0) impel_guarded_bytes<lookup, use>(self, bounds, impel_start(span), bytes);
  return span;
}

// A claim of a proof: that a captured pointer has these indices. The host has done all that does not depend on them.
INLINE bool impel_capture_allows(impel_thread &self, int number, impel_interval indices) {
  const guard_capture &capture = impel_capture(self, number);
  return impel_is_below(impel_plus(indices, impel_point(capture.before)), capture.length);
}

// A claim of a proof: that the bytes from `first` up to `end` may be touched, at each of these offsets from `start`.
template <int lookup, u64 alignment>
INLINE bool impel_allows(impel_thread &self, const impel_bounds &bounds, const char *start, impel_interval offsets,
                         u64 first, u64 end, bool writes) {
  const char *address = start + offsets.low + first;
  const u64 bytes = offsets.width + (end - first);
  bool is_within = impel_is_within(bounds, address, bytes, writes);
  if constexpr (lookup != LOOKUP_NONE)
    if (__builtin_expect(!is_within && offsets.is_known, false))
      is_within =
          impel_renew<lookup>(self, bounds, bounds.anchor ? bounds.anchor : start, address, bytes, writes, false);
  return is_within && offsets.is_known && ((u64(start) + offsets.low) % alignment == 0);
}

template <bool (*is_function)(const void *), class R, class... A>
INLINE auto impel_guarded_function(impel_thread &self, R (*function)(impel_thread &, A...)) {
  if (is_function((const void *)function)) return function;
  impel_refuse(self, {}, (const char *)function, 0, USE_CALL, 1);
  return &impel_do_nothing<R, A...>;
}

INLINE void impel_check_stack(impel_thread &self, u64 slack) {
  const impel_guard &guard = impel_state(self).guard;
#ifdef IMPEL_EMULATED
  constexpr i64 GROWTH = 8; // of frames that are not optimised
#else
  constexpr i64 GROWTH = 1;
#endif
  char here;
  if (i64(guard.stack_top - u64(&here)) / GROWTH + i64(slack) > i64(guard.words->stack_bytes))
    self.stop(FAULT_STACK, 0, guard.words->stack_bytes);
}

// A thread may be waiting for one that has met a fault, as for a lock, so after any fault a long wait ends.
template <class T> INLINE T *impel_watched(impel_thread &self, T *pointer) {
  constexpr unsigned PATIENCE = 1024;
  impel_checked_thread &state = impel_state(self);
  if (++state.waits % PATIENCE == 0 &&
      load_relaxed(&state.guard.header->state->report.latest_launch) == state.guard.words->launch)
    self.stop(FAULT_ABANDONED, 0, 0);
  return pointer;
}

// ---- printf

// Reads up to the end of a string, or `most` bytes.
inline void impel_guard_string(impel_thread &self, const char *string, u64 most) {
  impel_bounds bounds = {};
  impel_track(bounds, string);
  while (most-- > 0 && impel_accepts<LOOKUP_FULL>(self, bounds, string, 1, USE_READ) && *string) string++;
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
