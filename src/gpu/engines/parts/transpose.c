#include "gpu/engines/parts/transpose.h"

#include "gpu/kernels/grids/jobs.h"

enum { READ = 2, WRITTEN = 3, THREADS = 256, TILE_BYTES = 16 << 10, MOST_TILE_ELEMENTS = 4096 };

// The side of a tile along a short axis is the next power of two, and the other side makes up for it.
static int side_for(int64_t extent, int usual) {
  while (usual / 2 >= extent) usual /= 2;
  return usual;
}

bool gpu_transpose(launcher *run, const transposition *job) {
  static const kernel_file file = {"grids/transpose.cu", {"impel_transpose"}};
  const int64_t *extent = job->to.extent;
  int elements = MOST_TILE_ELEMENTS, square = 1;
  while ((size_t)elements * job->in->type->size > TILE_BYTES) elements /= 2;
  while (square * square < elements) square *= 2;
  int sides[MAX_AXES] = {1, 1};
  sides[WRITTEN] = side_for(extent[WRITTEN], elements / side_for(extent[READ], square));
  sides[READ] = elements / sides[WRITTEN];

  transpose_parameters parameters = {.to_offset = job->to.offset, .from_offset = job->from.offset};
  launch_shape grid = {1, THREADS, .signals = true};
  for (int k = 0; k < MAX_AXES; k++) {
    parameters.extent[k] = extent[k];
    parameters.to_stride[k] = job->to.stride[k];
    parameters.from_stride[k] = job->from.stride[k];
    parameters.tiles[k] = (unsigned)divide_up(extent[k], sides[k]);
    grid.blocks *= divide_up(extent[k], sides[k]);
  }
  program kernels;
  program_begin(&kernels, &file);
  bind_view(&kernels, "Out", job->out);
  bind_view(&kernels, "In", job->in);
  bind_constant(&kernels, "THREADS", THREADS);
  bind_constant(&kernels, "READ", sides[READ]);
  bind_constant(&kernels, "WRITTEN", sides[WRITTEN]);
  return launcher_load(run, &kernels) && launch(run, &kernels, 0, grid, &parameters);
}
