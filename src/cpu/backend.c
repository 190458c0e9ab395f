#include "cpu/engines/engines.h"
#include "cpu/runtime/memory.h"
#include "cpu/runtime/team.h"
#include "cpu/sort/order.h"

static void release(impel_place place, void *memory, size_t bytes) {
  (void)place;
  memory_put(memory, bytes);
}

static void describe(text *to) {
  text_add(to, "CPU threads: %d\n", team_limit(&(work){0}));
  simd_describe(to);
}

const backend cpu_backend = {
    .allocate = memory_get_for,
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
