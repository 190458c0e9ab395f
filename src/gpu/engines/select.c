#include "gpu/engines/engines.h"
#include "gpu/engines/parts/large.h"
#include "gpu/engines/parts/tiling.h"

// Positions cost less to compute again than to keep in shared memory.
static bool are_positions(const view *range) {
  return (range->kind == VIEW_CONVERT ? range->children[0] : range)->kind == VIEW_SEQUENCE;
}

static bool overwrites(const select_job *job, const view *input) {
  return shares_memory(job->out, input) || shares_memory(job->rejected, input);
}

static bool select_elements(launcher *run, const select_job *job) {
  static const kernel_file file = {"select.cu", {"impel_select"}};
  const view *in = job->in;
  view copy;
  if (is_large(in) && !set_aside_if_overwritten(run, &in, &copy, job->out, job->rejected)) return false;
  const bool is_parked = !is_large(in) && !are_positions(in);
  program kernels;
  program_begin(&kernels, &file);
  bind_view(&kernels, "Out", job->out);
  bind_view(&kernels, "Rejected", job->rejected);
  bind_view(&kernels, "In", in);
  bind_view_given(&kernels, "Keep", job->keep, is_parked ? in : NULL);
  bind_constant(&kernels, "IS_PARKED", is_parked);
  bind_result(run, &kernels, job->count);
  bind_type(&kernels, "Count", count_type_for(in));
  bind_view(&kernels, "Limit", job->in->limit);
  const tile_needs needs = {FAMILY_SELECT,
                            {are_positions(in) ? NULL : in},
                            .has_bit = job->rejected || !is_parked,
                            .carry_bytes = count_type_for(in)->size};
  const tiled_parameters parameters = {.length = in->length,
                                       .room = job->out->length,
                                       .rejected_room = job->rejected ? job->rejected->length : 0,
                                       .in_place = overwrites(job, in) || overwrites(job, job->keep)};
  return launch_tiles(run, &kernels, &needs, parameters);
}

bool gpu_select(struct work *work, const select_job *job) {
  launcher run;
  return launcher_begin(&run, work) && launcher_end(&run, select_elements(&run, job));
}
