// Stream capture. A graph is a plain list of the steps of all streams that joined it.
#ifndef IMPEL_EMULATOR_GRAPHS_H
#define IMPEL_EMULATOR_GRAPHS_H

#include "driver/queue.h"

step_list *graph_steps(cuda_graph graph);

// Makes a stream a part of a capture. False if that has ended, or the stream is in another.
bool capture_join(uint64_t id, queue *line);
uint64_t capture_id(const queue *line);

// Whether a capture forbids waiting or allocating now, in which case it is spoiled. `line` is what is waited for, or
// null.
bool spoils_capture(const queue *line);

#endif
