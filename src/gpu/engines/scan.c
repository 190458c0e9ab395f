// The engines that pass once over tiles and look back: scan, select, reduce_runs and reduce_segments.
#include "gpu/engines/engines.h"
#include "gpu/engines/large.h"
#include "gpu/engines/tiling.h"

// The narrower a carry is, the sooner a look-back ends.
static const impel_type *count_type_for(const view *in) {
  return type_of_kind(in->length <= UINT32_MAX ? IMPEL_KIND_UINT32 : IMPEL_KIND_INT64);
}

static bool scan(launcher *run, const scan_job *job) {
  static const kernel_file file = {"scan.cu", {"impel_scan"}};
  if (is_large(job->in)) return large_scan(run, job);
  const impel_type *type = job->in->type;
  program kernels;
  program_begin(&kernels, &file);
  bind_view(&kernels, "Out", job->out);
  bind_view(&kernels, "In", job->in);
  bind_view(&kernels, "Keys", job->runs.keys);
  bind_view(&kernels, "Offsets", job->offsets);
  bind_function(&kernels, "Equal", job->runs.equal);
  bind_function(&kernels, "Op", job->op);
  bind_value(&kernels, "Init", type, job->init);
  bind_constant(&kernels, "EXCLUSIVE", job->exclusive);
  bind_constant(&kernels, "HAS_LIMIT", launcher_has_limit(run));
  const bool has_runs = job->runs.keys || job->offsets;
  const tile_needs needs = {has_runs ? FAMILY_SCAN_RUNS : FAMILY_SCAN,
                            {job->in, job->runs.keys},
                            .has_bit = job->offsets != NULL,
                            .carry_bytes = has_runs ? size_with_count(type, sizeof(uint32_t)) : type->size};
  const int64_t segments = job->offsets ? job->offsets->length - 1 : 0;
  return launch_tiles(run, &kernels, &needs, (tiled_parameters){.length = job->in->length, .segments = segments});
}

static bool select_elements(launcher *run, const select_job *job) {
  static const kernel_file file = {"select.cu", {"impel_select"}};
  const view *in = job->in;
  view copy;
  if (is_large(in) && !set_aside_if_overwritten(run, &in, &copy, job->out, job->rejected)) return false;
  program kernels;
  program_begin(&kernels, &file);
  bind_view(&kernels, "Out", job->out);
  bind_view(&kernels, "Rejected", job->rejected);
  bind_view(&kernels, "In", in);
  bind_view_given(&kernels, "Keep", job->keep, is_large(in) ? NULL : in);
  bind_type(&kernels, "Count", count_type_for(in));
  bind_constant(&kernels, "HAS_LIMIT", launcher_has_limit(run));
  const tile_needs needs = {
      FAMILY_SELECT, {in}, .has_bit = job->rejected || is_large(in), .carry_bytes = count_type_for(in)->size};
  const tiled_parameters parameters = {
      .length = in->length, .room = job->out->length, .rejected_room = job->rejected ? job->rejected->length : 0};
  return launch_tiles(run, &kernels, &needs, parameters) && launcher_result(run, job->count, sizeof *job->count);
}

static bool reduce_runs(launcher *run, const reduce_runs_job *job) {
  static const kernel_file file = {"reduce_runs.cu", {"impel_reduce_runs"}};
  if (is_large(job->values)) return large_reduce_runs(run, job);
  const view *keys = job->runs.keys;
  view copy;
  if (is_large(keys) && !set_aside_if_overwritten(run, &keys, &copy, job->out_keys, job->out_values)) return false;
  program kernels;
  program_begin(&kernels, &file);
  bind_view(&kernels, "OutKeys", job->out_keys);
  bind_view(&kernels, "OutValues", job->out_values);
  bind_view(&kernels, "Keys", keys);
  bind_view(&kernels, "Values", job->values);
  bind_function(&kernels, "Equal", job->runs.equal);
  bind_function(&kernels, "Op", job->op);
  bind_type(&kernels, "Count", count_type_for(keys));
  const impel_type *value = job->values ? job->values->type : type_of_kind(IMPEL_KIND_UINT8);
  const tile_needs needs = {FAMILY_REDUCE_RUNS,
                            {job->values, keys},
                            .list_bytes = sizeof(uint16_t),
                            .carry_bytes = size_with_count(value, count_type_for(keys)->size)};
  const tiled_parameters parameters = {.length = keys->length, .room = room_for_runs(job)};
  return launch_tiles(run, &kernels, &needs, parameters) && launcher_result(run, job->count, sizeof *job->count);
}

static bool reduce_segments(launcher *run, const reduce_segments_job *job) {
  enum { CUT, REDUCE };
  static const kernel_file file = {"reduce_segments.cu", {"impel_cut_segments", "impel_reduce_segments"}};
  if (is_large(job->in)) return large_reduce_segments(run, job);
  const impel_type *type = job->in->type;
  program kernels;
  program_begin(&kernels, &file);
  bind_view(&kernels, "Out", job->out);
  bind_view(&kernels, "In", job->in);
  bind_view(&kernels, "Offsets", job->offsets);
  bind_function(&kernels, "Op", job->op);
  bind_value(&kernels, "Init", type, job->init);
  bind_value(&kernels, "Empty", type, job->empty);
  const tile_needs needs = {FAMILY_REDUCE_SEGMENTS,
                            {job->in},
                            .has_bit = true,
                            .overlap = SEGMENT_LEAD,
                            .carry_bytes = size_with_count(type, sizeof(uint32_t))};
  tiled_parameters parameters = {.length = job->in->length, .segments = job->offsets->length - 1};
  launch_shape grid;
  if (!prepare_tiles(run, &kernels, &needs, parameters.length + parameters.segments, &parameters, &grid)) return false;
  if (grid.blocks > 1) {
    const int64_t cuts = grid.blocks + 1;
    const launch_shape cutting = {.blocks = divide_up(cuts, grid.threads / WARP), .threads = grid.threads};
    parameters.cuts = launcher_scratch(run, (size_t)cuts * sizeof(segment_cut));
    if (!parameters.cuts || !launch(run, &kernels, CUT, cutting, &parameters)) return false;
  }
  return launch(run, &kernels, REDUCE, grid, &parameters);
}

bool cuda_scan(work *task, const scan_job *job) {
  launcher run;
  return launcher_begin(&run, task) && launcher_end(&run, scan(&run, job));
}

bool cuda_select(work *task, const select_job *job) {
  launcher run;
  return launcher_begin(&run, task) && launcher_end(&run, select_elements(&run, job));
}

bool cuda_reduce_runs(work *task, const reduce_runs_job *job) {
  launcher run;
  return launcher_begin(&run, task) && launcher_end(&run, reduce_runs(&run, job));
}

bool cuda_reduce_segments(work *task, const reduce_segments_job *job) {
  launcher run;
  return launcher_begin(&run, task) && launcher_end(&run, reduce_segments(&run, job));
}
