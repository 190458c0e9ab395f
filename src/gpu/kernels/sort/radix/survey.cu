// The first step of a round: a block looks at a sample of a region, and chooses its buckets.
#include "region.cuh"

constexpr u64 GOLDEN_RATIO = 0x9e3779b97f4a7c15; // its multiples spread well
constexpr int SAMPLES = 2 * THREADS;
static_assert((SAMPLES & (SAMPLES - 1)) == 0, "the samples' sorting network needs a power of two");

// A short region needs little knowledge, so its samples come in groups that share a sector of memory.
INLINE Code draw_sample(const radix_parameters &job, const Bits *keys, i64 length, int index) {
  constexpr int SHORT_PIECES = 3, GROUP = 8;
  const int within = length <= SHORT_PIECES * job.piece_capacity ? index % GROUP : 0;
  u64 random = (length + index - within) * GOLDEN_RATIO;
  random = (random ^ random >> 32) * GOLDEN_RATIO;
  random = (random ^ random >> 29) * GOLDEN_RATIO;
  return canonical(Coding(job.flipped_bits).encode(keys[least<i64>(__umul64hi(random, length) ^ within, length - 1)]));
}

// The sample's range passes over constant bits and rare outliers. A margin keeps the keys that the sample missed from
// crowding the outer buckets, or from joining a lone value.
INLINE CodeRange widened(CodeRange range, Code buckets) {
  constexpr int MARGIN_SHIFT = 7;
  // Two rounds can give each of 2^16 values a bucket of its own, but only if the first has no margin.
  constexpr Code LOW_BITS = MAX_BUCKETS * MAX_BUCKETS - 1;
  if ((range.lowest ^ range.highest) <= LOW_BITS && range.width() > LOW_BITS - LOW_BITS / 16)
    return {range.lowest & ~LOW_BITS, range.highest | LOW_BITS};
  const Code margin = range.width() >= buckets ? (range.width() >> MARGIN_SHIFT) + 1 : range.width() + 2 < buckets;
  return {range.lowest - least(margin, range.lowest), range.highest + least(margin, LAST_CODE - range.highest)};
}

// A bitonic network. A warp makes neighbouring exchanges, so that short ones concern no other.
INLINE void sort_samples(Code *samples, int count) {
#pragma unroll 1
  for (int run = 2; run <= count; run *= 2)
#pragma unroll 1
    for (int distance = run / 2; distance > 0; distance /= 2) {
      int exchange = threadIdx.x;
#pragma unroll 1
      do {
        const int low = exchange + (exchange & -distance), high = low ^ (distance == run / 2 ? run - 1 : distance);
        const Code a = samples[low], b = samples[high];
        samples[low] = least(a, b), samples[high] = most(a, b);
      } while ((exchange += THREADS) < count / 2);
      if (distance >= WARP || distance == 1)
        __syncthreads();
      else
        __syncwarp();
    }
}

// A value that two splitters fall on is frequent. The first of them moves below it, which gives it a bucket of its own.
INLINE Code choose_splitter(const Code *sorted_samples, int count, int bucket, int buckets) {
  const auto quantile = [&](int k) { return sorted_samples[(k + 1) * count / buckets - 1]; };
  if (bucket == buckets - 1) return LAST_CODE;
  const Code code = quantile(bucket);
  const bool opens_repeat = code == quantile(bucket + 1) && (bucket == 0 || code != quantile(bucket - 1));
  return code - (opens_repeat && code > 0 && bucket < buckets - 2);
}

// Whether the map's fractions are exact, or at least tell all splitters apart. All threads call this.
INLINE bool fractions_suffice(const Code *splitters, int buckets, const EvenMap &even) {
  __syncthreads();
  const int bucket = least<int>(threadIdx.x, buckets - 2), lost_bits = 32 - even.shift;
  const Code own = splitters[bucket], before = bucket > 0 ? splitters[bucket - 1] : even.range.lowest;
  const bool is_inside = own >= even.range.lowest && own < even.range.highest;
  return !__syncthreads_or(!is_inside || (lost_bits > 0 && (own - before) >> lost_bits == 0));
}

// Takes a region's share of the round's stripes, tiles and table. Its tiles are about equally long.
INLINE radix_region reserve_region(const radix_parameters &job, const long_segment &extent, int round, int buckets) {
  const int longest = round == 0 ? job.first_tile_length : job.tile_length;
  const int tiles = divide_up(extent.length, i64(longest));
  radix_region region = {.begin = extent.begin, .length = extent.length, .bucket_count = buckets, .round = round};
  const u32 spare_per_tile = u32(i64(tiles) * longest - extent.length) / tiles;
  region.tile_length = longest - spare_per_tile / WARP * WARP;
  region.tiles_per_stripe = most(job.least_tiles_per_stripe, divide_up(tiles, int(MAX_STRIPES)));
  region.stripe_count = divide_up(tiles, region.tiles_per_stripe);
  region.first_stripe = atomicAdd(&job.totals->rounds[round].stripes, u32(region.stripe_count));
  region.first_tile = atomicAdd(&job.totals->rounds[round].tiles, u32(tiles));
  region.rows = job.table + atomicAdd(&job.totals->rounds[round].table_words, rows_of(region).words(tiles));
  return region;
}

// Whether the samples show a bucket that is far longer than the mean, and likely too long for a piece.
// All threads call this with their two samples. hit(sample) counts one, and returns how many its bucket had before.
template <class Hit>
INLINE bool is_uneven(const radix_parameters &job, Hit hit, Code first, Code second, int buckets, i64 length) {
  constexpr int CHANCE_HITS = 8; // beyond twice the mean, which even buckets all but never reach
  const int first_hits = hit(first), highest = most<int>(first_hits, hit(second));
  return __syncthreads_or(highest > 2 * SAMPLES / buckets + CHANCE_HITS &&
                          2 * highest * length > i64(SAMPLES) * job.piece_capacity);
}

// Whether too many of the threads' codes differ for one round to give each value a bucket. It overwrites `owners`.
INLINE bool has_many_values(u32 *owners, Code code) {
  u32 &owner = owners[__umul64hi(code * GOLDEN_RATIO, SAMPLES)];
  atomicExch(&owner, threadIdx.x);
  __syncthreads();
  return __syncthreads_count(owner == threadIdx.x) > MAX_BUCKETS / 4;
}

// Ends the rounds before any key has moved.
INLINE void leave_to_digits(const radix_parameters &job) {
  if (threadIdx.x == 0) job.totals->rounds[0] = {}, job.totals->goes_by_digits = true;
#pragma unroll 1
  for (int k = threadIdx.x; k < int(sizeof(Bits)) * MAX_BUCKETS; k += THREADS) job.digits.counts[k] = 0;
}

struct SurveyTables {
  radix_region region;
  u32 hits[2][MAX_BUCKETS];
  Code guides[MAX_BUCKETS];
};

constexpr int MOST_SAMPLES = (SHARED_BYTES - sizeof(SurveyTables)) / sizeof(Code);
static_assert(MOST_SAMPLES >= SAMPLES);

// Splitters from a few samples each make buckets of very different lengths, and those that outgrow a piece cost another
// round. So a long sort draws more. Returns how many there are then.
INLINE int add_samples(const radix_parameters &job, Code *samples, const Bits *keys, i64 length) {
  constexpr int LEAST_KEYS_PER_SAMPLE = 128;
  const int wanted = least<i64>(length / LEAST_KEYS_PER_SAMPLE, least(job.wanted_samples, MOST_SAMPLES));
  const int count = 1 << (significant_bits(u32(most(wanted, SAMPLES))) - 1);
#pragma unroll 1
  for (int index = SAMPLES + threadIdx.x; index < count; index += THREADS)
    samples[index] = draw_sample(job, keys, length, index);
  __syncthreads();
  return count;
}

// Takes the cheapest map under which the samples spread well.
INLINE void survey_region(const radix_parameters &job, const long_segment &extent, u32 index, int round) {
  SurveyTables &tables = shared_memory<SurveyTables>();
  auto &[region, hits, guides] = tables;
  Code *samples = (Code *)(&tables + 1);
  const Bits *keys = Elements<Bits>(job.arrays, round % 2, extent.begin).keys;
  const int bucket = threadIdx.x, keys_per_bucket = job.least_keys_per_bucket;
  const int buckets = int(least(extent.length, i64(MAX_BUCKETS * keys_per_bucket))) / keys_per_bucket & ~1;
  const Code first = draw_sample(job, keys, extent.length, threadIdx.x);
  const Code second = draw_sample(job, keys, extent.length, THREADS + threadIdx.x);
  if (threadIdx.x == 0) region = reserve_region(job, extent, round, buckets);
  if (bucket < MAX_BUCKETS) hits[MAP_EVEN][bucket] = hits[MAP_INTERPOLATED][bucket] = 0;

  bool unused = false;
  const CodeRange own_range = {least(first, second), most(first, second)};
  EvenMap even = EvenMap::over(widened(own_range.over_block(unused), buckets), buckets);
  const auto hit_evenly = [&](Code code) {
    const u32 before = atomicAdd(&tables.hits[MAP_EVEN][even.bucket(code)], 1u);
    const bool is_alone = even.range.width() < Code(buckets) && (code > even.range.lowest || code == 0) &&
                          (code < even.range.highest || code == LAST_CODE);
    return is_alone ? 0 : before; // a bucket of one value is sorted, however long it is
  };
  int kind = MAP_EVEN;
  if (is_uneven(job, hit_evenly, first, second, buckets, extent.length)) {
    if (round == 0 && job.digits.board && has_many_values((u32 *)samples, first)) return leave_to_digits(job);
    const auto steps_for = [&](u32 sample_count) { return sample_count * ((buckets << STEP_BITS) - 1) / SAMPLES; };
    const u32 own = bucket < buckets ? hits[MAP_EVEN][bucket] : 0, before = sum_before_compactly(own);
    if (bucket < buckets) guides[bucket] = (steps_for(before + own) - steps_for(before)) << 16 | steps_for(before);
    samples[threadIdx.x] = first, samples[THREADS + threadIdx.x] = second;
    __syncthreads();

    kind = MAP_INTERPOLATED;
    even.scale <<= STEP_BITS;
    const auto hit_interpolated = [&](Code code) {
      return atomicAdd(&tables.hits[MAP_INTERPOLATED][Classifier::interpolate(tables.guides, even.bucket(code))], 1u);
    };
    if (is_uneven(job, hit_interpolated, first, second, buckets, extent.length)) {
      kind = MAP_SPLITTERS;
      const int count = add_samples(job, samples, keys, extent.length);
      sort_samples(samples, count);
      if (bucket < buckets) guides[bucket] = choose_splitter(samples, count, bucket, buckets);
      if (MAY_SEARCH_FRACTIONS && fractions_suffice(guides, buckets, even)) kind = MAP_FRACTIONS;
    }
    if (bucket < buckets) rows_of(region).guides()[bucket] = guides[bucket];
  }

#pragma unroll 1
  for (int stripe = threadIdx.x; stripe < region.stripe_count; stripe += THREADS)
    job.stripes[region.first_stripe + stripe] = {index, 0};
  if (threadIdx.x > 0) return;
  region.map = {even.range.lowest, even.range.highest, even.scale, even.shift, kind};
  job.regions[index] = region;
}

// The host clears the totals only if there is a list.
INLINE void take_region(const radix_parameters &job, u32 index, int round) {
  const long_segment *list = round > 0 ? job.next_regions : job.scope.listed;
  if (!list) {
#pragma unroll 1
    for (int k = threadIdx.x; k < int(sizeof *job.totals / sizeof(u32)); k += THREADS) ((u32 *)job.totals)[k] = 0;
    __syncthreads();
  }
  const long_segment extent = list ? list[index] : long_segment{0, job.scope.length, 0};
  if (extent.length > job.piece_capacity)
    survey_region(job, extent, index, round);
  else if (threadIdx.x == 0)
    add_pieces(job, extent.begin, extent.length, HOME);
}

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_radix_survey(const __grid_constant__ Bindings, const __grid_constant__ radix_parameters job) {
  const u32 regions = job.round > 0 ? job.totals->rounds[job.round - 1].next_regions : segments_in(job.scope);
  each_own_task(regions, [&](u32 index) { take_region(job, index, job.round); });
}
