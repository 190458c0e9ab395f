#include "streamed.h"

#include <stdlib.h>
#include <string.h>

enum { ROOM_SHARE = 4 }; // The device has room for this fraction of the input.

static size_t bytes_of(const trial_array *array) { return (size_t)array->view.length * element_size(array->type); }

static impel_status call(trial *stage, impel_range out, impel_range in) {
  const impel_place device = stage->where->place;
  switch (stage->what->kind) {
  case REDUCE: return impel_reduce(&stage->ours.sum, in, .on = device);
  case SCAN: return impel_inclusive_scan(out, in, .on = device);
  default: return impel_sort(out, .on = device);
  }
}

// The copy also touches every page, which is no part of the call's work.
static impel_range pageable_copy(const trial *stage, const trial_array *array, void *memory) {
  const impel_range copy =
      impel_wrap_typed(impel_type_for(stage->what->type), memory, (size_t)array->view.length, false);
  if (bytes_of(array) > 0) IMPEL_CHECK(impel_copy(copy, array->owner));
  return copy;
}

impel_status streamed_run(trial *stage, double *time_us) {
  const trial_array *in = &stage->in[0], *out = &stage->out[0];
  const size_t held = bytes_of(in) + 2 * bytes_of(out); // With the expected outputs.
  IMPEL_TRY(impel_set_memory_limit(stage->where->place, held + bytes_of(in) / ROOM_SHARE));
  void *in_memory = malloc(bytes_of(in)), *out_memory = malloc(bytes_of(out));
  const impel_range host_in = pageable_copy(stage, in, in_memory), host_out = pageable_copy(stage, out, out_memory);

  const double start = now_us();
  const impel_status status = call(stage, host_out, host_in);
  *time_us = now_us() - start;

  if (status == IMPEL_OK && bytes_of(out) > 0) stage->where->tools->copy(out->view.data, out_memory, bytes_of(out));
  free(in_memory);
  free(out_memory);
  IMPEL_TRY(impel_set_memory_limit(stage->where->place, SIZE_MAX));
  return status;
}

double link_floor_us(const trial *stage) {
  enum { COPIES = 3, BYTES = 256 << 20 };
  const impel_range pinned = impel_alloc(impel_pinned(), uint8_t, BYTES);
  const impel_range there = impel_alloc(stage->where->place, uint8_t, BYTES);
  IMPEL_CHECK(impel_validate(pinned));
  IMPEL_CHECK(impel_validate(there));
  double least_us = INFINITY;
  for (int run = 0; run < COPIES; run++) {
    const double start = now_us();
    stage->where->tools->copy(impel_address(there), impel_address(pinned), BYTES);
    least_us = fmin(least_us, now_us() - start);
  }
  impel_free(pinned, there);
  return least_us * (double)bytes_of(&stage->in[0]) / BYTES;
}
