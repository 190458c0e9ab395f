// Single numbers that pass between a call and its caller: results, counts, positions and truths. They may be on any
// place, and on a queue they may pass from one call to the next with no wait.
#ifndef IMPEL_CALL_SCALARS_H
#define IMPEL_CALL_SCALARS_H

#include "call/call.h"

// Refuses a pointer that the host cannot write through.
void check_host_pointer(call *c, const void *pointer, int argument);

// Makes `pointer`, for a count, position or truth, one that the host can write through. call_end sends the answer on.
#define OPEN_ANSWER(c, pointer, argument) ((pointer) = open_answer(c, pointer, sizeof *(pointer), argument))
void *open_answer(call *c, void *pointer, size_t bytes, int argument);
void send_answers(call *c);

// These say that the next engine's result is all there is to an answer or a result. On a queue the engine then puts it
// there itself, and what the algorithm gets and gives in its place counts for nothing. `most` is the largest count.
void aim_at_answer(call *c, const size_t *answer, int64_t most);
static inline void leave_answer_to_engine(call *c, const size_t *answer, int64_t most) {
  if (c->work.deferral) aim_at_answer(c, answer, most);
}

void aim_at_result(call *c, const view *result, const impel_type *type);
static inline void leave_result_to_engine(call *c, const view *result, const impel_type *type) {
  if (c->work.deferral) aim_at_result(c, result, type);
}

void deliver_result(call *c, const view *result, const void *value, const impel_type *type);

// Has the queue check an output's room against the count that was left to an engine, and says whether it was.
bool check_room_later(call *c, const view *room);

// The length to open an impel_take with. If that is only the most it can be, the call has a limit.
int64_t open_taken_length(call *c, const impel_range *taken, int argument);

#endif
