// Which vector instructions the engines use. IMPEL_SIMD=portable|avx2|avx512 forces a level that the processor has.
#ifndef IMPEL_CPU_RUNTIME_SIMD_H
#define IMPEL_CPU_RUNTIME_SIMD_H

#include "core/text.h"

#include <impel/detail/loops.h>

#include <stdatomic.h>

enum {
  CACHE_LINE = 64,
  TILE_BYTES = 8 << 10, // stays in the first-level cache beside what it is made from
};

// For a loop of up to 16 steps whose count is known once it is inlined, so that its arrays can be registers.
#ifdef __clang__
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

// IMPEL_SIMD_LEVELS until first asked for. Tests may set it to any level up to simd_best_level.
extern _Atomic impel_simd simd_chosen_level;

impel_simd simd_best_level(void);
impel_simd simd_choose_level(void);
void simd_describe(text *to);

// A loop that computes on cached elements asks for those that come later, so that memory stays busy meanwhile.
// The address need not be valid.
IMPEL_INLINE void prefetch_ahead(const void *elements, size_t distance) {
  __builtin_prefetch((const void *)((uintptr_t)elements + distance), 0, 2);
}

// Code for a level is marked IMPEL_TARGET_avx2 or IMPEL_TARGET_avx512, and exists only on x86-64.
static inline impel_simd simd_level(void) {
  const impel_simd chosen = atomic_load_explicit(&simd_chosen_level, memory_order_relaxed);
  return chosen != IMPEL_SIMD_LEVELS ? chosen : simd_choose_level();
}

#endif
