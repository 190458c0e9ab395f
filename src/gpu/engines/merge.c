// Cuts two ranges into tiles that can be merged apart, and merges those.
#include "gpu/engines/engines.h"

#include "gpu/engines/sort/tuning.h"
#include "gpu/kernels/sort/jobs.h"

enum { CUT_PAIR, MERGE_TILES };
static const kernel_file MERGE_FILE = {"merge.cu", {"impel_cut_pair", "impel_merge"}};

enum { GAP_BYTES = 3 * 16 }; // before and between the two parts of a tile

static const int KEPT_BY_RULE[] = {
    [MERGE_ALL] = 0,
    [MERGE_UNION] = KEEPS_FIRST_ALONE | KEEPS_SECOND_ALONE | KEEPS_MATCHED,
    [MERGE_INTERSECTION] = KEEPS_MATCHED,
    [MERGE_DIFFERENCE] = KEEPS_FIRST_ALONE,
    [MERGE_SYMMETRIC_DIFFERENCE] = KEEPS_FIRST_ALONE | KEEPS_SECOND_ALONE,
};

static bool merge(launcher *run, const merge_job *job) {
  const bool matches = job->rule != MERGE_ALL;
  const size_t key_bytes = job->first->type->size > MAX_SMALL_BYTES ? sizeof(int64_t) : job->first->type->size;
  const block_shape shape = order_shape(run->gpu, matches ? SET_OPERATION : MERGE, key_bytes);
  const int cut_threads = order_limits_of(run->gpu)->cut_threads;

  program kernels;
  program_begin(&kernels, &MERGE_FILE);
  bind_view(&kernels, "Out", job->out);
  bind_view(&kernels, "First", job->first);
  bind_view(&kernels, "Second", job->second);
  bind_function(&kernels, "Less", job->less);
  bind_result(run, &kernels, job->count);
  bind_shape(&kernels, shape);
  bind_constant(&kernels, "CUT_THREADS", cut_threads);
  bind_constant(&kernels, "KEEPS", KEPT_BY_RULE[job->rule]);
  if (!launcher_load(run, &kernels)) return false;

  const int64_t length = job->first->length + job->second->length;
  const int64_t tiles = divide_up(length, shape.threads * shape.items - matches);
  merge_parameters parameters = {job->first->length,
                                 job->second->length,
                                 job->out->length,
                                 tiles,
                                 NULL,
                                 run->gpu->multiprocessors * order_limits_of(run->gpu)->tiles_ahead_percent / 100};
  if (matches && !launcher_reserve_board(run, tiles, sizeof(int64_t))) return false;
  if (tiles > 1) {
    parameters.cuts = launcher_scratch(run, (size_t)(tiles + 1) * sizeof(pair_cut));
    const launch_shape cutting = {.blocks = divide_up(tiles + 1, cut_threads), .threads = cut_threads};
    if (!parameters.cuts || !launch(run, &kernels, CUT_PAIR, cutting, &parameters)) return false;
  }

  const size_t shared_bytes = (size_t)((shape.threads + 1) * shape.items) * key_bytes + GAP_BYTES;
  return launch(run, &kernels, MERGE_TILES, (launch_shape){tiles, shape.threads, shared_bytes, true}, &parameters);
}

bool gpu_merge(struct work *work, const merge_job *job) {
  launcher run;
  return launcher_begin(&run, work) && launcher_end(&run, merge(&run, job));
}
