#include "gpu/jit/modules.h"

#include "core/process/threads.h"
#include "gpu/jit/bindings.h"
#include "gpu/jit/compile.h"
#include "gpu/jit/recipe.h"
#include "gpu/jit/supply.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKET_BITS = 10, MAX_LOADERS = 16 };

typedef struct entry {
  module module;
  const gpu *device;
  atomic_ullong context_id;
  struct entry *next;
  int token_count;
  uint64_t tokens[];
} entry;

// All that it takes to load a program, apart from the job that bound it.
struct load_order {
  const gpu *device;
  signature key;
  text recipe;
  module facts;
  size_t source_bytes;
  atomic_bool is_taken; // by a thread that loads it
  load_order *next;
};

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

static bool grow_stacks(size_t needed, failure *why) {
  static const char action[] = "make room on the stacks";
  size_t limit = 0;
  if (!driver_check(driver.cuCtxGetLimit(&limit, CU_LIMIT_STACK_SIZE), action, why)) return false;
  return limit >= needed || driver_check(driver.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, needed), action, why);
}

// The driver grows each thread's stack to a kernel's own frame and no further, which leaves a user's recursion nothing.
static bool leave_room_for_recursion(module *facts, cuda_function kernel, failure *why) {
  enum { SMALL_FRAME_BYTES = 128, RECURSION_BYTES = 1024 }; // the default stack is enough above a small frame
  enum { GUARDED_RECURSION_BYTES = 8 * RECURSION_BYTES };   // guards make each frame several times larger
  const bool has_guarded_recursion = facts->stack_slack > 0;
  int frame_bytes = 0;
  if (!driver_check(driver.cuFuncGetAttribute(&frame_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, kernel),
                    "prepare a kernel", why))
    return false;
  if ((size_t)frame_bytes > facts->frame_bytes) facts->frame_bytes = (size_t)frame_bytes;
  if (!facts->may_recurse || (frame_bytes <= SMALL_FRAME_BYTES && !has_guarded_recursion)) return true;
  const size_t needed =
      (size_t)frame_bytes + (has_guarded_recursion ? GUARDED_RECURSION_BYTES + facts->stack_slack : RECURSION_BYTES);
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // so that no thread lowers what another has raised
  pthread_mutex_lock(&lock);
  const bool ok = grow_stacks(needed, why);
  pthread_mutex_unlock(&lock);
  return ok;
}

static bool load_module(const load_order *order, module *made, failure *why) {
  const gpu *device = order->device;
  cuda_module loaded = supply_module(order->recipe.data, &order->facts, device->compute_capability, why);
  if (!loaded) return false;
  *made = order->facts;
  bool ok = true;
  for (int k = 0; ok && k < MAX_KERNELS && made->file->kernels[k]; k++) {
    char name[KERNEL_NAME_BYTES];
    name_kernel(made, k, name);
    ok = prepare_kernel(device, loaded, name, &made->kernels[k], why) &&
         (made->function_count == 0 || leave_room_for_recursion(made, made->kernels[k], why));
  }
  if (!ok) driver.cuModuleUnload(loaded);
  return ok;
}

static entry *add_entry(const load_order *order, failure *why) {
  const signature *key = &order->key;
  const size_t token_bytes = (size_t)key->length * sizeof *key->tokens;
  entry *added = malloc(sizeof *added + token_bytes);
  if (!added) fail(why, IMPEL_ERROR_MEMORY, "The host is out of memory for the record of a kernel.");
  if (!added || !load_module(order, &added->module, why)) {
    free(added);
    return NULL;
  }
  added->device = order->device;
  atomic_init(&added->context_id, order->device->context_id);
  added->token_count = key->length;
  memcpy(added->tokens, key->tokens, token_bytes);
  added->next = buckets[bucket_of(key)];
  buckets[bucket_of(key)] = added;
  return added;
}

static const module *fill_order(const load_order *order, failure *why) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_locks);
  pthread_mutex_lock(&locks[bucket_of(&order->key)]);
  entry *found = find_entry(order->device, &order->key);
  if (!found) {
    found = add_entry(order, why);
  } else if (found->context_id != order->device->context_id) { // a reset unloaded it
    if (load_module(order, &found->module, why))
      found->context_id = order->device->context_id;
    else
      found = NULL;
  }
  pthread_mutex_unlock(&locks[bucket_of(&order->key)]);
  return found ? &found->module : NULL;
}

static const module *find_loaded(const gpu *device, const signature *key) {
  const entry *found = find_entry(device, key);
  return found && found->context_id == device->context_id ? &found->module : NULL;
}

bool module_find(const gpu *device, program *kernels, failure *why) {
  signature key;
  if (!bindings_read(kernels, &key, why)) return false;
  kernels->module = find_loaded(device, &key);
  return true;
}

const module *module_for(const gpu *device, program *kernels, failure *why) {
  load_order order = {.device = device};
  if (!bindings_read(kernels, &order.key, why)) return NULL;
  const module *loaded = find_loaded(device, &order.key);
  if (!loaded && bindings_spell(kernels, &order.recipe, &order.facts, why)) loaded = fill_order(&order, why);
  text_free(&order.recipe);
  return loaded;
}

static void free_order(load_order *done) {
  if (done) text_free(&done->recipe);
  free(done);
}

void modules_order(load_order **list, const gpu *device, program *kernels) {
  failure ignored;
  ignored.status = IMPEL_OK;
  signature key;
  if (!bindings_read(kernels, &key, &ignored) || find_loaded(device, &key)) return;
  for (const load_order *each = *list; each; each = each->next)
    if (each->key.hash == key.hash) return;
  load_order *order = malloc(sizeof *order);
  if (order) *order = (load_order){.device = device, .key = key};
  if (!order || !bindings_spell(kernels, &order->recipe, &order->facts, &ignored)) {
    free_order(order);
    return;
  }
  // NVRTC parses one source at a time, so the longest go first. They take the longest to compile.
  text source = {0};
  recipe_expand(&source, order->recipe.data);
  order->source_bytes = source.length;
  text_free(&source);
  while (*list && (*list)->source_bytes >= order->source_bytes) list = &(*list)->next;
  order->next = *list;
  *list = order;
}

static void *fill_orders(void *list) {
  failure ignored;
  ignored.status = IMPEL_OK;
  for (load_order *each = list; each; each = each->next) {
    if (atomic_exchange(&each->is_taken, true) || !gpu_enter(each->device->index, &ignored)) continue;
    fill_order(each, &ignored);
    gpu_leave();
  }
  return NULL;
}

static void fill_orders_on(int threads, load_order *list) {
  log_line("loads programs side by side, on %d threads", threads);
  pthread_t helpers[MAX_LOADERS];
  int started = 0;
  const cpu_set_t cores = unbind_thread();
  while (started + 1 < threads && pthread_create(&helpers[started], NULL, fill_orders, list) == 0) started++;
  rebind_thread(&cores);
  if (started > 0) fill_orders(list);
  while (started > 0) pthread_join(helpers[--started], NULL);
}

// With one program or one core there is nothing to gain, and a program may turn out not to be needed.
void modules_load_ordered(load_order *list) {
  int wanted = 0;
  const int cores = list ? omp_get_num_procs() : 0;
  for (const load_order *each = list; each && wanted < cores && wanted < MAX_LOADERS; each = each->next) wanted++;
  if (wanted > 1) fill_orders_on(wanted, list);
  for (load_order *next; list; list = next) {
    next = list->next;
    free_order(list);
  }
}

const user_function *module_function(const module *loaded, unsigned subject, const translation **translated) {
  failure ignored; // each was translated before
  ignored.status = IMPEL_OK;
  for (int k = 0; k < loaded->function_count; k++) {
    *translated = (loaded->has_guards ? translate_guarded : translate)(loaded->functions[k], &ignored);
    if ((*translated)->subject == subject) return loaded->functions[k];
  }
  return NULL;
}
