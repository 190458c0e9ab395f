#include "cpu/runtime/stream.h"

#include "cpu/runtime/simd.h"

#include <string.h>

#ifdef __x86_64__
#include <emmintrin.h>

enum { FEWEST_BYTES = 16 * CACHE_LINE };

void stream_bytes(void *to, const void *from, size_t bytes) {
  if (bytes < FEWEST_BYTES || (uintptr_t)to - (uintptr_t)from + bytes < 2 * bytes) {
    memmove(to, from, bytes);
    return;
  }
  const size_t front = -(uintptr_t)to % CACHE_LINE, end = bytes - (bytes - front) % CACHE_LINE;
  memcpy(to, from, front);
  for (size_t line = front; line < end; line += CACHE_LINE) {
    const __m128i *source = (const void *)((const char *)from + line);
    __m128i *target = (void *)((char *)to + line);
#pragma GCC unroll 4
    for (size_t part = 0; part < CACHE_LINE / sizeof *target; part++)
      _mm_stream_si128(target + part, _mm_loadu_si128(source + part));
  }
  memcpy((char *)to + end, (const char *)from + end, bytes - end);
}

void finish_streaming(void) { _mm_sfence(); }
#else
void stream_bytes(void *to, const void *from, size_t bytes) { memmove(to, from, bytes); }
void finish_streaming(void) {}
#endif
