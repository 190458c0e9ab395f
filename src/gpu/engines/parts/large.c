#include "gpu/engines/parts/large.h"

#include "gpu/engines/engines.h"
#include "gpu/kernels/parameters.h"

#include <math.h>

enum { FOLD_CHUNKS, LINK_CHUNKS, FINISH_CHUNKS, FOLD_SEGMENTS };
static const kernel_file file = {
    "large.cu", {"impel_fold_chunks", "impel_link_chunks", "impel_finish_chunks", "impel_fold_segments"}};

enum { THREADS = WARP, MAX_FOLD_BYTES = 1 << 26 };

// The members of all four jobs.
typedef struct large_job {
  const view *out, *out_keys, *in, *offsets, *count;
  runs runs;
  const function *op;
  const void *init, *empty;
  bool exclusive, folds_segments;
} large_job;

typedef struct plan {
  program kernels;
  large_parameters parameters;
  launch_shape grid;
} plan;

static bool upload(launcher *run, const void **to, const void *value, size_t bytes) {
  if (!value) return true;
  void *memory = launcher_scratch(run, bytes);
  *to = memory;
  return memory && launcher_copy(run, memory, value, bytes);
}

// One thread links the chunks, so there are about as many of them as each has elements.
static large_parameters cut_chunks(const large_job *job) {
  const int64_t length = job->in->length, most = MAX_FOLD_BYTES / (int64_t)job->in->type->size;
  const int64_t segments = job->offsets ? job->offsets->length - 1 : 0;
  if (job->folds_segments) return (large_parameters){.segments = segments, .chunks = segments < most ? segments : most};
  const int64_t chunk_length = (int64_t)fmax(ceil(sqrt((double)length / 2)), (double)divide_up(length, most));
  return (large_parameters){
      .length = length, .chunk_length = chunk_length, .chunks = divide_up(length, chunk_length), .segments = segments};
}

static bool prepare(launcher *run, const large_job *job, plan *made) {
  program *kernels = &made->kernels;
  program_begin(kernels, &file);
  bind_view(kernels, "Out", job->out);
  bind_view(kernels, "OutKeys", job->out_keys);
  bind_view(kernels, "In", job->in);
  bind_view(kernels, "Offsets", job->offsets);
  bind_view(kernels, "Keys", job->runs.keys);
  bind_result(run, kernels, job->count);
  bind_function(kernels, "Equal", job->runs.equal);
  bind_function(kernels, "Op", job->op);
  bind_constant(kernels, "EXCLUSIVE", job->exclusive);
  bind_constant(kernels, "THREADS", THREADS);

  large_parameters *parameters = &made->parameters;
  *parameters = cut_chunks(job);
  const size_t size = job->in->type->size, chunks = (size_t)parameters->chunks;
  made->grid = (launch_shape){.blocks = divide_up(parameters->chunks, THREADS), .threads = THREADS};
  parameters->totals = launcher_scratch(run, chunks * size);
  parameters->spares = job->exclusive ? launcher_scratch(run, chunks * size) : parameters->totals;
  parameters->run_counts = launcher_scratch(run, chunks * sizeof *parameters->run_counts);
  return parameters->totals && parameters->spares && parameters->run_counts &&
         upload(run, &parameters->init, job->init, size) && upload(run, &parameters->empty, job->empty, size) &&
         launcher_load(run, kernels);
}

static bool launch_step(launcher *run, plan *made, int kernel) {
  const launch_shape grid = kernel == LINK_CHUNKS ? (launch_shape){.blocks = 1, .threads = THREADS} : made->grid;
  return launch(run, &made->kernels, kernel, grid, &made->parameters);
}

static bool fold_and_link(launcher *run, const large_job *job, plan *made) {
  return prepare(run, job, made) && launch_step(run, made, FOLD_CHUNKS) && launch_step(run, made, LINK_CHUNKS);
}

bool large_reduce(launcher *run, const reduce_job *job) {
  plan made;
  if (!fold_and_link(run, &(large_job){.in = job->in, .op = job->op, .init = job->init}, &made)) return false;
  const size_t size = job->in->type->size;
  return launcher_copy(run, job->result->data,
                       (char *)made.parameters.totals + (size_t)(made.parameters.chunks - 1) * size, size);
}

bool large_scan(launcher *run, const scan_job *job) {
  const large_job whole = {.out = job->out,
                           .in = job->in,
                           .offsets = job->offsets,
                           .runs = job->runs,
                           .op = job->op,
                           .init = job->init,
                           .exclusive = job->exclusive};
  plan made;
  return fold_and_link(run, &whole, &made) && launch_step(run, &made, FINISH_CHUNKS);
}

bool large_reduce_runs(launcher *run, const reduce_runs_job *job) {
  large_job whole = {.out = job->out_values,
                     .out_keys = job->out_keys,
                     .in = job->values,
                     .count = job->count,
                     .runs = job->runs,
                     .op = job->op};
  view keys, values;
  plan made;
  if (!set_aside_if_overwritten(run, &whole.runs.keys, &keys, job->out_keys, job->out_values) ||
      !set_aside_if_overwritten(run, &whole.in, &values, job->out_keys, job->out_values) ||
      !fold_and_link(run, &whole, &made))
    return false;
  made.parameters.room = room_for_runs(job);
  return launch_step(run, &made, FINISH_CHUNKS);
}

bool large_reduce_segments(launcher *run, const reduce_segments_job *job) {
  const large_job whole = {.out = job->out,
                           .in = job->in,
                           .offsets = job->offsets,
                           .op = job->op,
                           .init = job->init,
                           .empty = job->empty,
                           .folds_segments = true};
  plan made;
  return prepare(run, &whole, &made) && launch_step(run, &made, FOLD_SEGMENTS);
}

bool set_aside_if_overwritten(launcher *run, const view **input, view *copy, const view *output,
                              const view *other_output) {
  const view *original = *input;
  if (!shares_memory(original, output) && !shares_memory(original, other_output)) return true;
  const size_t size = original->type->size;
  *copy = (view){.kind = VIEW_STORED, .type = original->type, .length = original->length, .step = (int64_t)size};
  copy->data = launcher_scratch(run, (size_t)original->length * size);
  *input = copy;
  return copy->data && gpu_copy(run->work, &(copy_job){.out = copy, .in = original});
}
