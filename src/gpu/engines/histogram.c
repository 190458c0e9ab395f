#include "gpu/engines/engines.h"
#include "gpu/engines/parts/rounds.h"

// How many copies of each bin a block keeps in shared memory: up to one for each lane, or none if even one is too much.
static int copies_for(const launcher *run, int64_t bins) {
  enum { STATIC_BYTES = 1024, PREFERRED_SHARE = 3 };
  const int64_t counters = (run->gpu->max_shared_bytes - STATIC_BYTES) / (int64_t)sizeof(uint32_t);
  int copies = bins <= counters;
  while (copies > 0 && copies < WARP && 2 * bins * copies <= counters / PREFERRED_SHARE) copies *= 2;
  return copies;
}

bool gpu_histogram(struct work *work, const histogram_job *job) {
  static const kernel_file file = {"histogram.cu", {"impel_histogram"}};
  launcher run;
  if (!launcher_begin(&run, work)) return false;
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
