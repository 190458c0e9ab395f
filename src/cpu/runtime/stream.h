// Writes past the caches. An output too large to stay in them is then not read from memory first, which saves a third
// of a copy's traffic.
#ifndef IMPEL_CPU_RUNTIME_STREAM_H
#define IMPEL_CPU_RUNTIME_STREAM_H

#include "range/view.h"

enum { STREAMED_BYTES = 32 << 20 };

static inline bool view_is_streamed(const view *out) {
#ifdef __x86_64__
  return view_is_contiguous(out) && out->length * out->step >= STREAMED_BYTES;
#else
  (void)out;
  return false; // other processors notice by themselves when whole lines are written
#endif
}

// As memmove, but other threads may see the bytes only after finish_streaming.
void stream_bytes(void *to, const void *from, size_t bytes);
void finish_streaming(void);

#endif
