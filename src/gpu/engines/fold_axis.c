#include "gpu/engines/engines.h"
#include "gpu/kernels/grids/jobs.h"
#include "gpu/runtime/launcher.h"
#include "gpu/runtime/recording.h"

enum {
  ROW_THREADS = 256,
  ROWS_AT_ONCE = 4,
  LONGEST_ROW_CHUNK = 2048,
  PACK_BYTES = 16,
  COLUMN_THREADS = 512,
  REDUCED_BYTES = 64, // that a thread has in hand
  SCANNED_BYTES = 64,
  FEWEST_THREAD_ROWS = 16,
  WIDEST_STAGED = 15,
  ENOUGH_BLOCKS = 224, // to leave the axis whole
  CHUNKED_BLOCKS = 1024,
};

static bool reduces_rows(const axis_cut *cut) { return cut->inner == 1 && !cut->scans; }

// A short axis leaves no rows for further groups, so its units are wider, or a block has several.
static axis_parameters units_of(const axis_cut *cut, int64_t chunk) {
  axis_parameters job = {cut->length, cut->inner, chunk, divide_up(cut->length, chunk), .width = 1, .groups = 1};
  if (!reduces_rows(cut)) {
    const int64_t wanted = divide_up(chunk, FEWEST_THREAD_ROWS);
    job.width = cut->inner < 2 * WARP ? (int)cut->inner : WARP;
    job.groups = wanted < COLUMN_THREADS / job.width ? (int)wanted : COLUMN_THREADS / job.width;
  }
  job.strips = divide_up(cut->inner, job.width);
  job.units =
      !reduces_rows(cut) && cut->length <= SHORT_AXIS ? cut->outer * cut->inner : cut->outer * job.chunks * job.strips;
  return job;
}

int64_t gpu_axis_chunk(const axis_cut *cut, size_t size IMPEL_UNUSED) {
  if (reduces_rows(cut)) {
    const int64_t even = divide_up(cut->length, divide_up(cut->length, LONGEST_ROW_CHUNK));
    return even == cut->length ? even : divide_up(even, 4 * WARP) * 4 * WARP;
  }
  const axis_parameters whole = units_of(cut, cut->length);
  const int64_t round = (int64_t)whole.groups * FEWEST_THREAD_ROWS;
  if (whole.units >= ENOUGH_BLOCKS || cut->length <= 8 * round) return cut->length;
  return divide_up(divide_up(cut->length, divide_up(CHUNKED_BLOCKS, whole.units)), round) * round;
}

static void bind_operands(program *kernels, const kernel_file *file, const fold_axis_job *job, int threads) {
  program_begin(kernels, file);
  bind_view(kernels, "Out", job->out);
  bind_view(kernels, "In", job->in);
  bind_function(kernels, "Op", job->op);
  bind_value(kernels, "Init", job->in->type, job->init);
  bind_constant(kernels, "THREADS", threads);
}

static void bind_row_shape(program *kernels, const fold_axis_job *job, int pack, int lanes) {
  static const kernel_file file = {"grids/fold_rows.cu", {"impel_fold_rows"}};
  bind_operands(kernels, &file, job, ROW_THREADS);
  bind_constant(kernels, "PACK", pack);
  bind_constant(kernels, "LANES", lanes);
  bind_constant(kernels, "AT_ONCE", ROWS_AT_ONCE);
}

// A record serves rows of any length.
static void record_row_shapes(launcher *run, program *kernels, const fold_axis_job *job) {
  for (int pack = 1; pack == 1 || (size_t)pack * job->in->type->size <= PACK_BYTES; pack *= 2) {
    for (int lanes = 1; lanes <= WARP; lanes *= 2) {
      bind_row_shape(kernels, job, pack, lanes);
      launcher_load(run, kernels);
    }
  }
}

// These two return the units of a block.
static int bind_rows(program *kernels, const axis_parameters *parameters, const fold_axis_job *job) {
  int pack = 1, lanes = 1;
  while (2 * (size_t)pack * job->in->type->size <= PACK_BYTES && parameters->length % (2 * pack) == 0) pack *= 2;
  while (lanes < WARP && 2 * (int64_t)lanes * pack <= parameters->chunk) lanes *= 2;
  bind_row_shape(kernels, job, pack, lanes);
  return ROWS_AT_ONCE * ROW_THREADS / lanes;
}

static int bind_columns(program *kernels, const axis_parameters *parameters, const fold_axis_job *job, bool is_staged) {
  static const kernel_file file = {"grids/fold_columns.cu", {"impel_fold_columns"}};
  bind_operands(kernels, &file, job, COLUMN_THREADS);
  bind_view(kernels, "Carries", job->carries);
  bind_constant(kernels, "IS_SHORT", parameters->length <= SHORT_AXIS);
  bind_constant(kernels, "IS_STAGED", is_staged);
  bind_constant(kernels, "SCANS", job->cut->scans);
  bind_constant(kernels, "EXCLUSIVE", job->cut->is_exclusive);
  bind_constant(kernels, "THREAD_BYTES", job->cut->scans ? SCANNED_BYTES : REDUCED_BYTES);
  return parameters->length <= SHORT_AXIS ? SHORT_LINES * COLUMN_THREADS
                                          : COLUMN_THREADS / (parameters->width * parameters->groups);
}

bool gpu_fold_axis(struct work *work, const fold_axis_job *job) {
  launcher run;
  if (!launcher_begin(&run, work)) return false;
  const bool has_rows = reduces_rows(job->cut);
  const axis_parameters parameters = units_of(job->cut, job->cut->chunk);
  program kernels;
  if (has_rows && run.rehearsal && gpu_is_recording()) record_row_shapes(&run, &kernels, job);
  const bool is_staged =
      job->cut->scans && parameters.inner <= WIDEST_STAGED && 2 * parameters.width * parameters.groups > COLUMN_THREADS;
  if (job->cut->scans && parameters.length > SHORT_AXIS && run.rehearsal && gpu_is_recording()) {
    bind_columns(&kernels, &parameters, job, !is_staged);
    launcher_load(&run, &kernels);
  }
  const int units =
      has_rows ? bind_rows(&kernels, &parameters, job) : bind_columns(&kernels, &parameters, job, is_staged);
  const launch_shape grid = {divide_up(parameters.units, units), has_rows ? ROW_THREADS : COLUMN_THREADS,
                             is_staged ? SCANNED_BYTES * (COLUMN_THREADS + COLUMN_THREADS / WARP) : 0, .signals = true};
  return launcher_end(&run, launcher_load(&run, &kernels) && launch(&run, &kernels, 0, grid, &parameters));
}
