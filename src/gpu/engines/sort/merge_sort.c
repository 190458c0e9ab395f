#include "gpu/engines/sort/merge_sort.h"

enum { SORT_TILES, CUT_RUNS, MERGE_RUNS, RANK_TILES, RANK_RUNS };
static const kernel_file MERGE_SORT_FILE = {
    "sort/merge_sort.cu",
    {"impel_sort_tiles", "impel_cut_runs", "impel_merge_runs", "impel_rank_tiles", "impel_rank_runs"}};

static bool merges_by_rank(const merge_sort *merging, const sorter *sort) {
  const int64_t most = (int64_t)sort->limits->most_ranked_share * sort->run.gpu->multiprocessors;
  return !sort->scope.listed && sort->length <= most &&
         sort->length > smaller(sort->limits->most_lone_length, block_sort_tile(merging->blocks.shape));
}

static void lay_out_tables(merge_sort *merging, table_layout *layout, int64_t tiles) {
  merging->cuts = layout_add(layout, tiles, sizeof(run_cut));
  merging->have_crossed = layout_add(layout, tiles, sizeof(int));
  merging->drifts = layout_add(layout, WARP, sizeof *merging->drifts);
}

bool merge_sort_prepare(merge_sort *merging, sorter *sort) {
  block_sort_begin(&merging->blocks, sort, &MERGE_SORT_FILE, MERGE_SORT);
  bind_constant(&merging->blocks.kernels, "CUT_THREADS", sort->limits->cut_threads);
  if (!launcher_load(&sort->run, &merging->blocks.kernels)) return false;

  merging->cuts = NULL;
  merging->have_crossed = NULL;
  const int64_t tiles = divide_up(sort->length, block_sort_tile(merging->blocks.shape));
  if (tiles == 1 && !merges_by_rank(merging, sort)) return true;
  table_layout layout = {0};
  lay_out_tables(merging, &layout, tiles + sort->most_listed);
  if (!sorter_take_scratch(sort, &layout)) return false;
  lay_out_tables(merging, &layout, tiles + sort->most_listed);
  return true;
}

static bool merge_by_rank(merge_sort *merging, sorter *sort) {
  sort_program *blocks = &merging->blocks;
  rank_merge_parameters job = {sort->arrays, merging->drifts, (int)sort->length, 0, 0};
  for (int run_length = blocks->shape.threads; run_length < job.length; run_length *= MERGE_WAYS) job.passes++;
  launch_shape grid = sort_launch(blocks, divide_up(job.length, blocks->shape.threads), false);
  bool ok = launch(&sort->run, &blocks->kernels, RANK_TILES, grid, &job);

  grid.shared_bytes = 0;
  for (; ok && job.pass < job.passes; job.pass++) {
    grid.signals = job.pass + 1 == job.passes;
    ok = launch(&sort->run, &blocks->kernels, RANK_RUNS, grid, &job);
  }
  return ok;
}

// Under a list, it launches the passes that one segment of all elements would need.
static bool merge_by_cuts(merge_sort *merging, sorter *sort) {
  enum { LISTED_WAVES = 4 };
  sort_program *blocks = &merging->blocks;
  merge_sort_parameters job = {sort->arrays, sort->scope, merging->cuts, merging->have_crossed, 0};
  int64_t run_length = block_sort_tile(blocks->shape);
  const int64_t length = sort->length, tiles = divide_up(length, run_length) + sort->most_listed;
  const int64_t grid = sort->scope.listed ? smaller(tiles, LISTED_WAVES * resident_blocks(blocks, sort)) : tiles;
  const int threads = sort->limits->cut_threads;
  const launch_shape cutting = {.blocks = divide_up(divide_up(tiles, CUTS_IN_A_WARP), threads / WARP),
                                .threads = threads};

  bool ok = launch(&sort->run, &blocks->kernels, SORT_TILES, sort_launch(blocks, grid, run_length >= length), &job);
  for (; ok && run_length < length; job.pass++) {
    run_length *= MERGE_WAYS;
    ok = launch(&sort->run, &blocks->kernels, CUT_RUNS, cutting, &job) &&
         launch(&sort->run, &blocks->kernels, MERGE_RUNS, sort_launch(blocks, grid, run_length >= length), &job);
  }
  return ok;
}

bool merge_sort_run(merge_sort *merging, sorter *sort) {
  return merges_by_rank(merging, sort) ? merge_by_rank(merging, sort) : merge_by_cuts(merging, sort);
}
