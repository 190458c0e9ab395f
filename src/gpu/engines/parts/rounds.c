#include "gpu/engines/parts/rounds.h"

// A long input gets several waves of blocks, so that the faster multiprocessors take more of it.
launch_shape bind_rounds(const launcher *run, program *kernels, kernel_family family, const view *in) {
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

bool launch_fold(launcher *run, program *kernels, kernel_family family, const view *in, size_t value_bytes) {
  const launch_shape grid = bind_rounds(run, kernels, family, in);
  run->counts_blocks = true;
  const streamed_parameters parameters = {in->length,
                                          .results = launcher_scratch(run, (size_t)grid.blocks * value_bytes)};
  return parameters.results && launcher_load(run, kernels) && launch(run, kernels, 0, grid, &parameters);
}
