// Cuts segments into `job.tiles` parts of equal work, in one pass over Offsets, which also checks them.
// An element takes one step, and the end of a segment takes `end_steps`.
#pragma once
#include "tiles.cuh"

template <int end_steps> struct Cutter {
  Context context;
  const tiled_parameters &job;
  u32 part_steps;
  i64 origin = Offsets::read(context, 0);

  // Writes every `stride`th cut from `part` up to `end`. They lie in the CUT_AT_ONCE segments from `segment` on, or
  // after the last of all.
  INLINE void write(i64 segment, u32 part, u32 end, u32 stride) const {
    const i64 last = least(segment + CUT_AT_ONCE - 1, job.segments);
    const auto end_of = [&](i64 some) { return Offsets::read(context, least(some + 1, job.segments)); };
#pragma unroll 1
    for (i64 limit = end_of(segment); part < end; part += stride) {
      const i64 steps = origin + i64(part) * part_steps;
      while (segment < last && steps - segment * end_steps > limit) limit = end_of(++segment);
      job.cuts[part] = {segment, least(steps - segment * end_steps, limit)};
    }
  }

  // The first part that begins at this segment or after it.
  INLINE u32 part_from(i64 segment, i64 offset) const {
    return u32(divide_up<u64>(offset - origin + segment * end_steps, part_steps));
  }

  // Finds where each part begins, and the last one ends. If the job has `are_valid`, it posts that as Result too.
  // Valid offsets ascend within the length. A gap is an element before the first offset or after the last.
  INLINE void cut(bool allows_empty, bool allows_gaps) const {
    constexpr u32 MOST_CUTS_ALONE = 128; // a whole warp shares more
    const i64 stride = i64(gridDim.x) * THREADS * CUT_AT_ONCE;
    const bool checks = is_present<Result> && job.are_valid;
    u64 *any_is_bad = &context.header().state->best;
#pragma unroll 1
    for (i64 first = (i64(blockIdx.x) * THREADS + threadIdx.x) * CUT_AT_ONCE; ballot(first <= job.segments);
         first += stride) {
      const int count = int(most<i64>(least<i64>(job.segments - first, CUT_AT_ONCE), 0));
      const i64 own = least(first, job.segments), begin = Offsets::read(context, own);
      i64 end = begin;
      bool is_bad = origin < 0 || begin < origin;
#pragma unroll(MAX_UNROLLED >= WARP ? CUT_AT_ONCE : 1)
      for (int k = 1; k <= CUT_AT_ONCE; k++) {
        const i64 before = end;
        if (k <= count) end = Offsets::read(context, own + k);
        is_bad |= allows_empty ? end < before : k <= count && end <= before;
      }
      is_bad |= !allows_gaps && (origin > 0 || (count < CUT_AT_ONCE && end < job.length));
      if (checks && ballot(is_bad || end > job.length)) {
        store_relaxed(any_is_bad, 1);
        break;
      }
      const u32 from = part_from(own, begin);
      const u32 to = first > job.segments ? from : count < CUT_AT_ONCE ? job.tiles + 1 : part_from(own + count, end);
      const bool is_long = to - from > MOST_CUTS_ALONE;
      if (from < to && !is_long) write(own, from, to, 1);
      for (LaneMask left = ballot(is_long); left; left &= left - 1) {
        const int owner = first_lane(left);
        write(shuffle(own, owner), shuffle(from, owner) + lane_index(), shuffle(to, owner), WARP);
      }
    }
    if (!checks || !is_last_block(context) || threadIdx.x > 0) return;
    *job.are_valid = load_relaxed(any_is_bad) == 0;
    post_result<Result>(context, i64(*job.are_valid));
    store_relaxed(any_is_bad, 0);
  }
};
