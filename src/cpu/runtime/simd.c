#include "cpu/runtime/simd.h"

#include <stdlib.h>
#include <string.h>

static const char *const level_names[IMPEL_SIMD_LEVELS] = {"portable", "avx2", "avx512"};

_Atomic impel_simd simd_chosen_level = IMPEL_SIMD_LEVELS;

impel_simd simd_best_level(void) {
#ifdef __x86_64__
  __builtin_cpu_init(); // a user's constructor may call before the compiler's own has run
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
        __builtin_cpu_supports("popcnt") && __builtin_cpu_supports("fma")))
    return IMPEL_SIMD_PORTABLE;
  if (!(__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq")))
    return IMPEL_SIMD_AVX2;
  return IMPEL_SIMD_AVX512;
#else
  return IMPEL_SIMD_PORTABLE;
#endif
}

// The level that a word names, else IMPEL_SIMD_LEVELS.
static impel_simd level_named(const char *name) {
  for (impel_simd level = IMPEL_SIMD_PORTABLE; name && level < IMPEL_SIMD_LEVELS; level++)
    if (strcmp(name, level_names[level]) == 0) return level;
  return IMPEL_SIMD_LEVELS;
}

impel_simd simd_choose_level(void) {
  const impel_simd best = simd_best_level(), wanted = level_named(getenv("IMPEL_SIMD"));
  const impel_simd chosen = wanted < best ? wanted : best;
  atomic_store_explicit(&simd_chosen_level, chosen, memory_order_relaxed);
  return chosen;
}

void simd_describe(text *to) {
  const char *asked = getenv("IMPEL_SIMD");
  text_add(to, "SIMD level: %s", level_names[simd_level()]);
  if (asked && *asked) {
    if (level_named(asked) == IMPEL_SIMD_LEVELS)
      text_add(to, " (IMPEL_SIMD=%s is ignored; use portable, avx2 or avx512)", asked);
    else if (level_named(asked) > simd_best_level())
      text_add(to, " (IMPEL_SIMD=%s is ignored, since this processor lacks it)", asked);
    else
      text_add(to, " (set by IMPEL_SIMD; the best here is %s)", level_names[simd_best_level()]);
  }
  text_add(to, "\n");
}
