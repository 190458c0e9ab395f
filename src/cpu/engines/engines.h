// The CPU's engines. Each has a file here. engine.h has their contracts.
#ifndef IMPEL_CPU_ENGINES_ENGINES_H
#define IMPEL_CPU_ENGINES_ENGINES_H

#include "engine.h"

#define DECLARE_CPU_ENGINE(engine) bool cpu_##engine(struct work *work, const engine##_job *job);
EACH_ENGINE(DECLARE_CPU_ENGINE)

struct impel_for_team *cpu_lend_loop(struct work *work, const loop_job *job, int32_t *threads);
void cpu_reclaim_loop(struct work *work, struct impel_for_team *crew);

int64_t cpu_axis_chunk(const axis_cut *cut, size_t size);

bool cpu_move_bytes(struct work *work, void *to, impel_place to_place, const void *from, impel_place from_place,
                    size_t bytes);

#endif
