// How the kernels that park tiles in shared memory and look back cut their input.
#ifndef IMPEL_GPU_ENGINES_PARTS_TILING_H
#define IMPEL_GPU_ENGINES_PARTS_TILING_H

#include "gpu/engines/parts/tuning.h"
#include "gpu/kernels/parameters.h"
#include "gpu/runtime/launcher.h"

// What a kernel keeps in shared memory for each element, and hands from tile to tile.
typedef struct tile_needs {
  kernel_family family;
  const view *parked[2]; // either may be null; a large one is not parked
  size_t list_bytes;     // for each element, beside those
  bool has_bit;          // and a bit
  int overlap;           // the elements of a tile that belong to the one before
  size_t carry_bytes;
} tile_needs;

// Binds THREADS and STEP, loads the program and reserves the board, for a kernel over `steps` elements.
// It sets `grid`, and the job's `items`, `ahead` and `all_fit`.
bool prepare_tiles(launcher *run, program *kernels, const tile_needs *needs, int64_t steps, tiled_parameters *job,
                   launch_shape *grid);

// Prepares and launches the program's first kernel, over the job's length.
bool launch_tiles(launcher *run, program *kernels, const tile_needs *needs, tiled_parameters job);

// Launches a kernel of kernels/parts/cuts.cuh. It sets the job's `cuts`, and its `are_valid` if it `checks` the
// offsets.
bool launch_cut(launcher *run, program *kernels, int kernel, int threads, bool checks, tiled_parameters *job);

// Whether a view reads through indices that are data.
bool has_gather(const view *range);

static inline bool is_large(const view *range) { return range && range->type->size > MAX_SMALL_BYTES; }

// The narrower a carry is, the sooner a look-back ends.
static inline const impel_type *count_type_for(const view *in) {
  return type_of_kind(in->length <= UINT32_MAX ? IMPEL_KIND_UINT32 : IMPEL_KIND_INT64);
}

// The size of a kernel's struct of a count and a value, which is padded to the larger alignment.
static inline size_t size_with_count(const impel_type *value, size_t count_bytes) {
  const int64_t alignment = (int64_t)(value->alignment > count_bytes ? value->alignment : count_bytes);
  return (size_t)((1 + divide_up((int64_t)value->size, alignment)) * alignment);
}

#endif
