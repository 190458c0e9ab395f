// A step is one engine's job, kept to be run later. What the job points to must last as long.
#ifndef IMPEL_EXEC_QUEUED_STEP_H
#define IMPEL_EXEC_QUEUED_STEP_H

#include "deferral.h"

// The blocks do not overlap, and the queue's place reaches both, or is a simulated device.
typedef struct move_job {
  void *to;
  const void *from;
  size_t bytes;
} move_job;

#define ENGINE_KIND(engine) STEP_##engine,
typedef enum step_kind { EACH_ENGINE(ENGINE_KIND) STEP_move } step_kind;

#define ENGINE_JOB(engine) engine##_job engine;
typedef struct queued_step {
  step_kind kind;
  union {
    EACH_ENGINE(ENGINE_JOB)
    move_job move;
  };
  const uint64_t *limit; // as in a deferral
  struct queued_step *next;
} queued_step;

// Whether the engine answers the host.
bool step_has_result(const queued_step *planned);
void step_aim(queued_step *planned, void *result);

// Whether a GPU can take the step without the host's help.
bool step_suits_a_stream(const queued_step *planned);

bool step_run(const backend *engines, work *task, const queued_step *planned);

// Runs a step that may have a limit on only its first `count` elements. Meanwhile nobody else may read its views.
bool step_run_limited(const backend *engines, work *task, const queued_step *planned, uint64_t count);

#endif
