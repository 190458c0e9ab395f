#include "gpu/engines/engines.h"
#include "gpu/engines/parts/tiling.h"
#include "gpu/engines/parts/transpose.h"
#include "gpu/jit/compile.h"

#include <stdlib.h>

static const kernel_file file = {"copy.cu", {"impel_copy"}};

enum { PACK_BYTES = 16, MOST_PACKS = 4 };

// The sizes of the stored elements that one element of a view streams: the widest, and their sum.
typedef struct streamed_bytes {
  int64_t widest, sum;
} streamed_bytes;

static streamed_bytes streamed_by(const view *range) {
  if (range->kind == VIEW_STORED) return (streamed_bytes){(int64_t)range->type->size, (int64_t)range->type->size};
  streamed_bytes all = {0};
  for (int k = range->kind == VIEW_PERMUTE; k < range->child_count; k++) {
    const streamed_bytes own = streamed_by(range->children[k]);
    all = (streamed_bytes){larger(all.widest, own.widest), all.sum + own.sum};
  }
  return all;
}

static int64_t pack_length(const copy_job *job) {
  const int64_t widest = larger(larger(streamed_by(job->in).widest, streamed_by(job->out).widest), 1);
  return widest < PACK_BYTES ? power_of_two_in(PACK_BYTES / widest) : 1;
}

static bool has_permute(const view *range) {
  bool found = range->kind == VIEW_PERMUTE;
  for (int k = 0; k < range->child_count; k++) found |= has_permute(range->children[k]);
  return found;
}

static bool is_pair_of_arrays(const view *range) {
  bool is_pair = range->kind == VIEW_ZIP && range->child_count == 2;
  for (int k = 0; is_pair && k < 2; k++) is_pair = view_is_contiguous(range->children[k]);
  return is_pair;
}

// A stream is fastest if a thread loads just enough to keep memory busy, all at once, and then ends.
// Scattered accesses and several outputs were measured to want more, but not a swap.
static int packs_for(tuning shape, const copy_job *job) {
  if (!job->out) return 1;
  const bool is_like_swap = is_pair_of_arrays(job->out) && is_pair_of_arrays(job->in);
  if (has_permute(job->in) || has_permute(job->out) || (job->out->kind == VIEW_ZIP && !is_like_swap)) return MOST_PACKS;
  const int64_t loaded = pack_length(job) * streamed_by(job->in).sum;
  return loaded == 0 ? MOST_PACKS : (int)power_of_two_in(clamp(shape.thread_bytes / loaded, 1, MOST_PACKS));
}

static bool is_array_of_words(const view *range) {
  return range && view_is_contiguous(range) && type_is_number(range->type) &&
         range->type->size == range->type->alignment && range->type->size >= sizeof(uint32_t) &&
         range->type->size <= sizeof(uint64_t);
}

// Such a job writes packs even if some of its inputs are not aligned with the output, as in x[i] - x[i - 1].
static bool maps_words(const copy_job *job) {
  bool does = job->in->kind == VIEW_MAP && !job->in->limit && is_array_of_words(job->out);
  for (int k = 0; does && k < job->in->child_count; k++) does = is_array_of_words(job->in->children[k]);
  return does;
}

static tuning bind_copy(program *kernels, const copy_job *job, int compute_capability) {
  const tuning shape = tuning_for(compute_capability, FAMILY_COPY, job->out ? job->in->type->size : 1);
  program_begin(kernels, &file);
  bind_view(kernels, "Out", job->out);
  bind_view(kernels, "In", job->in);
  bind_view(kernels, "Mask", job->mask);
  bind_view(kernels, "LoneOut", job->lone_out);
  bind_view(kernels, "LoneIn", job->lone_in);
  bind_constant(kernels, "THREADS", shape.threads);
  bind_constant(kernels, "PACKS", packs_for(shape, job));
  bind_constant(kernels, "GATHERS", has_gather(job->in));
  bind_constant(kernels, "MAPS_WORDS", maps_words(job));
  bind_constant(kernels, "UNLESS_FAULTED", job->unless_faulted);
  bind_view(kernels, "Limit", job->in->limit);
  return shape;
}

// Until the GPU is full, each element gets a thread of its own, since a function may take long over one.
static int items_for(const launcher *run, tuning shape, const copy_job *job) {
  enum { MOST_SINGLES = 4, GATHERED_BATCHES = 2 };
  const int batches = has_gather(job->in) ? GATHERED_BATCHES : 1;
  const int64_t most = job->out && !job->mask ? batches * packs_for(shape, job) * pack_length(job) : MOST_SINGLES;
  const int64_t full = (int64_t)shape.threads * shape.blocks * run->gpu->multiprocessors;
  int items = 1;
  while (2 * (int64_t)items <= most && items * full < job->in->length) items *= 2;
  return items;
}

// How far into a row of stores an output begins, if it is not aligned for packs.
static int lead_for(const copy_job *job) {
  const view *out = job->out;
  if (!out || out->kind != VIEW_STORED || (uintptr_t)out->data % PACK_BYTES == 0 || job->in->limit) return 0;
  return (int)((uintptr_t)out->data / out->type->size % WARP);
}

// The same elements as unsigned integers, in one or two views of `room`. Null unless they are only read or written.
static const view *as_bits(const view *range, view room[2]) {
  static const impel_kind kinds[] = {
      [1] = IMPEL_KIND_UINT8, [2] = IMPEL_KIND_UINT16, [4] = IMPEL_KIND_UINT32, [8] = IMPEL_KIND_UINT64};
  const view *leaf = range->kind == VIEW_PERMUTE ? range->children[0] : range;
  if ((leaf->kind != VIEW_STORED && leaf->kind != VIEW_CONSTANT) || !type_is_number(leaf->type) ||
      leaf->type->kind == IMPEL_KIND_BOOL || leaf->type->size > sizeof(uint64_t) ||
      leaf->type->alignment != leaf->type->size)
    return NULL;
  room[0] = *leaf;
  room[0].type = type_of_kind(kinds[leaf->type->size]);
  if (leaf == range) return room;
  room[1] = *range;
  room[1].type = room[0].type;
  room[1].children[0] = room;
  return room + 1;
}

bool gpu_copy(struct work *work, const copy_job *job) {
  launcher run;
  if (!launcher_begin(&run, work)) return false;
  transposition turned;
  if (job->out && !job->mask && !job->unless_faulted && find_transposition(&turned, job->out, job->in) &&
      gpu_can_transpose(&turned))
    return launcher_end(&run, gpu_transpose(&run, &turned));
  // Numbers that only move share one kernel among the types of their size.
  view out_room[2], in_room[2];
  copy_job moving = *job;
  moving.out = job->out ? as_bits(job->out, out_room) : NULL;
  moving.in = moving.out ? as_bits(job->in, in_room) : NULL;
  program kernels;
  const tuning shape = bind_copy(&kernels, moving.in ? &moving : job, run.gpu->compute_capability);
  const tiled_parameters parameters = {
      .length = job->in->length, .items = items_for(&run, shape, job), .lead = lead_for(job)};
  const launch_shape grid = {divide_up(parameters.lead + parameters.length, (int64_t)shape.threads * parameters.items),
                             shape.threads, .signals = true};
  return launcher_end(&run, launcher_load(&run, &kernels) && launch(&run, &kernels, 0, grid, &parameters));
}

static view stored_view(const impel_type *type) {
  return (view){.kind = VIEW_STORED, .type = type, .step = type ? (int64_t)type->size : 0};
}

// The function is compiled as a transform would compile it.
bool gpu_compile_function(const user_function *user, int compute_capability, failure *why) {
  if (compute_capability < OLDEST_COMPUTE_CAPABILITY)
    return fail(why, IMPEL_ERROR_ARGUMENT,
                "The compute capability is %d, but Impel needs %d or later. An H100's is 90.", compute_capability,
                OLDEST_COMPUTE_CAPABILITY);
  if (!nvrtc_load(why)) return false;

  char captures[IMPEL_MAX_CAPTURE_BYTES] = {0};
  const function bound = {.kind = FUNCTION_USER, .result = user->result, .user = user, .captures = captures};
  view inputs[IMPEL_MAX_INPUTS], out = stored_view(user->result);
  view map = {.kind = VIEW_MAP, .child_count = user->arity, .type = user->result, .function = &bound};
  for (int k = 0; k < user->arity; k++) {
    inputs[k] = stored_view(user->parameters[k]);
    map.children[k] = &inputs[k];
  }
  program kernels;
  bind_copy(&kernels, &(copy_job){.out = user->result ? &out : NULL, .in = &map}, compute_capability);
  module facts;
  const image code = compile_program(&kernels, compute_capability, TRUST_CACHE, &facts, why);
  const bool ok = code.bytes != NULL;
  free(code.bytes);
  return ok;
}
