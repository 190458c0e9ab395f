#include "driver/queue.h"

#include "driver/devices.h"
#include "driver/graphs.h"
#include "driver/handles.h"
#include "machine/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PARAMETERS = 32, MOST_DEVICES = 16, ONE_DELAY_IN = 4 };

// A kernel if it has code, else a wait for another queue, else a copy.
typedef struct step {
  launch job;
  void *arguments[MOST_PARAMETERS];
  queue *awaited;
  uint64_t awaited_count;
  void *to;
  const void *from;
  unsigned char value;
  size_t bytes;
  struct step *next;
} step;

static queue *newest, *legacy_queues[MOST_DEVICES];
static atomic_bool puts_off_all;

void emulator_put_off_work(bool all) { puts_off_all = all; }

queue *queue_make(bool blocks) {
  queue *made = resize_array(NULL, 1, sizeof *made);
  *made = (queue){.context = current_context(), .blocks = blocks, .older = newest};
  return newest = made;
}

queue *queue_of(cuda_stream stream) {
  static _Thread_local queue *own_queues[MOST_DEVICES];
  if ((uintptr_t)stream > PER_THREAD_STREAM)
    return handle_is_of_current_context(stream, HANDLE_STREAM) ? handle_subject(stream, HANDLE_STREAM) : NULL;
  queue **found = &((uintptr_t)stream == PER_THREAD_STREAM ? own_queues : legacy_queues)[current_context()->device];
  if (!*found) *found = queue_make(true);
  return *found;
}

static void run_copy(const step *copy) {
  allocation *to = memory_find(copy->to), *from = memory_find(copy->from);
  if (to) memory_open(to);
  if (from) memory_open(from);
  if (copy->from)
    memcpy(copy->to, copy->from, copy->bytes);
  else
    memset(copy->to, copy->value, copy->bytes);
  memory_close_all();
}

static void run_step(const step *next) {
  static const cuda_result results[] = {[OUTCOME_DONE] = CUDA_SUCCESS,
                                        [OUTCOME_ILLEGAL_ADDRESS] = CUDA_ERROR_ILLEGAL_ADDRESS,
                                        [OUTCOME_MISALIGNED_ADDRESS] = CUDA_ERROR_MISALIGNED_ADDRESS,
                                        [OUTCOME_FAILED] = RESULT_LAUNCH_FAILED};
  if (next->job.code)
    sticky_error = results[grid_run(&next->job)];
  else if (next->awaited)
    queue_run(next->awaited, next->awaited_count);
  else
    run_copy(next);
}

static void drop_first(step_list *list) {
  step *dropped = list->first;
  list->first = dropped->next;
  for (int i = 0; i < MOST_PARAMETERS; i++) free(dropped->arguments[i]);
  free(dropped);
}

void steps_free(step_list *list) {
  while (list->first) drop_first(list);
}

void queue_run(queue *line, uint64_t count) {
  for (; line->done < count; line->done++) {
    if (sticky_error == CUDA_SUCCESS) run_step(line->pending.first);
    drop_first(&line->pending);
  }
}

void queue_await(queue *line, uint64_t count) {
  queue_run(line, count);
  if (count > line->awaited) line->awaited = count;
  for (const queue *each = newest; each; each = each->older)
    if (each->awaited < each->launched) return;
  memory_withhold_managed(false);
}

void queue_finish(void) {
  for (queue *each = newest; each; each = each->older) queue_await(each, each->added);
}

static void append(step_list *list, const step *model) {
  step *fresh = resize_array(NULL, 1, sizeof *fresh);
  *fresh = *model;
  fresh->job.arguments = fresh->arguments;
  fresh->next = NULL;
  for (int i = 0; model->job.code && model->job.code->parameter_bytes[i] > 0; i++) {
    if (i == MOST_PARAMETERS) give_up("%s has more than %d parameters.", model->job.code->name, MOST_PARAMETERS);
    const size_t bytes = model->job.code->parameter_bytes[i];
    fresh->arguments[i] = memcpy(resize_array(NULL, bytes, 1), model->job.arguments[i], bytes);
  }
  *(list->first ? &list->last->next : &list->first) = fresh;
  list->last = fresh;
}

void queue_follow(queue *line, queue *other, uint64_t count) {
  if (other == line || other->done >= count) return;
  append(&line->pending, &(step){.awaited = other, .awaited_count = count});
  line->added++;
}

void queue_follow_legacy(queue *line) {
  queue *legacy = legacy_queues[line->context->device];
  if (legacy && line->blocks && !line->capture) queue_follow(line, legacy, legacy->added);
}

static void add_step(queue *line, const step *model) {
  if (line->capture) {
    append(graph_steps(line->capture), model);
    return;
  }
  const queue *legacy = legacy_queues[line->context->device];
  queue_follow_legacy(line);
  for (queue *each = newest; each && line == legacy; each = each->older)
    if (each->blocks && each->context == line->context) queue_follow(line, each, each->added);
  append(&line->pending, model);
  line->added++;
  if (model->job.code && devices.is_like_wsl) {
    line->launched = line->added;
    memory_withhold_managed(true);
  }
  if (!puts_off_all && random_below(ONE_DELAY_IN) != 0) queue_run(line, line->added);
}

void queue_launch(queue *line, const launch *job) { add_step(line, &(step){.job = *job}); }

void queue_copy(queue *line, void *to, const void *from, unsigned char value, size_t bytes) {
  add_step(line, &(step){.to = to, .from = from, .value = value, .bytes = bytes});
}

void queue_replay(queue *line, const step_list *recorded) {
  for (const step *each = recorded->first; each; each = each->next) add_step(line, each);
}
