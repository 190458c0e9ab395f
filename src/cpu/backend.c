#include "cpu/engines/engines.h"
#include "cpu/runtime/memory.h"
#include "cpu/runtime/team.h"

static void release(impel_place place, void *memory, size_t bytes) {
  (void)place;
  memory_put(memory, bytes);
}

static void describe(text *to) {
  text_add(to, "CPU threads: %d\n", team_limit(&(struct work){0}));
  simd_describe(to);
}

#define LIST_ENGINE(engine) .engine = cpu_##engine,
const backend cpu_backend = {.allocate = memory_get_for,
                             .allocate_array = memory_get_array,
                             .release = release,
                             .trim = memory_trim,
                             .move_bytes = cpu_move_bytes,
                             .describe = describe,
                             .axis_chunk = cpu_axis_chunk,
                             .lend_loop = cpu_lend_loop,
                             .reclaim_loop = cpu_reclaim_loop,
                             EACH_ENGINE(LIST_ENGINE)};
