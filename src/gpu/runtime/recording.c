#include "gpu/runtime/recording.h"

#include "gpu/jit/bindings.h"
#include "gpu/jit/recipe.h"
#include "gpu/jit/record.h"
#include "gpu/runtime/rehearsal.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Offsets of the shortest length have one segment.
enum { SHORTEST_LENGTH = 2, LONGEST_LENGTH_BITS = 36, MIXED_REHEARSALS = 300 };

// What the engines' tuning depends on, for each compute capability.
static const struct {
  int compute_capability, shared_kilobytes, multiprocessors;
} MODELS[] = {{75, 64, 40},   {80, 163, 108},  {86, 99, 84},    {87, 163, 16},  {88, 99, 12},   {89, 99, 128},
              {90, 227, 132}, {100, 227, 148}, {103, 227, 160}, {110, 227, 20}, {120, 99, 170}, {121, 99, 48}};

static char path[PATH_MAX];
static record_file file = {.path = path};

// The path is made absolute, since the program may change its directory.
static void read_setting(void) {
  const char *setting = secure_getenv("IMPEL_RECORD");
  if (!setting || !*setting) return;
  char folder[PATH_MAX];
  if (*setting == '/' || !getcwd(folder, sizeof folder) ||
      snprintf(path, sizeof path, "%s/%s", folder, setting) >= PATH_MAX)
    snprintf(path, sizeof path, "%s", setting);
}

bool gpu_is_recording(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_setting);
  return path[0] != '\0';
}

// Sets of hashes are texts, since they grow in the same way.
static bool has_hash(const text *set, uint64_t hash) {
  for (size_t at = 0; at < set->length; at += sizeof hash)
    if (memcmp(set->data + at, &hash, sizeof hash) == 0) return true;
  return false;
}

static uint64_t hash_of(program *kernels) {
  failure ignored;
  ignored.status = IMPEL_OK;
  signature read;
  return bindings_read(kernels, &read, &ignored) ? read.hash : 0;
}

// A copy of a job whose views can take any length. It shares views as the job does, since engines compare addresses.
typedef struct copied_view {
  view copy;
  const view *original;
  struct copied_view *next;
} copied_view;

typedef struct sweep {
  rehearsal rehearsal;
  const struct work *work;
  const any_job *real;
  any_job job;
  copied_view *views;
  uint64_t hash; // of the programs that were noted, while they are only hashed
  text noted;    // the hashes of this model's programs
  record found;
  failure *why;
} sweep;

static bool refuse_memory(const sweep *all) {
  return fail(all->why, IMPEL_ERROR_MEMORY, "The host is out of memory for a record.");
}

static view *copy_view(sweep *all, const view *original) {
  for (copied_view *each = all->views; each; each = each->next)
    if (each->original == original) return &each->copy;
  copied_view *made = malloc(sizeof *made);
  if (!made) {
    refuse_memory(all);
    return NULL;
  }
  memcpy(&made->copy, original, sizeof *original);
  made->original = original;
  made->next = all->views;
  all->views = made;
  for (int k = 0; k < original->child_count; k++) made->copy.children[k] = copy_view(all, original->children[k]);
  return &made->copy;
}

static bool copy_views(sweep *all) {
  for (const job_operand *each = job_operands(all->real); each->offset; each++)
    if (job_view(all->real, each) && each->role != ROLE_SCALAR)
      job_set_view(&all->job, each, copy_view(all, job_view(all->real, each)));
  return all->why->status == IMPEL_OK;
}

static void rehearse_at(sweep *all, int64_t length) {
  for (copied_view *each = all->views; each; each = each->next) each->copy.length = length;
  rehearse(&all->rehearsal, all->work, &all->job);
}

// Each number of bits is as likely as any other.
static int64_t random_length(uint64_t *state) {
  *state = *state * UINT64_C(6364136223846793005) + 1;
  const int bits = 1 + (int)((*state >> 20 & UINT8_MAX) % LONGEST_LENGTH_BITS);
  return SHORTEST_LENGTH + (int64_t)(*state >> (64 - bits));
}

// An engine may choose by a ratio, such as the mean length of segments. So each table gets a length of its own.
static void rehearse_mixed(sweep *all) {
  uint64_t seed = 1;
  for (int round = 0; round < MIXED_REHEARSALS; round++) {
    const int64_t length = random_length(&seed);
    for (copied_view *each = all->views; each; each = each->next) each->copy.length = length;
    for (const job_operand *each = job_operands(&all->job); each->offset; each++)
      if (job_view(&all->job, each) && each->role == ROLE_TABLE)
        ((view *)job_view(&all->job, each))->length = random_length(&seed);
    rehearse(&all->rehearsal, all->work, &all->job);
  }
}

// With no elements, a scalar on the device gets its value from a copy.
static void rehearse_empty(sweep *all) {
  for (const job_operand *each = job_operands(all->real); each->offset; each++) {
    const view *scalar = job_view(all->real, each);
    if (!scalar || each->role != ROLE_SCALAR || scalar_is_on_host(scalar) ||
        scalar->type->size > IMPEL_MAX_CAPTURE_BYTES)
      continue;
    char value[IMPEL_MAX_CAPTURE_BYTES] = {0};
    const view constant = {.kind = VIEW_CONSTANT, .type = scalar->type, .length = 1, .data = value};
    rehearse(&all->rehearsal, all->work, &(any_job){ENGINE_copy, .copy = {.out = scalar, .in = &constant}});
  }
}

static void hash_program(rehearsal *self, program *kernels) {
  sweep *all = (sweep *)self;
  all->hash = all->hash * UINT64_C(0x9e3779b97f4a7c15) + hash_of(kernels);
}

// Jobs that agree when short, when long and as they are need the same programs.
static uint64_t hash_job(sweep *all, const gpu *device) {
  all->rehearsal = (rehearsal){device, hash_program};
  rehearse(&all->rehearsal, all->work, all->real);
  rehearse_at(all, SHORTEST_LENGTH);
  rehearse_at(all, INT32_MAX);
  rehearse_empty(all);
  return all->hash;
}

// A program that cannot be spelled is left out. The call that needs it is refused in the same way.
static void note_program(rehearsal *self, program *kernels) {
  sweep *all = (sweep *)self;
  const uint64_t hash = hash_of(kernels);
  if (has_hash(&all->noted, hash)) return;
  text_add_bytes(&all->noted, &hash, sizeof hash);
  failure refusal = {.status = IMPEL_OK};
  text recipe = {0}, key = {0};
  module facts;
  if (bindings_spell(kernels, &recipe, &facts, &refusal)) recipe_key(&key, recipe.data);
  if (key.out_of_memory || refusal.status == IMPEL_ERROR_MEMORY)
    refuse_memory(all);
  else if (key.data)
    record_add(&all->found, key.data, self->model->compute_capability, all->why);
  text_free(&recipe);
  text_free(&key);
}

static void sweep_model(sweep *all, const gpu *model) {
  all->rehearsal = (rehearsal){model, note_program};
  rehearse(&all->rehearsal, all->work, all->real);
  rehearse_empty(all);
  for (int64_t length = SHORTEST_LENGTH; length < INT64_C(1) << LONGEST_LENGTH_BITS; length += 1 + length / 4)
    rehearse_at(all, length);
  rehearse_mixed(all);
  text_free(&all->noted);
}

static bool sweep_models(sweep *all, const gpu *device) {
  for (size_t k = 0; k < sizeof MODELS / sizeof *MODELS; k++)
    sweep_model(all, &(gpu){.compute_capability = MODELS[k].compute_capability,
                            .max_shared_bytes = MODELS[k].shared_kilobytes << 10,
                            .multiprocessors = MODELS[k].multiprocessors,
                            .memory_bytes = device->memory_bytes});
  sweep_model(all, device);
  return all->why->status == IMPEL_OK && record_append(&file, &all->found, all->why);
}

bool record_job(const struct work *work, const gpu *device, const any_job *job, failure *why) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static text recorded_jobs;
  sweep all = {.work = work, .real = job, .job = *job, .why = why};
  bool ok = copy_views(&all);
  const uint64_t hash = ok ? hash_job(&all, device) : 0;
  pthread_mutex_lock(&lock);
  if (ok && !has_hash(&recorded_jobs, hash)) {
    ok = sweep_models(&all, device);
    if (ok) text_add_bytes(&recorded_jobs, &hash, sizeof hash);
  }
  pthread_mutex_unlock(&lock);
  record_free(&all.found);
  for (copied_view *each = all.views, *next; each; each = next) {
    next = each->next;
    free(each);
  }
  return ok;
}
