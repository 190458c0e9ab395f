#include "core/allocators.h"
#include "core/limits.h"
#include "cpu/engines/engines.h"
#include "cpu/memory.h"
#include "cpu/order/order.h"
#include "cpu/team.h"

// A simulated device has a limit as a real one does.
static bool counts_against_limit(impel_place place, void *memory) {
  return place.kind == IMPEL_PLACE_DEVICE && !allocator_has_lent(memory);
}

static void *allocate(impel_place place, size_t bytes, failure *why) {
  void *memory = memory_get_for(place, bytes, why);
  if (!memory || !counts_against_limit(place, memory) || limit_claim(place.device, bytes)) return memory;
  memory_put(memory, bytes);
  limit_refuse(place.device, bytes, why);
  return NULL;
}

static void release(impel_place place, void *memory, size_t bytes) {
  if (counts_against_limit(place, memory)) limit_return(place.device, bytes);
  memory_put(memory, bytes);
}

static void describe(text *to) {
  text_add(to, "CPU threads: %d\n", team_limit(&(work){0}));
  simd_describe(to);
}

const backend cpu_backend = {
    .allocate = allocate,
    .release = release,
    .trim = memory_trim,
    .move_bytes = cpu_move_bytes,
    .copy = cpu_copy,
    .reduce = cpu_reduce,
    .find = cpu_find,
    .extreme = cpu_extreme,
    .scan = cpu_scan,
    .select = cpu_select,
    .reduce_runs = cpu_reduce_runs,
    .reduce_segments = cpu_reduce_segments,
    .sort = cpu_sort,
    .merge = cpu_merge,
    .search = cpu_search,
    .histogram = cpu_histogram,
    .describe = describe,
};
