// Work that was put on streams. Some of it is done at once, and some only when the program waits for it, so a program
// that fails to wait, or to order two streams, goes wrong. Callers hold the driver's lock.
#ifndef IMPEL_EMULATOR_QUEUE_H
#define IMPEL_EMULATOR_QUEUE_H

#include "driver/entry.h"
#include "machine/grid.h"

typedef struct step_list {
  struct step *first, *last;
} step_list;

// A stream.
typedef struct queue {
  cuda_context context;
  bool blocks; // it and the legacy stream wait for each other
  step_list pending;
  uint64_t added, done;
  uint64_t launched, awaited; // the steps up to its latest kernel, and those that the host has waited for
  cuda_graph capture;         // which gets its steps for now, or null
  struct queue *older;
} queue;

queue *queue_make(bool blocks);

// The queue behind a handle or a default stream. Null if it belongs to another context.
queue *queue_of(cuda_stream stream);

// It keeps a copy of the arguments.
void queue_launch(queue *line, const launch *job);

// With a null `from` it fills with `value`.
void queue_copy(queue *line, void *to, const void *from, unsigned char value, size_t bytes);

// Makes the later steps of `line` wait for the first `count` of `other`.
void queue_follow(queue *line, queue *other, uint64_t count);

void queue_follow_legacy(queue *line);

void queue_replay(queue *line, const step_list *recorded);
void steps_free(step_list *list);

// Does the first `count` steps. A kernel that fails sets the sticky error, and the rest is dropped.
void queue_run(queue *line, uint64_t count);

// The same, as a wait of the host.
void queue_await(queue *line, uint64_t count);

// Does the work of all streams.
void queue_finish(void);

#endif
