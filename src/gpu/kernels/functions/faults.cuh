// What functions that can fault are written in terms of, beside the prelude: spans, and the report of a fault.
//
// A thread that meets a fault notes it, and leaves its function before the next statement. The rest of the current
// statement still runs, with made-up values, and its accesses go to spare memory.
#pragma once
#include "guard_protocol.h"
#include "intervals.cuh"
#include "protocol.h"
#include "pushes.cuh"

// A thread of a loop first asks the body whether all is in bounds while the first index grows by up to `width`.
// It then tells each run the answer. Both are constants where the body is inlined.
struct impel_stretch {
  bool *answer; // null unless it asks
  u64 width;
  bool is_proven;
  bool prefetches; // the run only asks the cache for what it would read
};

// What a run of a function is told.
struct impel_guard {
  const launch_header *header;
  const guard_words *words;
  int first_captured;
  i64 position; // of the element, or -1
  impel_stretch stretch;
  u64 stack_top;

  // A function that `starts_over` has a quick copy, which gives up where it is in doubt, and then a careful one.
  bool *doubt;      // if not null, only the quick copy runs, and sets this if it gave up
  bool is_in_doubt; // only the careful copy runs

  INLINE u64 rank() const { return position < 0 ? 1ull << 63 : u64(position); }
  INLINE impel_guard with_stack() const {
    char here;
    return {header, words, first_captured, position, stretch, u64(&here), doubt, is_in_doubt};
  }
};

struct impel_object;

struct impel_checked_thread : impel_thread {
  impel_guard guard;
  const impel_object *constants, *locals;
  unsigned waits;
};

INLINE impel_checked_thread &impel_state(impel_thread &self) { return static_cast<impel_checked_thread &>(self); }

INLINE const impel_stretch &impel_stretch_of(impel_thread &self) { return impel_state(self).guard.stretch; }
INLINE impel_interval impel_stretch_from(impel_thread &self, i64 first) {
  return {u64(first), impel_stretch_of(self).width, true};
}

// After a helper or a statement expression, the statement that holds it is the current one again.
struct impel_site_keeper {
  impel_thread &self;
  unsigned statement;
  INLINE impel_site_keeper(impel_thread &thread) : self(thread), statement(thread.statement) {}
  INLINE ~impel_site_keeper() { self.statement = statement; }
};

// ---- Stepping aside

template <u64 bytes, u64 alignment> alignas(alignment) static __device__ char impel_spare[bytes];

// A pointer for an access of `bytes` at `offset` from it.
template <u64 offset, u64 bytes, class T> INLINE T *impel_aside() {
  constexpr u64 lead = offset % alignof(T);
  return (T *)(u64(impel_spare<lead + bytes + 1, alignof(T)>) + lead - offset);
}

template <u64 offset, u64 bytes, class T> INLINE T *impel_follow(const impel_thread &self, T *pointer) {
  return self.has_stopped() ? impel_aside<offset, bytes, T>() : pointer;
}

template <class R, class... A> R impel_do_nothing(impel_thread &, A...) { return R(); }

struct impel_step_aside {
  const impel_thread &self;
  template <class R, class... A> INLINE auto operator()(R (*function)(impel_thread &, A...)) const {
    return self.has_stopped() ? &impel_do_nothing<R, A...> : function;
  }
};

// ---- Spans, of either kind

template <class Span> INLINE i64 impel_length(const Span &span) { return span.length_0m; }
template <class Span> INLINE u64 impel_element(const Span &span) { return span.memory_1m.element_1m; }
template <class Span> INLINE char *impel_start(const Span &span) { return span.memory_1m.data_0m; }
template <class T> INLINE char *impel_start(T *pointer) { return (char *)pointer; }

template <class Span> INLINE bool impel_span_allows(const Span &span, u64 element, impel_interval indices) {
  return (impel_element(span) == element) & impel_is_below(indices, impel_length(span));
}

template <bool is_proven, class Span>
INLINE char *impel_span_at(impel_thread &self, const Span &span, i64 index, u64 element, i64 site) {
  if constexpr (!is_proven)
    if (!impel_span_allows(span, element, impel_point(index)))
      impel_raise_span_fault((char *)&self, impel_length(span), impel_element(span), index, element, site);
  return impel_start(span) + u64(index) * (element >> 8);
}

// ---- The axes of grids

template <int axis, int index_count> struct impel_axis {};

template <class Axes, int axis, int index_count>
INLINE bool impel_span_allows(const Axes &axes, impel_axis<axis, index_count>, impel_interval indices) {
  return (axes.count_0m == index_count) & impel_is_below(indices, axes.extent_1m[axis]);
}

// A grid that was never set has no axes, and its extents of 0 are reported.
template <bool is_proven, class Axes, int axis, int index_count>
INLINE i64 impel_axis_at(impel_thread &self, const Axes &axes, i64 index, impel_axis<axis, index_count> which,
                         i64 site) {
  if (is_proven || impel_span_allows(axes, which, impel_point(index))) return index;
  const bool has_axis = axes.count_0m == index_count || axes.count_0m == 0;
  impel_raise_span_fault((char *)&self, has_axis ? axes.extent_1m[axis] : -axes.count_0m, 0,
                         has_axis ? index : index_count, 0, site);
  return 0;
}

// ---- The report

// Of the first program that meets any, the fault of the lowest element stays. Whoever lowers that writes the rest,
// unless a lower element comes before its turn does.
__noinline__ inline void impel_report(const launch_header *header, const guard_words *words, u64 rank,
                                      const impel_note &note) {
  if (note.met.kind == FAULT_ABANDONED) return;
  const u64 launch = words->launch;
  stream_state &state = *in_global_memory(header->state);
  volatile fault_report &report = state.report;
  report.latest_launch = launch;
  state.faulted_call = header->call;
  const u64 first_launch = atomicCAS(&state.report.launch, 0ull, launch);
  if (first_launch != 0 && first_launch != launch) return;
  atomicAdd(&state.report.count, 1ull);
  if (atomicMax(&state.report.precedence, ~rank) >= ~rank) return;
  while (atomicExch(&state.report.lock, 1u) != 0) spin_pause();
  if (report.precedence == ~rank && atomicCAS(&state.first_fault.kind, 0u, note.met.kind) != FAULT_INDEX) {
    state.first_fault = note.met;
    report.statement = note.statement;
    report.access = note.access;
    header->mail->first_fault.kind = note.met.kind;
  }
  __threadfence();
  report.lock = 0;
}

// This one reports its fault as the run ends.
template <unsigned subject> struct impel_reporting_thread : impel_checked_thread {
  INLINE ~impel_reporting_thread() {
    if (__builtin_expect(!has_stopped(), true)) return;
    note->met.subject = subject;
    impel_report(guard.header, guard.words, guard.rank(), *note);
  }
};
