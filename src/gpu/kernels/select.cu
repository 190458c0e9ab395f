// Writes the elements of In where Keep is true to Out, and the others to Rejected if there is one. Posts their count.
// If IS_PARKED, Keep takes the elements of In as Given. A tile writes only after all before it have read theirs.
#include "parts/look_back.cuh"
#include "parts/preloaded.cuh"
#include "parts/tiles.cuh"

using T = In::Element;
template <class> constexpr bool is_parked = IS_PARKED;

// Kept elements close ranks in shared memory, so that they leave in whole lines. Otherwise they leave row by row.
constexpr bool CLOSES_RANKS = IS_PARKED && !is_present<Rejected>;

constexpr int BYTE_BITS = 8;
constexpr bool CHOOSES_BY_BYTES = !is_large<T> && MAX_UNROLLED >= BYTE_BITS && Keep::widest <= sizeof(u64);

// A warp's share of the tile, in rows of an element for each lane.
template <class V> struct Selector {
  Context context;
  const Share &share;
  T *parked;
  LaneMask *choices; // a bit for each element, unless CLOSES_RANKS

  INLINE decltype(auto) read(int k) const {
    if constexpr (!is_parked<V>)
      return V::read(context, share.warp_begin + k);
    else
      return T(parked[k]);
  }

  // Decides on `batch` rows from element `done` on, and adds to `kept`. Unless they are `whole`, it checks the end.
  template <int batch, bool whole> INLINE void choose_rows(int done, int &kept) const {
    T elements[batch] = {};
    bool keeps[batch] = {};
#pragma unroll
    for (int b = 0; b < batch; b++) {
      const int k = done + b * WARP + lane_index();
      if (!whole && k >= share.warp_count) continue;
      elements[b] = parked[k];
      keeps[b] = Keep::read(context.with_given(elements[b]), share.warp_begin + k);
    }
    if constexpr (CLOSES_RANKS) __syncwarp();
#pragma unroll
    for (int b = 0; b < batch; b++) {
      const LaneMask chosen = ballot(keeps[b]);
      if constexpr (CLOSES_RANKS) {
        if (keeps[b]) parked[kept + count_lanes(chosen & lanes_below())] = elements[b];
      } else if (lane_index() == 0) {
        choices[done / WARP + b] = chosen;
      }
      kept += count_lanes(chosen);
    }
  }

  // Each lane decides on a byte of the choices at a time, while the warp has whole rounds of those. Adds to `done`.
  INLINE int choose_by_bytes(int &done) const {
    int kept = 0;
#pragma unroll 1
    for (; done + WARP * BYTE_BITS <= share.warp_count; done += WARP * BYTE_BITS) {
      const auto keeps =
          Keep::template read_pack<BYTE_BITS>(context, share.warp_begin + done + lane_index() * BYTE_BITS);
      u32 bits = 0;
#pragma unroll
      for (int k = 0; k < BYTE_BITS; k++) bits |= u32(bool(keeps[k])) << k;
      ((u8 *)choices)[done / BYTE_BITS + lane_index()] = u8(bits);
      kept += __popc(bits);
    }
    return shuffle(warp_reduce(kept, WARP, Add()), 0);
  }

  // The inputs of some rows load together. A row past the end of the share loads the last element again.
  INLINE int choose_unparked() const {
    constexpr int ROWS = 4;
    int done = 0, kept = 0;
    if constexpr (CHOOSES_BY_BYTES)
      if (Keep::is_aligned(context)) kept = choose_by_bytes(done);
#pragma unroll 1
    for (int first = done + lane_index(); first - lane_index() < share.warp_count; first += ROWS * WARP) {
      Preloaded<Keep> rows[ROWS];
#pragma unroll
      for (int b = 0; b < ROWS; b++)
        rows[b].load(context, share.warp_begin + least(first + b * WARP, share.warp_count - 1));
#pragma unroll(CHOOSES_BY_BYTES ? 1 : least(MAX_UNROLLED, ROWS))
      for (int b = 0; b < ROWS; b++) {
        const int k = first + b * WARP;
        const LaneMask chosen = ballot(k < share.warp_count && rows[0].read(context, share.warp_begin + k));
        if (lane_index() == 0 && k < share.warp_count) choices[k / WARP] = chosen;
        kept += count_lanes(chosen);
#pragma unroll
        for (int later = 1; later < ROWS; later++) rows[later - 1] = rows[later];
      }
    }
    return kept;
  }

  // Returns how many the warp keeps.
  INLINE int choose() const {
    constexpr int batch = batch_of<T>(1, 4);
    int done = 0, kept = 0;
    if constexpr (batch > 1) {
#pragma unroll 1
      for (; done + batch * WARP <= share.warp_count; done += batch * WARP) choose_rows<batch, true>(done, kept);
    }
#pragma unroll 1
    for (; done < share.warp_count; done += WARP) choose_rows<1, false>(done, kept);
    return kept;
  }

  INLINE void write_ranks(const tiled_parameters &job, i64 position, int kept) const {
    const int count = int(most<i64>(0, least<i64>(kept, job.room - position)));
    int k = lane_index() - int(position % WARP); // so that rows start at multiples of WARP in the output
    if (k < 0) k += WARP;
#pragma unroll(least(MAX_UNROLLED, 4))
    for (; k < count; k += WARP) Out::write(context, position + k, read(k));
  }

  // Returns the position after the row's.
  template <class Rest> INLINE i64 write_row(const tiled_parameters &job, int row, i64 position) const {
    const int k = row * WARP + lane_index();
    const LaneMask chosen = choices[row];
    const i64 kept_before = position + count_lanes(chosen & lanes_below());
    if (chosen >> lane_index() & 1) {
      if (kept_before < job.room) Out::write(context, kept_before, read(k));
    } else if constexpr (is_present<Rest>) {
      const i64 rejected_before = share.warp_begin + k - kept_before;
      if (k < share.warp_count && rejected_before < job.rejected_room) Rest::write(context, rejected_before, read(k));
    }
    return position + count_lanes(chosen);
  }

  // Without rejected elements, a row that keeps none is skipped.
  template <class Rest> INLINE void write_rows(const tiled_parameters &job, i64 position) const {
    const int rows = divide_up(share.warp_count, int(WARP));
    if constexpr (is_present<Rest>) {
#pragma unroll 2
      for (int row = 0; row < rows; row++) position = write_row<Rest>(job, row, position);
    } else {
#pragma unroll 1
      for (int first = 0; first < rows; first += WARP)
        for (LaneMask left = ballot(first + lane_index() < rows && choices[first + lane_index()]); left;
             left &= left - 1)
          position = write_row<Rest>(job, first + first_lane(left), position);
    }
  }
};

template <class V> INLINE void select_tile(Context context, const tiled_parameters &job) {
  LateTicket ticket(context, job.all_fit && !is_present<Limit>);
  const i64 tile_begin = i64(ticket.tile) * (THREADS * job.items);
  if (is_present<Limit> && tile_begin >= job.length) {
    if (ticket.tile == 0 && threadIdx.x == 0) post_result<Result>(context, i64(0));
    return;
  }
  const bool is_last = is_present<Limit> ? tile_begin + THREADS * job.items >= job.length : ticket.is_last();
  const Share share(ticket.tile, job);
  prefetch_ahead<In>(context, share, job);
  SharedArrays shared;
  T *parked = nullptr;
  if constexpr (is_parked<V>) {
    parked = shared.take<T>(job.items) + share.warp_offset;
    start_parking<V>(context, parked, share.warp_begin, share.warp_count);
  }
  ticket.complete(context);
  finish_parking();
  const Selector<V> selector = {context, share, parked, (LaneMask *)shared.next + share.warp_offset / WARP};
  int kept;
  if constexpr (is_parked<V>)
    kept = selector.choose();
  else
    kept = selector.choose_unparked();

  const auto look = [&](Count total) {
    const Prefix<Count> prefix = look_back(context, ticket, total, Add(), job.in_place);
    const Count before = prefix.exists ? prefix.value : 0;
    if (is_last && threadIdx.x == 0) post_result<Result>(context, i64(before + total));
    return Prefix<Count>{before, true};
  };
  const i64 position = scan_warps<THREADS / WARP>(Count(kept), THREADS / WARP, Add(), look).value;

  if constexpr (CLOSES_RANKS)
    selector.write_ranks(job, position, kept);
  else
    selector.template write_rows<Rejected>(job, position);
}

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_select(const __grid_constant__ Bindings bindings, const tiled_parameters job) {
  const Context context = begin_kernel(bindings);
  select_tile<In>(context, within_limit<Limit>(context, job));
  end_kernel(context);
}
