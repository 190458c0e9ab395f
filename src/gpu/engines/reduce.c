// The engines that only read their input: reduce, extreme, find and histogram.
#include "gpu/engines/engines.h"
#include "gpu/engines/large.h"
#include "gpu/engines/tiling.h"

// Binds THREADS and ROUND_BYTES, and gives each thread at least one round.
// A long input gets several waves of blocks, so that the faster multiprocessors take more of it.
static launch_shape bind_rounds(const launcher *run, program *kernels, kernel_family family, const view *in) {
  enum { TYPICAL_ROUND_ITEMS = 16, LEAST_WAVE_ROUNDS = 4 };
  const tuning shape = tuning_for(run->gpu->compute_capability, family, in->type->size);
  bind_constant(kernels, "THREADS", shape.threads);
  bind_constant(kernels, "ROUND_BYTES", shape.thread_bytes);
  const int64_t wanted = divide_up(in->length, (int64_t)shape.threads * TYPICAL_ROUND_ITEMS);
  const int64_t resident = (int64_t)shape.blocks * run->gpu->multiprocessors;
  const int64_t waves = wanted / (resident * LEAST_WAVE_ROUNDS);
  const int64_t most = resident * (waves < 1 ? 1 : waves < shape.waves ? waves : shape.waves);
  return (launch_shape){wanted < most ? wanted : most, shape.threads, .signals = true};
}

// Runs a kernel of kernels/fold.cuh, whose blocks each leave a value of `value_bytes`.
static bool fold(launcher *run, program *kernels, kernel_family family, const view *in, size_t value_bytes) {
  const launch_shape grid = bind_rounds(run, kernels, family, in);
  const streamed_parameters parameters = {in->length,
                                          .results = launcher_scratch(run, (size_t)grid.blocks * value_bytes)};
  return parameters.results && launcher_load(run, kernels) && launch(run, kernels, 0, grid, &parameters);
}

bool cuda_reduce(work *task, const reduce_job *job) {
  static const kernel_file file = {"reduce.cu", {"impel_reduce"}};
  launcher run;
  if (!launcher_begin(&run, task)) return false;
  if (is_large(job->in)) return launcher_end(&run, large_reduce(&run, job));
  program kernels;
  program_begin(&kernels, &file);
  bind_view(&kernels, "In", job->in);
  bind_function(&kernels, "Op", job->op);
  bind_value(&kernels, "Init", job->in->type, job->init);
  bind_value(&kernels, "Empty", job->in->type, launcher_has_limit(&run) ? job->empty : NULL);
  const size_t size = job->in->type->size;
  return launcher_end(&run,
                      fold(&run, &kernels, FAMILY_FOLD, job->in, size) && launcher_result(&run, job->result, size));
}

bool cuda_extreme(work *task, const extreme_job *job) {
  static const kernel_file file = {"extreme.cu", {"impel_extreme"}};
  launcher run;
  if (!launcher_begin(&run, task)) return false;
  program kernels;
  program_begin(&kernels, &file);
  bind_view(&kernels, "In", job->in);
  bind_function(&kernels, "Less", job->less);
  bind_constant(&kernels, "LARGEST", job->largest);
  const size_t size = sizeof *job->position;
  return launcher_end(&run, fold(&run, &kernels, FAMILY_EXTREME, job->in,
                                 is_large(job->in) ? size : size_with_count(job->in->type, size)) &&
                                launcher_result(&run, job->position, size));
}

bool cuda_find(work *task, const find_job *job) {
  static const kernel_file file = {"find.cu", {"impel_find"}};
  launcher run;
  if (!launcher_begin(&run, task)) return false;
  program kernels;
  program_begin(&kernels, &file);
  bind_view(&kernels, "In", job->in);
  const launch_shape grid = bind_rounds(&run, &kernels, FAMILY_FIND, job->in);
  return launcher_end(&run, launcher_load(&run, &kernels) &&
                                launch(&run, &kernels, 0, grid, &(streamed_parameters){.length = job->in->length}) &&
                                launcher_result(&run, job->position, sizeof *job->position));
}

// How many copies of each bin a block keeps in shared memory: up to one for each lane, or none if even one is too much.
static int copies_for(const launcher *run, int64_t bins) {
  enum { STATIC_BYTES = 1024, PREFERRED_SHARE = 3 };
  const int64_t counters = (run->gpu->max_shared_bytes - STATIC_BYTES) / (int64_t)sizeof(uint32_t);
  int copies = bins <= counters;
  while (copies > 0 && copies < WARP && 2 * bins * copies <= counters / PREFERRED_SHARE) copies *= 2;
  return copies;
}

bool cuda_histogram(work *task, const histogram_job *job) {
  static const kernel_file file = {"histogram.cu", {"impel_histogram"}};
  launcher run;
  if (!launcher_begin(&run, task)) return false;
  const int bins = (int)(job->counts->length < INT32_MAX ? job->counts->length : INT32_MAX);
  const streamed_parameters parameters = {job->bins->length, job->counts->data, bins,
                                          copies_for(&run, (int64_t)bins + 1)};
  program kernels;
  program_begin(&kernels, &file);
  bind_view(&kernels, "Bins", job->bins);
  bind_constant(&kernels, "COUNTS_IN_BLOCKS", parameters.copies > 0);
  launch_shape grid = bind_rounds(&run, &kernels, FAMILY_HISTOGRAM, job->bins);
  grid.shared_bytes = ((size_t)bins + 1) * (size_t)parameters.copies * sizeof(uint32_t);
  const int64_t fewest_blocks = job->bins->length / INT32_MAX + 1; // a block counts in 32 bits
  if (grid.blocks < fewest_blocks) grid.blocks = fewest_blocks;
  return launcher_end(&run,
                      launcher_load(&run, &kernels) &&
                          launcher_zero(&run, job->counts->data, (size_t)job->counts->length * sizeof(uint64_t)) &&
                          launch(&run, &kernels, 0, grid, &parameters));
}
