// Runs Body on each index of a box, or on each pair of a ragged loop, and posts the fold of what it returns.
// Field k of that has the operator Opk and starts OFFSETk bytes in. Threads gather their pushes to LISTS arrays.
#include "functions/pushes.cuh"
#include "jobs.h"
#include "parts/look_back.cuh"

using Totals = Body::Result;
constexpr bool REDUCES = is_present<Op0>, IS_APART = PROMISE == PROMISE_APART;

template <class Op, int offset> INLINE void merge_field(Context context, Totals &to, const Totals &from) {
  if constexpr (is_present<Op>) {
    using T = typename Op::Result;
    const T merged = Op::apply(context, bits_as<T>(to, offset), bits_as<T>(from, offset));
    memcpy((char *)&to + offset, &merged, sizeof merged);
  }
}

INLINE Totals merged(Context context, Totals to, const Totals &from) {
  merge_field<Op0, OFFSET0>(context, to, from);
  merge_field<Op1, OFFSET1>(context, to, from);
  merge_field<Op2, OFFSET2>(context, to, from);
  merge_field<Op3, OFFSET3>(context, to, from);
  return to;
}

template <class Value> INLINE Totals totals_or_zero(Context context) {
  if constexpr (is_present<Value>)
    return Value::read(context);
  else
    return {};
}

// A run of the body. The last four members are those of impel_stretch in functions/faults.cuh.
struct Run {
  Context context;
  const void *captures;
  bool is_proven;
  bool *answer;
  u64 width;
  bool prefetches;
};

template <class F> struct Parts;

template <class Call, class R, int word> struct Parts<User<Call, R, word>> {
  static constexpr int first_word = word;
  static constexpr bool has_checks = false;
  template <class... A> static INLINE R apply(const Run &run, A... indices) {
    return Call::template run<R>(run.captures, indices...);
  }
};

template <class Call, int word> struct Parts<Effect<Call, word>> : Parts<User<Call, void, word>> {};

template <class Call, class R, int first_captured, int word> struct Parts<Checked<Call, R, first_captured, word>> {
  static constexpr int first_word = word;
  static constexpr bool has_checks = true;
  template <class... A> static INLINE R apply(const Run &run, i64 first, A... others) {
    const typename Call::Guard guard = {&run.context.header(),
                                        (const guard_words *)&run.context.word(GUARD_WORD),
                                        first_captured,
                                        first, // a fault names it as the element

                                        {run.answer, run.width, run.is_proven, run.prefetches}};
    return Call::template run<R>(guard, run.captures, first, others...);
  }
};

INLINE Run plain_run(Context context) { return {context, &context.word(Parts<Body>::first_word)}; }

template <class F, class... A> INLINE Totals run_with(const Run &run, A... indices) {
  if constexpr (REDUCES)
    return Parts<F>::apply(run, indices...);
  else
    return Parts<F>::apply(run, indices...), Totals();
}

template <class F> INLINE Totals run_at(const Run &run, const i64 (&index)[3]) {
  if constexpr (AXES == 1)
    return run_with<F>(run, index[0]);
  else if constexpr (AXES == 2)
    return run_with<F>(run, index[0], index[1]);
  else
    return run_with<F>(run, index[0], index[1], index[2]);
}

// Whether the body needs no checks while the first index grows by up to `width`.
INLINE bool is_safe(Run run, const i64 (&index)[3], u64 width) {
  bool answer = !Parts<Body>::has_checks;
  run.answer = &answer;
  run.width = width;
  if (!answer) run_at<Body>(run, index);
  return answer;
}

template <int unrolled>
INLINE Totals run_stretch(const Run &run, i64 (&index)[3], int steps, int stride, Totals totals) {
#pragma unroll(unrolled)
  for (int step = 0; step < steps; step++) {
    totals = merged(run.context, totals, run_at<Body>(run, index));
    index[0] = u64(index[0]) + stride; // in this form the compiler steps each address, and multiplies only once
  }
  return totals;
}

INLINE void prefetch_stretch(Context context, const i64 (&first)[3], int from, int to, int stride) {
  Run run = plain_run(context);
  run.prefetches = true;
  i64 index[3] = {i64(u64(first[0]) + from * stride), first[1], first[2]};
#pragma unroll 1
  for (int step = from; step < to; step++, index[0] = u64(index[0]) + stride) run_at<Body>(run, index);
}

// While a batch of steps runs, what the next one reads is on its way to the cache.
template <int unrolled>
INLINE Totals run_proven(const Run &run, i64 (&index)[3], int steps, int stride, Totals totals) {
  if constexpr (!Parts<Body>::has_checks) {
    return run_stretch<unrolled>(run, index, steps, stride, totals);
  } else {
    // A stencil's first loads start together. Other bodies often hold a division or a branch, which prevents that.
    int fetched = IS_APART && AXES > 1 ? unrolled : 1;
#pragma unroll 1
    for (; steps > 0; steps -= BATCH, fetched = BATCH) {
      prefetch_stretch(run.context, index, fetched, least(steps, 2 * BATCH), stride);
      totals = run_stretch<unrolled>(run, index, least(steps, BATCH), stride, totals);
    }
    return totals;
  }
}

// The captures, in a form that shows the compiler the PROMISE about their POINTERS.
struct PromisedCaptures {
  union {
    u64 words[CAPTURED_WORDS];
    char *pointers[CAPTURED_WORDS];
  };

  INLINE PromisedCaptures(Context context, char *const (&apart)[MOST_POINTERS]) {
    constexpr int places[] = {PLACE0, PLACE1, PLACE2, PLACE3, PLACE4, PLACE5, PLACE6, PLACE7};
#pragma unroll
    for (int k = 0; k < CAPTURED_WORDS; k++) words[k] = context.word(Parts<Body>::first_word + k);
#pragma unroll
    for (int k = 0; k < POINTERS; k++) // __builtin_assume_aligned would keep loops from being unrolled
      pointers[places[k]] = IS_APART ? apart[k] : (char *)(words[places[k]] & -sizeof(Chunk));
  }
};

// A block's threads form a small box, which takes `steps` steps along the first axis. So a stencil finds most of its
// neighbours in the cache.
INLINE Totals run_box(Context context, const loop_parameters &job, char *const (&apart)[MOST_POINTERS], Totals totals) {
  i64 index[3] = {};
  u32 block = blockIdx.x, thread = threadIdx.x;
  bool is_inside = true;
#pragma unroll
  for (int k = AXES - 1; k > 0; k--) {
    const i64 shift = (i64(block % job.blocks[k]) << job.thread_bits[k]) + (thread & ((1 << job.thread_bits[k]) - 1));
    const u64 offset = shift - job.lead[k];
    is_inside &= offset < u64(job.extent[k]);
    index[k] = job.begin[k] + offset;
    block /= job.blocks[k];
    thread >>= job.thread_bits[k];
  }
  const i64 first = (i64(block) * job.steps << job.thread_bits[0]) + thread;
  if (!is_inside || first >= job.extent[0]) return totals;
  const int steps = int(least<i64>(((job.extent[0] - first - 1) >> job.thread_bits[0]) + 1, job.steps));
  const int stride = 1 << job.thread_bits[0];
  index[0] = job.begin[0] + first;
  const PromisedCaptures captures(context, apart);
  Run run = plain_run(context);
  if (PROMISE == PROMISE_ALIGNED) run.captures = &captures;
  if (!is_safe(run, index, u64(steps - 1) * stride)) return run_stretch<1>(run, index, steps, stride, totals);
  run.is_proven = true;

  // With a known stride, what one iteration has read can serve the next.
  constexpr int USUAL_STRIDE = AXES == 1 ? THREADS : 1;
  if (!IS_APART || stride != USUAL_STRIDE)
    return run_proven<(!IS_APART && MAX_UNROLLED >= UNROLLED ? UNROLLED : 1)>(run, index, steps, stride, totals);
  run.captures = &captures;
  return run_proven<UNROLLED>(run, index, steps, USUAL_STRIDE, totals);
}

// The first position from `low` on whose pairs end after `pair`. The lanes probe 32 places at a time.
INLINE i64 position_of(const loop_parameters &job, i64 low, i64 pair) {
  for (i64 count = job.extent[0] - low; count > 1;) {
    const i64 part = divide_up<i64>(count, WARP), last = low + least((lane_index() + 1) * part, count) - 1;
    const i64 passed = first_lane(ballot(job.ends[last] > pair)) * part;
    low += passed;
    count = least(part, count - passed);
  }
  return low;
}

// Each warp takes an equal stretch of the pairs. Its lanes hold the ends of the next 32 positions, and search those.
template <class F> INLINE Totals run_ragged(Context context, const loop_parameters &job, Totals totals) {
  constexpr int LONGEST_WINDOW = 1 << 30;
  const i64 positions = job.extent[0], pairs = job.ends[positions - 1];
  const i64 each = divide_up<i64>(pairs, i64(job.block_count) * THREADS) * WARP;
  i64 pair = (i64(blockIdx.x) * (THREADS / WARP) + warp_index()) * each, position = 0;
  const i64 last = least(pair + each, pairs);
  while (pair < last) {
    i64 end = job.ends[least(position + lane_index(), positions - 1)];
    if (shuffle(end, WARP - 1) <= pair) {
      position = position_of(job, position, pair);
      end = job.ends[least(position + lane_index(), positions - 1)];
    }
    const i64 before = shuffle_up(end, 1), begin = lane_index() > 0 ? before
                                                   : position > 0   ? job.ends[position - 1]
                                                                    : 0;
    const int own_end = int(most<i64>(least<i64>(least(end, last) - pair, LONGEST_WINDOW), 0));
    const int window = shuffle(own_end, WARP - 1);
    for (int done = 0; done < window; done += WARP) {
      const int own = done + lane_index();
      int owner = 0;
#pragma unroll
      for (int step = WARP / 2; step > 0; step /= 2)
        if (shuffle(own_end, owner + step - 1) <= own) owner += step;
      const i64 rank = pair + own - shuffle(begin, owner);
      if (own < window) totals = merged(context, totals, run_at<F>(plain_run(context), {position + owner, rank, 0}));
    }
    pair += window;
    position += count_lanes(ballot(end <= pair));
  }
  return totals;
}

INLINE void append_leftovers(const appended_list &to, gathered_pushes &own) {
  const auto reserve = [&](u64 total) {
    return Prefix<u64>{shuffle(lane_index() == 0 && total > 0 ? atomicAdd(to.counter, total) : 0, 0), true};
  };
  impel_append_gathered(to, own, block_scan<THREADS>(u64(own.count), THREADS, Add(), reserve).value);
  __syncthreads();
}

// A block's totals go on the board of look_back.cuh, under a tag that no earlier kernel has used. That takes no fence.
INLINE Slot<Totals> slot_of(Context context, u32 block) {
  return {context.header().board + u64(block) * SLOT_WORDS(sizeof(Totals))};
}

INLINE u64 generation_of(Context context) { return (load_relaxed(&context.header().state->ticket) >> 32) + 1; }

// Gives each thread the fold of some blocks' totals. It waits for all of them, and none of them ever waits.
INLINE Totals collect_totals(Context context, u32 count, Totals totals) {
  constexpr int AT_ONCE = sizeof(Totals) <= sizeof(u64) ? 4 : 1;
  const u32 tag = 2 * generation_of(context);
#pragma unroll 1
  for (u32 first = threadIdx.x; first < count; first += AT_ONCE * THREADS) {
    Totals seen[AT_ONCE];
    for (bool has_all = false; !has_all;) {
      has_all = true;
#pragma unroll
      for (int k = 0; k < AT_ONCE; k++)
        has_all &= slot_of(context, least(first + k * THREADS, count - 1)).peek(seen[k]) == tag;
      if (!has_all) spin_pause();
    }
#pragma unroll
    for (int k = 0; k < AT_ONCE; k++)
      if (first + k * THREADS < count) totals = merged(context, totals, seen[k]);
  }
  if (context.header().signal != 0) fence_device();
  return totals;
}

// A loop that reduces has one more block, which collects the totals of the others, unless those are only one.
extern "C" __global__ void __launch_bounds__(THREADS, FEWEST_BLOCKS)
    impel_loop(const __grid_constant__ Bindings bindings, const loop_parameters job, char *__restrict__ p0,
               char *__restrict__ p1, char *__restrict__ p2, char *__restrict__ p3, char *__restrict__ p4,
               char *__restrict__ p5, char *__restrict__ p6, char *__restrict__ p7) {
  const Context context = begin_kernel(bindings);
  const bool collects = REDUCES && blockIdx.x == job.block_count;
  const u64 generation = REDUCES && threadIdx.x == 0 ? generation_of(context) : 0;
  Totals totals = totals_or_zero<Neutral>(context);
  for (int list = 0; list < LISTS; list++) impel_own_pushes(list).count = 0;
  totals = collects    ? collect_totals(context, job.block_count, totals)
           : IS_RAGGED ? run_ragged<Body>(context, job, totals)
                       : run_box(context, job, {p0, p1, p2, p3, p4, p5, p6, p7}, totals);
  for (int list = 0; list < LISTS; list++) append_leftovers(job.lists[list], impel_own_pushes(list));
  if constexpr (!REDUCES) return end_kernel(context);

  const auto merge = [=](const Totals &a, const Totals &b) { return merged(context, a, b); };
  totals = block_reduce(totals, THREADS, merge);
  if (threadIdx.x > 0) return;
  if (gridDim.x > 1 && !collects) {
    if (context.header().signal != 0) fence_device();
    return slot_of(context, blockIdx.x).post(totals, 2 * generation);
  }
  if (collects) store_relaxed(&context.header().state->ticket, generation << 32);
  post_result<Result>(context, merge(totals_or_zero<Init>(context), totals));
  signal_host(context);
}
