#include "gpu/jit/modules.h"

#include "gpu/jit/bindings.h"
#include "gpu/jit/compile.h"
#include "translator/translate.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKET_BITS = 10 };

typedef struct entry {
  module module;
  const gpu *device;
  atomic_ullong context_id;
  struct entry *next;
  int token_count;
  uint64_t tokens[];
} entry;

// Entries are only ever added, so readers take no lock.
static _Atomic(entry *) buckets[1 << BUCKET_BITS];

// One compile at a time for each bucket, so that threads with the same program compile it once.
static pthread_mutex_t locks[1 << BUCKET_BITS];
static void make_locks(void) {
  for (int k = 0; k < 1 << BUCKET_BITS; k++) pthread_mutex_init(&locks[k], NULL);
}

static size_t bucket_of(const signature *sought) { return sought->hash >> (64 - BUCKET_BITS); }

static entry *find_entry(const gpu *device, const signature *sought) {
  entry *found = buckets[bucket_of(sought)];
  while (found && !(found->device == device && found->token_count == sought->length &&
                    memcmp(found->tokens, sought->tokens, (size_t)sought->length * sizeof *sought->tokens) == 0))
    found = found->next;
  return found;
}

// Finds a kernel, and lets it have all the shared memory there is.
static bool prepare_kernel(const gpu *device, cuda_module loaded, const char *name, cuda_function *kernel,
                           failure *why) {
  static const char action[] = "prepare a kernel";
  int static_bytes = 0;
  return driver_check(driver.cuModuleGetFunction(kernel, loaded, name), action, why) &&
         driver_check(driver.cuFuncGetAttribute(&static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, *kernel), action,
                      why) &&
         driver_check(driver.cuFuncSetAttribute(*kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                device->max_shared_bytes - static_bytes),
                      action, why);
}

// The driver grows each thread's stack to a kernel's own frame and no further, which leaves a user's recursion nothing.
static bool leave_room_for_recursion(const module *facts, cuda_function kernel, bool is_captured, failure *why) {
  enum { SMALL_FRAME_BYTES = 128, RECURSION_BYTES = 1024 }; // the default stack is enough above a small frame
  enum { GUARDED_RECURSION_BYTES = 8 * RECURSION_BYTES };   // guards make each frame several times larger
  static const char action[] = "make room on the stacks";
  const bool has_guarded_recursion = facts->is_guarded && facts->may_recurse;
  int frame_bytes = 0;
  if (!driver_check(driver.cuFuncGetAttribute(&frame_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, kernel), action, why))
    return false;
  if (frame_bytes <= SMALL_FRAME_BYTES && !has_guarded_recursion) return true;
  const size_t needed = (size_t)frame_bytes + (has_guarded_recursion ? GUARDED_RECURSION_BYTES : RECURSION_BYTES);
  size_t limit = 0;
  if (!driver_check(driver.cuCtxGetLimit(&limit, CU_LIMIT_STACK_SIZE), action, why)) return false;
  if (limit >= needed) return true;
  if (is_captured)
    return fail(why, IMPEL_ERROR_ARGUMENT,
                "This call cannot be captured in a graph yet: its functions need larger stacks, for which the device "
                "must be idle. Make it once before the capture.");
  return driver_check(driver.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, needed), action, why);
}

// An entry of the cache can be whole and still no use to this driver.
static bool load_code(const gpu *device, const char *recipe, const module *facts, cache_use use, cuda_module *loaded,
                      failure *why) {
  const image code = compile_module(recipe, facts, device->compute_capability, use, why);
  if (!code.bytes) return false;
  const cuda_result result = driver.cuModuleLoadData(loaded, code.bytes);
  free(code.bytes);
  if ((result == CUDA_ERROR_INVALID_IMAGE || result == CUDA_ERROR_NO_BINARY_FOR_GPU) && use == TRUST_CACHE)
    return load_code(device, recipe, facts, RENEW_CACHE, loaded, why);
  return driver_check(result, "load a kernel", why);
}

static bool load_module(const gpu *device, program *kernels, module *made, failure *why) {
  cuda_module loaded = NULL;
  text recipe = {0};
  const bool has_code =
      bindings_spell(kernels, &recipe, made, why) && load_code(device, recipe.data, made, TRUST_CACHE, &loaded, why);
  text_free(&recipe);
  if (!has_code) return false;
  bool ok = true;
  for (int k = 0; ok && k < MAX_KERNELS && kernels->file->kernels[k]; k++) {
    char name[KERNEL_NAME_BYTES];
    name_kernel(made, k, name);
    ok = prepare_kernel(device, loaded, name, &made->kernels[k], why) &&
         (made->function_count == 0 || leave_room_for_recursion(made, made->kernels[k], kernels->is_captured, why));
  }
  if (!ok) driver.cuModuleUnload(loaded);
  return ok;
}

static entry *add_entry(const gpu *device, program *kernels, const signature *key, failure *why) {
  const size_t token_bytes = (size_t)key->length * sizeof *key->tokens;
  entry *added = malloc(sizeof *added + token_bytes);
  if (!added) fail(why, IMPEL_ERROR_MEMORY, "The host is out of memory for the record of a kernel.");
  if (!added || !load_module(device, kernels, &added->module, why)) {
    free(added);
    return NULL;
  }
  added->device = device;
  atomic_init(&added->context_id, device->context_id);
  added->token_count = key->length;
  memcpy(added->tokens, key->tokens, token_bytes);
  added->next = buckets[bucket_of(key)];
  buckets[bucket_of(key)] = added;
  return added;
}

static const module *find_loaded(const gpu *device, const signature *key) {
  const entry *found = find_entry(device, key);
  return found && found->context_id == device->context_id ? &found->module : NULL;
}

const module *module_for(const gpu *device, program *kernels, failure *why) {
  signature key;
  if (!bindings_read(kernels, &key, why)) return NULL;
  const module *loaded = find_loaded(device, &key);
  if (loaded) return loaded;

  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_locks);
  pthread_mutex_lock(&locks[bucket_of(&key)]);
  entry *found = find_entry(device, &key);
  if (!found) {
    found = add_entry(device, kernels, &key, why);
  } else if (found->context_id != device->context_id) { // a reset unloaded it
    if (load_module(device, kernels, &found->module, why))
      found->context_id = device->context_id;
    else
      found = NULL;
  }
  pthread_mutex_unlock(&locks[bucket_of(&key)]);
  return found ? &found->module : NULL;
}

typedef struct loader {
  const gpu *device;
  program *kernels;
  pthread_t thread;
  failure why;
} loader;

static void *run_loader(void *argument) {
  loader *self = argument;
  if (!gpu_enter(self->device->index, &self->why)) return NULL;
  module_for(self->device, self->kernels, &self->why);
  gpu_leave();
  return NULL;
}

static bool start_loader(loader *started, const gpu *device, program *kernels) {
  *started = (loader){.device = device, .kernels = kernels, .why.status = IMPEL_OK};
  return pthread_create(&started->thread, NULL, run_loader, started) == 0;
}

bool modules_load_together(const gpu *device, program *const *programs, int count, failure *why) {
  loader loaders[MAX_LOADED_TOGETHER - 1];
  int running = 0;
  bool ok = true;
  for (int k = 1; ok && k < count; k++) {
    signature key;
    ok = bindings_read(programs[k], &key, why);
    if (ok && !find_loaded(device, &key)) running += start_loader(&loaders[running], device, programs[k]);
  }
  ok = ok && module_for(device, programs[0], why);
  for (const loader *ended = loaders; ended < loaders + running; ended++) {
    pthread_join(ended->thread, NULL);
    if (ended->why.status != IMPEL_OK) ok = fail(why, ended->why.status, "%s", ended->why.message);
  }
  return ok;
}

unsigned module_function_id(const module *loaded, unsigned subject) {
  failure ignored; // each was translated before
  ignored.status = IMPEL_OK;
  for (int k = 0; k < loaded->function_count; k++)
    if ((loaded->is_guarded ? translate_guarded : translate)(loaded->functions[k], &ignored)->subject == subject)
      return loaded->functions[k]->id;
  return 0;
}
