#include "cpu/sort/partition.h"

#include <string.h>
#include <time.h>

enum {
  RUN_BYTES = 128,
  LEAST_RUN = 16,
  USUAL_RUN = 32, // where a stripe can hold it
  LEAST_STRIPE = 2048,
  MOST_STRIPE = 1 << 16, // less a little, for 16-bit run starts
  LEAST_BUCKETS = 16,
  BUCKETS_FOR_A_WORKER = 4,
  LONGEST_CLAIM = 16, // buckets
  SAMPLES_FOR_A_BUCKET = 8,
  LEAST_SAMPLES = 256,
  RUNS_AHEAD = 8,        // that are prefetched
  MOST_PREFETCHED = 512, // bytes of each
  WRITTEN_AHEAD = 2048,  // bytes
};

void partition_lay_out(partition *pass, carver *memory, const sorter *sort, int64_t longest, int most_buckets) {
  pass->sort = sort;
  pass->run_length = larger(LEAST_RUN, RUN_BYTES / (int64_t)row_bytes(sort));
  pass->most_buckets =
      (int)smaller(most_buckets, power_of_two_in(smaller(MOST_STRIPE, 2 * sort->capacity) / pass->run_length));
  // Beside the runs there is an end for each stripe, and a last stripe that may be short.
  const int64_t run_count = longest / pass->run_length, row = pass->most_buckets + 1;
  pass->run_starts = carve(memory, run_count + run_count / LEAST_BUCKETS + 2 * row, sizeof(uint16_t));
  pass->bucket_starts = carve(memory, row, sizeof(int64_t));
  const int64_t splitter_bytes = sort->layout.is_whole ? 0 : row * MAX_SORTED_BYTES;
  pass->cuts.table = carve(memory, larger(sizeof(cell) << CELL_BITS, splitter_bytes), 1);
}

// The samples decide only how long the sort takes. They differ from run to run, so no input is slow every time.
static void draw_samples(int64_t *samples, size_t count, stretch from) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  uint64_t state = (uint64_t)now.tv_nsec + (uint64_t)from.begin;
  for (size_t i = 0; i < count; i++) {
    state = state * UINT64_C(6364136223846793005) + 1; // linear congruential, so only the high bits count
    samples[i] = from.begin + (int64_t)(__extension__(unsigned __int128) state * (uint64_t)from.count >> 64);
  }
}

void partition_plan(partition *pass, const worker *self, stretch whole) {
  const sorter *sort = pass->sort;
  const int64_t piece = smaller((int64_t)(sort->best_piece_bytes / sort->back_bytes), sort->capacity / 2);
  const int64_t fewest = larger(LEAST_BUCKETS, (int64_t)self->count * BUCKETS_FOR_A_WORKER);
  const int64_t wanted =
      smaller(power_of_two_from(larger(fewest, parts_needed(whole.count, piece))), pass->most_buckets);

  const size_t sample_count = (size_t)clamp(wanted * SAMPLES_FOR_A_BUCKET, LEAST_SAMPLES, MOST_SAMPLES);
  draw_samples(worker_buffer(self, sort->front), sample_count, whole);
  pass->cuts.pairs_buckets = false;
  method_for(sort, whole.part)->make_plan(sort, self, &pass->cuts, whole.part, sample_count, (int)wanted);

  pass->whole = whole;
  pass->stripe_length = clamp(wanted * larger(pass->run_length, USUAL_RUN), LEAST_STRIPE, MOST_STRIPE - CACHE_LINE);
  pass->stripe_count = parts_needed(whole.count, pass->stripe_length);
  atomic_store(&pass->next_claim, 0);
}

static uint16_t *run_starts_of(const partition *pass, int64_t stripe) {
  return pass->run_starts + stripe * (pass->cuts.bucket_count + 1);
}

// It also prefetches the keys that follow, and the scratch that the stripe will be scattered over.
static void count_stripe(const partition *pass, stretch keys, uint16_t *buckets, uint16_t *counts) {
  const sorter *sort = pass->sort;
  const column scratch = {pass->scratch[0], sort->columns[0].size};
  for (int64_t done = 0; done < keys.count; done += CLASSIFIED_LENGTH) {
    const stretch tile = {keys.begin + done, smaller(CLASSIFIED_LENGTH, keys.count - done), keys.part, 0};
    method_for(sort, keys.part)->classify(sort, &pass->cuts, tile, buckets + done);
    count_buckets(
        counts, buckets + done, (size_t)tile.count,
        (upcoming){key_at(sort, tile.begin), column_at(scratch, tile.begin - pass->whole.begin), scratch.size});
  }
}

static void spread_stripe(const partition *pass, const worker *self, int64_t stripe) {
  const sorter *sort = pass->sort;
  const int bucket_count = pass->cuts.bucket_count;
  const int64_t first = stripe * pass->stripe_length;
  const stretch keys = {pass->whole.begin + first, smaller(pass->stripe_length, pass->whole.count - first),
                        pass->whole.part, 0};
  uint16_t *buckets = worker_buffer(self, sort->front), *starts = run_starts_of(pass, stripe);
  uint16_t cursors[MOST_BUCKETS];
  memset(cursors, 0, (size_t)bucket_count * sizeof *cursors);
  count_stripe(pass, keys, buckets, cursors);

  uint32_t total = 0;
  for (int b = 0; b < bucket_count; b++) {
    starts[b] = (uint16_t)total;
    total += cursors[b];
  }
  starts[bucket_count] = (uint16_t)total;
  for (int c = 0; c < sort->column_count; c++) {
    memcpy(cursors, starts, (size_t)bucket_count * sizeof *cursors);
    column_scatter(pass->scratch[c] + (size_t)first * sort->columns[c].size, column_from(sort->columns[c], keys.begin),
                   (size_t)keys.count, buckets, cursors);
  }
}

static stretch bucket_at(const partition *pass, int bucket) {
  const stretch whole = pass->whole;
  const int64_t count = pass->bucket_starts[bucket + 1] - pass->bucket_starts[bucket];
  return (stretch){whole.begin + pass->bucket_starts[bucket], count, whole.part,
                   whole.setbacks + (count > whole.count - whole.count / 4)};
}

static bool needs_sorting(const partition *pass, int bucket) { return !pass->cuts.pairs_buckets || bucket % 2 == 0; }

// As many keys go before a bucket as go before its runs in all the stripes.
static void place_buckets(const partition *pass, interval buckets) {
  enum { AT_ONCE = 256 };
  for (int64_t first = buckets.begin; first < buckets.end; first += AT_ONCE) {
    const size_t count = part_length(first, buckets.end, AT_ONCE);
    int64_t starts[AT_ONCE] = {0}; // apart from the other workers' cache lines
    for (int64_t stripe = 0; stripe < pass->stripe_count; stripe++) {
      const uint16_t *row = run_starts_of(pass, stripe) + first;
#pragma omp simd
      for (size_t b = 0; b < count; b++) starts[b] += row[b];
    }
    memcpy(pass->bucket_starts + first, starts, count * sizeof *starts);
  }
}

// Copies a bucket's runs from some stripes to where they belong, which starts at `position`.
static void collect_runs(const partition *pass, int bucket, interval stripes, int64_t position) {
  const size_t row = (size_t)pass->cuts.bucket_count + 1;
  for (int c = 0; c < pass->sort->column_count; c++) {
    const size_t size = pass->sort->columns[c].size, stripe_bytes = (size_t)pass->stripe_length * size;
    const size_t usual_bytes = (size_t)smaller(pass->run_length * (int64_t)size, MOST_PREFETCHED);
    const uint16_t *run = run_starts_of(pass, stripes.begin) + bucket;
    const char *from = pass->scratch[c] + (size_t)stripes.begin * stripe_bytes;
    char *to = column_at(pass->sort->columns[c], position);
    for (int64_t left = stripes.end - stripes.begin; left > 0; left--, run += row, from += stripe_bytes) {
      if (left > RUNS_AHEAD) {
        const char *ahead = from + RUNS_AHEAD * stripe_bytes + run[RUNS_AHEAD * row] * size;
        for (size_t byte = 0; byte <= usual_bytes; byte += CACHE_LINE) __builtin_prefetch(ahead + byte);
      }
      for (size_t byte = 0; byte < usual_bytes; byte += CACHE_LINE) prefetch_ahead(to, WRITTEN_AHEAD + byte);
      const size_t bytes = (size_t)(run[1] - run[0]) * size;
      memcpy(to, from + run[0] * size, bytes);
      to += bytes;
    }
  }
}

// Whether a bucket is too much for one worker to collect.
static bool is_shared(const partition *pass, const worker *self, stretch bucket) {
  return bucket.count > pass->sort->capacity && bucket.count * self->count * BUCKETS_FOR_A_WORKER > pass->whole.count;
}

static void collect_shared_buckets(const partition *pass, const worker *self) {
  const interval stripes = worker_share(self, pass->stripe_count);
  for (int b = 0; b < pass->cuts.bucket_count; b++) {
    const stretch bucket = bucket_at(pass, b);
    if (!is_shared(pass, self, bucket)) continue;
    int64_t position = bucket.begin;
    for (int64_t stripe = 0; stripe < stripes.begin; stripe++)
      position += run_starts_of(pass, stripe)[b + 1] - run_starts_of(pass, stripe)[b];
    collect_runs(pass, b, stripes, position);
  }
}

// Neighbouring buckets share cache lines, so a worker claims several. Claims shrink, so that all workers end together.
static interval claim_buckets(partition *pass, const worker *self) {
  const int64_t left = pass->cuts.bucket_count - atomic_load_explicit(&pass->next_claim, memory_order_relaxed);
  const int64_t count = clamp(left / self->count / BUCKETS_FOR_A_WORKER, 1, LONGEST_CLAIM);
  const int64_t first = atomic_fetch_add_explicit(&pass->next_claim, count, memory_order_relaxed);
  return (interval){first, smaller(first + count, pass->cuts.bucket_count)};
}

static void collect_and_sort_buckets(partition *pass, const worker *self) {
  const sorter *sort = pass->sort;
  for (interval own = claim_buckets(pass, self); own.begin < own.end; own = claim_buckets(pass, self))
    for (int b = (int)own.begin; b < own.end; b++) {
      const stretch bucket = bucket_at(pass, b);
      if (bucket.count == 0 || is_shared(pass, self, bucket)) continue;
      collect_runs(pass, b, (interval){0, pass->stripe_count}, bucket.begin);
      if (bucket.count <= sort->capacity && needs_sorting(pass, b))
        method_for(sort, bucket.part)->sort_piece(sort, self, bucket);
    }
}

void partition_run(partition *pass, const worker *self) {
  for (int64_t stripe; (stripe = worker_claim(self, &pass->next_claim)) < pass->stripe_count;)
    spread_stripe(pass, self, stripe);
  worker_barrier(self);
  if (self->index == 0) atomic_store(&pass->next_claim, 0);
  place_buckets(pass, worker_share(self, pass->cuts.bucket_count + 1));
  worker_barrier(self);
  collect_shared_buckets(pass, self);
  collect_and_sort_buckets(pass, self);
}

stretch partition_remainder(const partition *pass, int bucket) {
  const stretch keys = bucket_at(pass, bucket);
  return keys.count > pass->sort->capacity && needs_sorting(pass, bucket) ? keys : (stretch){0};
}
