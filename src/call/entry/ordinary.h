// The fast path of short calls. A call is ordinary for as long as it has only host memory, and nothing to move, wait
// for, log or check fully. call_start then only compares the bounds of its arguments. Whatever gives a call more to do
// clears `is_ordinary`.
//
// Each test here is false at the least doubt. The general case of its step then decides, and words any refusal.
#ifndef IMPEL_CALL_ENTRY_ORDINARY_H
#define IMPEL_CALL_ENTRY_ORDINARY_H

#include "call/views.h"
#include "core/process/checking.h"
#include "core/process/profiler.h"
#include "exec/queued/busy.h"
#include "memory/slots.h"
#include "range/range.h"

// A program built against an older release passes a shorter struct.
#define HOLDS(options, member) ((options)->size >= offsetof(impel_options, member) + sizeof((options)->member))

// A setting that is still unread makes for no ordinary call, and the next one finds it read.
static inline bool process_is_ordinary(void) {
  return atomic_load_explicit(&known_check_setting, memory_order_relaxed) >= CHECKS_DEFAULT &&
         __atomic_load_n(&known_log_setting, __ATOMIC_RELAXED) == LOG_IS_OFF && !profiler_listens && !queues_are_busy();
}

static inline bool options_are_ordinary(const impel_options *options) {
  return HOLDS(options, check) && options->size <= sizeof *options && options->on.kind == IMPEL_PLACE_NONE &&
         !options->queue && options->threads >= 0 && options->check == IMPEL_CHECK_DEFAULT;
}

// Whether a stored node is on the host, with nothing about its array to refuse or to note.
static inline bool is_plain(const node *leaf) {
  return leaf->place_kind == IMPEL_PLACE_HOST && (!leaf->stored.owner || allocation_is_plain(leaf->stored.owner));
}

// The element type of a range that is one plain, contiguous array and allows this access, or else null.
// Most ranges are such, and then nothing can be refused.
static inline const impel_type *type_of_plain_array(const impel_range *range, access mode) {
  if (!range || range->node_count != 1 || range->status != IMPEL_OK || expression_in(range)->axis_count > 0)
    return NULL;
  const node *only = expression_in(range)->nodes;
  if (only->kind != VIEW_STORED || ((mode & READS) && only->type == IMPEL_KIND_BOOL) ||
      ((mode & WRITES) && only->is_read_only) || !is_plain(only))
    return NULL;
  const impel_type *type = type_at(only->type);
  return only->stored.step == (int64_t)type->size ? type : NULL;
}

#endif
