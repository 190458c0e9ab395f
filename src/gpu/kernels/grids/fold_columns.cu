// Reduces or scans each chunk of each line. Neighbouring threads take neighbouring lines, and groups of them take
// different rows. A block has as many units as fit.
#include "jobs.h"
#include "parts/block.cuh"

using T = In::Element;
constexpr int ROWS = least(MAX_UNROLLED, most(1, THREAD_BYTES / int(most(sizeof(T), sizeof(u32))))); // in hand at once

// A sum of floats that are at least 0 must never fall, as in scan.cu.
constexpr bool IS_MONOTONE = is_float<T> && is_same<Op, Plus<T>>;

struct Line {
  int group;
  i64 first, result; // positions in the input, and among the chunks' totals
  i64 rows;          // 0 for a thread that has no line
  bool has_carry;

  Line() = default;
  INLINE explicit Line(const axis_parameters &job) {
    const int layer = threadIdx.x / job.width, slot = layer / job.groups, slots = THREADS / (job.width * job.groups);
    const i64 unit = i64(blockIdx.x) * slots + slot, chunk = unit / job.strips, slab = chunk / job.chunks;
    const i64 line = (unit - chunk * job.strips) * job.width + threadIdx.x % job.width;
    const i64 done = (chunk - slab * job.chunks) * job.chunk;
    group = layer % job.groups;
    first = (slab * job.length + done) * job.inner + line;
    result = chunk * job.inner + line;
    rows = slot < slots && unit < job.units && line < job.inner ? least(job.length - done, job.chunk) : 0;
    has_carry = done > 0;
  }
};

// Reads up to ROWS elements that lie `step` apart.
INLINE void read_rows(Context context, T (&held)[ROWS], i64 first, i64 step, i64 count) {
  if (count >= ROWS) {
#pragma unroll
    for (int k = 0; k < ROWS; k++) held[k] = In::read(context, first + k * step);
  } else {
#pragma unroll
    for (int k = 0; k < ROWS; k++)
      if (k < int(most<i64>(count, 0))) held[k] = In::read(context, first + k * step);
  }
}

// Leaves in `totals` the fold of each group's value and those before it, for the first `busy` groups. Each upper half
// takes the total of its lower half, so sums of floats cannot fall from one group to the next.
template <class Combine>
INLINE void scan_groups(T *totals, const axis_parameters &job, int group, int busy, T value, Combine combine) {
  totals[threadIdx.x] = value;
  for (int distance = 1; distance < job.groups; distance *= 2) {
    __syncthreads();
    if ((group & distance) && group < busy)
      totals[threadIdx.x] = value = combine(totals[threadIdx.x - ((group & (distance - 1)) + 1) * job.width], value);
  }
  if (job.groups > 1) __syncthreads();
}

// Operands that must stay in order are shared out in stretches, and others in turns.
template <class Combine>
INLINE void reduce_line(Context context, const axis_parameters &job, T *totals, Combine combine) {
  const Line line(job);
  const i64 each = divide_up<i64>(job.chunk, job.groups), step = (Op::commutes ? job.groups : 1) * job.inner;
  const i64 skipped = Op::commutes ? line.group : line.group * each;
  const i64 count = Op::commutes ? divide_up<i64>(line.rows - skipped, job.groups) : least(line.rows - skipped, each);
  T total = {};
#pragma unroll 1
  for (i64 done = 0; done < count; done += ROWS) {
    T held[ROWS];
    read_rows(context, held, line.first + skipped * job.inner + done * step, step, count - done);
    const int own = int(least<i64>(count - done, ROWS));
    total = done == 0 ? held[0] : combine(total, held[0]);
#pragma unroll
    for (int k = 1; k < ROWS; k++)
      if (k < own) total = combine(total, held[k]);
  }
  const int busy = int(least<i64>(Op::commutes ? line.rows : divide_up(line.rows, each), job.groups));
  scan_groups(totals, job, line.group, busy, total, combine);
  if (line.group == busy - 1) Out::write(context, line.result, after_init<Init>(context, totals[threadIdx.x], combine));
}

template <class Carried, class Start>
INLINE Prefix<T> prefix_of(Context context, const axis_parameters &job, const Line &line) {
  if constexpr (is_present<Carried>)
    if (line.has_carry && line.rows > 0) return {Carried::read(context, line.result - job.inner), true};
  if constexpr (is_present<Start>) return {Start::read(context), true};
  return {};
}

// The most that a thread's sums may reach. A NaN is no limit.
template <bool is_monotone, class E = T> struct Ceiling {
  INLINE void lower_to(const E &) {}
  INLINE void note(const E &) {}
  INLINE E capped(const E &sum) const { return sum; }
};

template <class E> struct Ceiling<true, E> {
  E limit = E(bits_as<float>(0x7fc00000U));
  bool has_negative = false;

  INLINE void lower_to(E sum) { limit = has_negative || limit < sum ? limit : sum; }
  INLINE void note(E element) { has_negative |= element < 0; }
  INLINE E capped(E sum) const { return sum > limit ? limit : sum; }
};

template <class Carried>
INLINE Ceiling<IS_MONOTONE> ceiling_of(Context context, const axis_parameters &job, const Line &line) {
  Ceiling<IS_MONOTONE> ceiling;
  if constexpr (IS_MONOTONE && is_present<Carried>)
    if (line.rows > 0) ceiling.lower_to(Carried::read(context, job.units / job.strips * job.inner + line.result));
  return ceiling;
}

// Narrow rows would be written in pieces of sectors, so a round of them passes through shared memory.
INLINE T &staged(int k) { return ((T *)dynamic_shared_memory())[k + k / WARP]; }

INLINE void write_staged(Context context, i64 first, int count) {
  __syncthreads();
#pragma unroll(least(MAX_UNROLLED, 4))
  for (int k = threadIdx.x; k < count; k += THREADS) Out::write(context, first + k, staged(k));
}

// In each round, each group takes ROWS rows. The next round's are on their way meanwhile.
template <class Combine>
INLINE void scan_line(Context context, const axis_parameters &job, T *totals, Combine combine) {
  const Line line(job);
  __shared__ Line leader;
  if (IS_STAGED && threadIdx.x == 0) leader = line;
  const int round = job.groups * ROWS, skipped = line.group * ROWS;
  Prefix<T> carry = prefix_of<Carries, Init>(context, job, line);
  const auto of_chunk = ceiling_of<Carries>(context, job, line);
  T next[ROWS] = {};
  read_rows(context, next, line.first + skipped * job.inner, job.inner, line.rows - skipped);
#pragma unroll 1
  for (i64 done = 0; done < job.chunk; done += round) {
    const i64 first = line.first + (done + skipped) * job.inner;
    const int rows = int(most<i64>(least<i64>(line.rows - done, round), 0)), own = rows - skipped;
    T held[ROWS], total = held[0] = next[0];
#pragma unroll
    for (int k = 1; k < ROWS; k++) held[k] = total = k < own ? combine(total, next[k]) : total;
    auto ceiling = of_chunk;
#pragma unroll
    for (int k = 0; k < ROWS; k++)
      if (k < own) ceiling.note(next[k]);
    read_rows(context, next, first + round * job.inner, job.inner, line.rows - done - round - skipped);

    scan_groups(totals, job, line.group, divide_up(rows, ROWS), total, combine);
    const Prefix<T> before = line.group > 0 && own > 0 ? carry.then(totals[threadIdx.x - job.width], combine) : carry;
    if constexpr (IS_MONOTONE) ceiling.lower_to(carry.then(totals[threadIdx.x], combine).value);
    if (rows == round) carry = carry.then(totals[threadIdx.x + (job.groups - 1 - line.group) * job.width], combine);
    if (job.groups > 1) __syncthreads();
    const auto result = [&](int k) {
      return ceiling.capped(k < EXCLUSIVE ? before.value : before.then(held[most(k - EXCLUSIVE, 0)], combine).value);
    };
    if constexpr (IS_STAGED) {
#pragma unroll
      for (int k = 0; k < ROWS; k++)
        if (k < own) staged((skipped + k) * job.width + threadIdx.x % job.width) = result(k);
      write_staged(context, leader.first + done * job.inner,
                   int(most<i64>(least<i64>(leader.rows - done, round), 0)) * job.width);
    } else {
#pragma unroll
      for (int k = 0; k < ROWS; k++)
        if (k < own) Out::write(context, first + k * job.inner, result(k));
    }
  }
}

// A thread takes SHORT_LINES whole lines of up to SHORT_AXIS elements. Here `units` counts the lines.
template <class Combine> INLINE void fold_short_lines(Context context, const axis_parameters &job, Combine combine) {
  constexpr int AT_ONCE = ROWS >= SHORT_LINES * SHORT_AXIS ? SHORT_LINES : 1,
                STEPS = ROWS >= SHORT_AXIS ? SHORT_AXIS : 1;
  const auto number_of = [](int turn) { return (i64(blockIdx.x) * SHORT_LINES + turn) * THREADS + threadIdx.x; };
#pragma unroll 1
  for (int turn = 0; turn < SHORT_LINES; turn += AT_ONCE) {
    i64 first[AT_ONCE];
    T held[AT_ONCE][SHORT_AXIS] = {};
#pragma unroll
    for (int u = 0; u < AT_ONCE; u++) {
      const i64 line = number_of(turn + u);
      first[u] = line < job.inner ? line : line + line / job.inner * (job.length - 1) * job.inner;
#pragma unroll(STEPS)
      for (int k = 0; k < SHORT_AXIS; k++)
        if (line < job.units && k < job.length) held[u][k] = In::read(context, first[u] + k * job.inner);
    }
#pragma unroll
    for (int u = 0; u < AT_ONCE; u++) {
      if (number_of(turn + u) >= job.units) continue;
      Prefix<T> folded = prefix_of<Absent, Init>(context, job, {});
#pragma unroll(STEPS)
      for (int k = 0; k < SHORT_AXIS; k++) {
        if (k >= job.length) continue;
        const Prefix<T> before = folded;
        folded = before.then(held[u][k], combine);
        if (SCANS) Out::write(context, first[u] + k * job.inner, EXCLUSIVE ? before.value : folded.value);
      }
      if (!SCANS) Out::write(context, number_of(turn + u), folded.value);
    }
  }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_fold_columns(const __grid_constant__ Bindings bindings, const axis_parameters job) {
  const Context context = begin_kernel(bindings);
  __shared__ T totals[THREADS];
  if constexpr (IS_SHORT)
    fold_short_lines(context, job, combine_by<Op>(context));
  else if constexpr (SCANS)
    scan_line(context, job, totals, combine_by<Op>(context));
  else
    reduce_line(context, job, totals, combine_by<Op>(context));
  end_kernel(context);
}
