#include "gpu/engines/sort/merge_sort.h"

enum { RANK_TILES, RANK_RUNS };
static const kernel_file RANK_MERGE_FILE = {"sort/rank_merge.cu", {"impel_rank_tiles", "impel_rank_runs"}};

enum { PLACE_TILES, SORT_TILES };
static const kernel_file TILES_FILE = {"sort/sort_tiles.cu", {"impel_place_tiles", "impel_sort_tiles"}};

enum { CUT_RUNS, MERGE_RUNS };
static const kernel_file RUNS_FILE = {"sort/merge_runs.cu", {"impel_cut_runs", "impel_merge_runs"}};

enum { DRAW, PICK, COUNT_BUCKETS, ADD_UP };
static const kernel_file COUNT_FILE = {
    "sort/sample_count.cu",
    {"impel_draw_samples", "impel_pick_splitters", "impel_count_buckets", "impel_add_up_stripes"}};

enum { LIST, SCATTER_BUCKETS };
static const kernel_file SCATTER_FILE = {"sort/sample_scatter.cu", {"impel_list_buckets", "impel_scatter_buckets"}};

enum {
  FEWEST_BUCKET_BITS = 4, // of a round that is worth its time
  SAMPLES_FOR_A_BUCKET = 8,
  NARROWEST_SAMPLED = 4, // bytes of an element, so that the counts stay small beside the data
  STATIC_BYTES = 1024,
  LISTED_WAVES = 16,
};

static int tile_of(const sorter *sort) { return block_sort_tile(sorter_shape(sort, MERGE_SORT)); }
static int log2_of(int64_t number) { return 63 - __builtin_clzll((uint64_t)number | 1); }

static bool merges_by_rank(const sorter *sort) {
  const int64_t most = (int64_t)sort->limits->most_ranked_share * sort->run.gpu->multiprocessors;
  return !sort->scope.listed && sort->length <= most;
}

// What ScatterShared holds beside the stage. The splitters come first.
static size_t splitter_bytes(const sorter *sort) { return MAX_BUCKETS * (sort->key_bytes + 1); }
static size_t scatter_bytes(const sorter *sort) {
  const block_shape shape = sorter_shape(sort, MERGE_SORT);
  return splitter_bytes(sort) + MAX_BUCKETS * ((size_t)shape.threads / WARP * sizeof(uint16_t) + sizeof(int64_t)) +
         (size_t)slots_of(shape) * (1 + sizeof(uint16_t));
}

// Aims for buckets of a few tiles, which one merge pass finishes.
static void choose_rounds(merge_sort *merging, const sorter *sort) {
  const block_shape shape = sorter_shape(sort, MERGE_SORT);
  const size_t shared_bytes = stage_bytes(sort, shape) + scatter_bytes(sort) + STATIC_BYTES;
  if (shape.threads < MAX_BUCKETS || shared_bytes > (size_t)sort->run.gpu->max_shared_bytes) return;
  if (sort->scope.listed || sort->length / sort->run.gpu->multiprocessors < sort->limits->least_sampled_share ||
      sort->key_bytes + sort->value_bytes < NARROWEST_SAMPLED)
    return;
  const int bits = log2_of(sort->length / (tile_of(sort) * sort->limits->bucket_tiles_percent / 100));
  const int most_bits = (int)smaller(DIGIT_BITS, log2_of(tile_of(sort) / SAMPLES_FOR_A_BUCKET));
  merging->rounds = (bits + most_bits - FEWEST_BUCKET_BITS) / most_bits;
  if (merging->rounds > 0) merging->round.bucket_bits = (int)smaller(most_bits, divide_up(bits, merging->rounds));
}

// The most segments after some rounds, and the most tiles in them.
static int64_t segments_after(const merge_sort *merging, int rounds) {
  return (int64_t)1 << rounds * merging->round.bucket_bits;
}
static int64_t tiles_after(const merge_sort *merging, const sorter *sort, int rounds) {
  return divide_up(sort->length, tile_of(sort)) + (rounds > 0 ? segments_after(merging, rounds) : sort->most_listed);
}

static void lay_out_tables(merge_sort *merging, const sorter *sort, table_layout *layout) {
  const int rounds = merging->rounds, bits = merging->round.bucket_bits;
  const int64_t tiles = tiles_after(merging, sort, rounds), segments = segments_after(merging, rounds);
  merge_sort_parameters *job = &merging->round.sort;
  job->cuts = layout_add(layout, tiles, sizeof *job->cuts);
  job->have_crossed = layout_add(layout, tiles, sizeof *job->have_crossed);
  job->tiles = layout_add(layout, tiles, sizeof *job->tiles);
  merging->counters = layout_add(layout, WARP, sizeof *merging->counters);
  if (rounds == 0) return;

  sample_parameters *round = &merging->round;
  merging->lists = layout_add(layout, 2 * segments, sizeof *merging->lists);
  round->splitters = layout_add(layout, segments, sort->key_bytes);
  round->repeats = layout_add(layout, segments, sizeof *round->repeats);
  round->bucket_offsets = layout_add(layout, segments, sizeof *round->bucket_offsets);
  round->tile_counts = layout_add(layout, tiles_after(merging, sort, rounds - 1) << bits, sizeof *round->tile_counts);
  round->stripe_counts =
      layout_add(layout, resident_blocks(&merging->blocks, sort) << bits, sizeof *round->stripe_counts);
}

static bool load_program(sort_program *loaded, sorter *sort, const kernel_file *file, size_t extra_bytes) {
  block_sort_begin(loaded, sort, file, MERGE_SORT, extra_bytes);
  bind_constant(&loaded->kernels, "CUT_THREADS", sort->limits->cut_threads);
  return launcher_load(&sort->run, &loaded->kernels);
}

bool merge_sort_prepare(merge_sort *merging, sorter *sort) {
  const bool by_rank = merges_by_rank(sort);
  merging->round = (sample_parameters){0};
  merging->rounds = 0;
  merging->counters = NULL;
  if (!by_rank) choose_rounds(merging, sort);
  if (!load_program(&merging->blocks, sort, by_rank ? &RANK_MERGE_FILE : &TILES_FILE, 0)) return false;
  if (by_rank && sort->length <= merging->blocks.shape.threads) return true;
  if (!by_rank && !load_program(&merging->passes, sort, &RUNS_FILE, 0)) return false;
  if (merging->rounds > 0 && !(load_program(&merging->counting, sort, &COUNT_FILE, 0) &&
                               load_program(&merging->scattering, sort, &SCATTER_FILE, scatter_bytes(sort))))
    return false;

  table_layout layout = {0};
  lay_out_tables(merging, sort, &layout);
  if (!sorter_take_scratch(sort, &layout)) return false;
  lay_out_tables(merging, sort, &layout);
  return true;
}

static bool merge_by_rank(merge_sort *merging, sorter *sort) {
  sort_program *blocks = &merging->blocks;
  rank_merge_parameters job = {sort->arrays, merging->counters, (int)sort->length, 0, 0};
  for (int run_length = blocks->shape.threads; run_length < job.length; run_length *= MERGE_WAYS) job.passes++;
  launch_shape grid = sort_launch(blocks, divide_up(job.length, blocks->shape.threads), job.passes == 0);
  bool ok = launch(&sort->run, &blocks->kernels, RANK_TILES, grid, &job);

  grid.shared_bytes = 0;
  for (; ok && job.pass < job.passes; job.pass++) {
    grid.signals = job.pass + 1 == job.passes;
    ok = launch(&sort->run, &blocks->kernels, RANK_RUNS, grid, &job);
  }
  return ok;
}

static bool run_kernel(merge_sort *merging, sorter *sort, sort_program *half, int kernel, int64_t blocks,
                       size_t shared_bytes) {
  const launch_shape grid = {blocks, half->shape.threads, shared_bytes, false};
  return launch(&sort->run, &half->kernels, kernel, grid, &merging->round);
}

static bool place_tiles(merge_sort *merging, sorter *sort, int64_t tiles) {
  const int threads = merging->blocks.shape.threads;
  const launch_shape grid = {.blocks = divide_up(tiles, threads), .threads = threads};
  return !merging->round.sort.scope.listed ||
         launch(&sort->run, &merging->blocks.kernels, PLACE_TILES, grid, &merging->round.sort);
}

// Sorts each segment's tile of samples where it lies.
static bool sort_samples(merge_sort *merging, sorter *sort, int64_t segments) {
  const sort_arrays all = sort->arrays;
  const bool are_home = merging->round.sort.first_side == SPARE;
  void *keys = are_home ? all.keys : all.spare_keys, *values = are_home ? all.values : all.spare_values;
  const merge_sort_parameters job = {{keys, values, keys, values}, .scope.length = segments * tile_of(sort)};
  return launch(&sort->run, &merging->blocks.kernels, SORT_TILES, sort_launch(&merging->blocks, segments, false), &job);
}

static bool run_round(merge_sort *merging, sorter *sort, int number) {
  sample_parameters *round = &merging->round;
  sort_program *counting = &merging->counting, *scattering = &merging->scattering;
  const int64_t segments = segments_after(merging, number), tiles = tiles_after(merging, sort, number);
  round->next = (sort_scope){merging->lists + number % 2 * segments_after(merging, merging->rounds),
                             merging->counters + 1 + number, sort->length};
  round->tiles_per_stripe = (int)divide_up(tiles, resident_blocks(&merging->blocks, sort));
  round->stripe_count = (int)divide_up(tiles, round->tiles_per_stripe);
  const bool ok = place_tiles(merging, sort, tiles) && run_kernel(merging, sort, counting, DRAW, segments, 0) &&
                  sort_samples(merging, sort, segments) && run_kernel(merging, sort, counting, PICK, segments, 0) &&
                  run_kernel(merging, sort, counting, COUNT_BUCKETS, round->stripe_count, splitter_bytes(sort)) &&
                  run_kernel(merging, sort, counting, ADD_UP, (int64_t)1 << round->bucket_bits, 0) &&
                  run_kernel(merging, sort, scattering, LIST, segments, 0) &&
                  run_kernel(merging, sort, scattering, SCATTER_BUCKETS, tiles, scattering->shared_bytes);
  round->sort.scope = round->next;
  round->sort.first_side = !round->sort.first_side;
  return ok;
}

// Under a list, it launches the passes that one segment of all elements would need.
static bool merge_by_cuts(merge_sort *merging, sorter *sort) {
  sort_program *blocks = &merging->blocks, *passes = &merging->passes;
  merge_sort_parameters *job = &merging->round.sort;
  int64_t run_length = tile_of(sort);
  const int64_t length = sort->length, tiles = tiles_after(merging, sort, merging->rounds);
  const int64_t grid = job->scope.listed ? smaller(tiles, LISTED_WAVES * resident_blocks(blocks, sort)) : tiles;
  const int threads = sort->limits->cut_threads;
  const launch_shape cutting = {.blocks = divide_up(divide_up(tiles, CUTS_IN_A_WARP), threads / WARP),
                                .threads = threads};

  job->most_passes = job->scope.listed ? (int *)merging->counters : NULL;
  bool ok = place_tiles(merging, sort, tiles) &&
            launch(&sort->run, &blocks->kernels, SORT_TILES, sort_launch(blocks, grid, run_length >= length), job);
  for (; ok && run_length < length; job->pass++) {
    run_length *= MERGE_WAYS;
    ok = launch(&sort->run, &passes->kernels, CUT_RUNS, cutting, job) &&
         launch(&sort->run, &passes->kernels, MERGE_RUNS, sort_launch(passes, grid, run_length >= length), job);
  }
  return ok;
}

bool merge_sort_run(merge_sort *merging, sorter *sort) {
  if (merges_by_rank(sort)) return merge_by_rank(merging, sort);
  merging->round.sort.arrays = sort->arrays;
  merging->round.sort.scope = sort->scope;
  bool ok = !(sort->scope.listed || merging->rounds > 0) ||
            launcher_zero(&sort->run, merging->counters, WARP * sizeof *merging->counters);
  for (int round = 0; ok && round < merging->rounds; round++) ok = run_round(merging, sort, round);
  return ok && merge_by_cuts(merging, sort);
}
