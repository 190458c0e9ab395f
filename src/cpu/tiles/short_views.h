// On a few elements, planning a team and its buffers would cost more than the work. So the engines take short views
// directly: stored elements, and a few steps that compute from them and cannot fault.
#ifndef IMPEL_CPU_TILES_SHORT_VIEWS_H
#define IMPEL_CPU_TILES_SHORT_VIEWS_H

#include "cpu/runtime/slow_functions.h"
#include "cpu/tiles/functions.h"

enum { SHORT_LENGTH = 64, SHORT_BYTES = 1024 };

// Marks the way for all other views, whose large frame a short one should not pay for.
#define LONG_WAY GENERAL_CASE

typedef struct short_buffer {
  _Alignas(CACHE_LINE) char bytes[SHORT_BYTES];
} short_buffer;

static inline bool fits_short_buffer(const view *part, size_t count) {
  return !part->type || count * part->type->size <= SHORT_BYTES;
}

static inline bool is_quick_function(const function *applied, size_t count) {
  return !applied->can_fault && !is_worth_timing(applied, count);
}

// The commonest view that is not stored.
static inline bool is_map_of_arrays(const view *in) {
  if (in->kind != VIEW_MAP) return false;
  for (int k = 0; k < in->child_count; k++)
    if (!view_is_contiguous(in->children[k])) return false;
  return true;
}

bool has_few_quick_steps(const view *in);
void compute_in_steps(struct work *work, const view *in, void *to);

IMPEL_INLINE bool view_is_short(const view *in) {
  const size_t count = (size_t)in->length;
  if (count > SHORT_LENGTH || !fits_short_buffer(in, count)) return false;
  return view_is_contiguous(in) ||
         (is_map_of_arrays(in) ? is_quick_function(in->function, count) : has_few_quick_steps(in));
}

// The elements of a short view: where they are stored, else in `spare`.
IMPEL_INLINE const void *read_short_view(struct work *work, const view *in, void *spare) {
  if (view_is_contiguous(in)) return in->data;
  (is_map_of_arrays(in) ? apply_to_stored : compute_in_steps)(work, in, spare);
  return spare;
}

// Whether write_short_view takes it.
static inline bool is_short_output(const view *out) {
  return view_is_contiguous(out->kind == VIEW_CONVERT ? out->children[0] : out);
}

// Writes `count` elements, but none past the end of the output.
void write_short_view(const view *out, const void *elements, size_t count);

// For runs of short keys, sets heads[i] to whether one starts at i, and is true at their end too. Returns the keys.
const void *mark_short_runs(struct work *work, runs cut, unsigned char heads[SHORT_LENGTH + 1], short_buffer *spare);

#endif
