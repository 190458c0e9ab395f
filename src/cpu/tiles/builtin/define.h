// Defines built-in functions the way that the public macros define a user's, so that they share the loops.
#ifndef IMPEL_CPU_TILES_BUILTIN_DEFINE_H
#define IMPEL_CPU_TILES_BUILTIN_DEFINE_H

#include "cpu/tiles/builtin/sum_scan.h"

#include <impel/detail/declare.h>
#include <impel/detail/loops.h>

// The function `name`, from `a` and `b` of type `T` to `result` as an `R`.
#define DEFINE_STEP(name, R, T, result)                                                                   \
  typedef char name##_impel_captures;                                                                     \
  typedef R name##_impel_result;                                                                          \
  enum { name##_impel_is_fast = false };                                                                  \
  typedef T name##_impel_element;                                                                         \
  IMPEL_ASSIGN_BY_FIELDS(name)                                                                            \
  IMPEL_INLINE void name##_impel_step(const void *captures, void *out, const void *const *in, size_t i) { \
    const T a = ((const T *)in[0])[i], b = ((const T *)in[1])[i];                                         \
    (void)captures;                                                                                       \
    ((R *)out)[i] = (R)(result);                                                                          \
  }

#define DEFINE_MAP(name, R, T, result) \
  DEFINE_STEP(name, R, T, result)      \
  IMPEL_PLAIN_LOOPS(name)

// `fold` names the loop that reduces: impel_FOLD_loop. `scans` is SERIAL, CHAINED to hide a long latency, SUM, or
// NARROW_SUM.
// clang-format off
#define DEFINE_OPERATOR(name, T, result, fold, scans) \
  DEFINE_STEP(name, T, T, result) \
  IMPEL_EVERY_LEVEL(name, map) \
  IMPEL_VECTOR_LOOP(name, fold) \
  IMPEL_ON_X86(IMPEL_PAIR_LOOP(name, fold, avx512)) \
  IMPEL_VECTOR_LOOP(name, prepend) \
  SCAN_LOOPS_##scans(name) \
  IMPEL_LOOP_TABLE(name, .map = IMPEL_LEVEL_TABLE(name, map), .reduce = IMPEL_LEVEL_TABLE(name, fold), \
                   IMPEL_VECTOR_ENTRY(name, prepend), SCAN_ENTRIES_##scans(name))
// clang-format on

#define SCAN_LOOPS_SERIAL(name) IMPEL_SCALAR_LOOP(name, scan) IMPEL_SCALAR_LOOP(name, scan_runs)
#define SCAN_ENTRIES_SERIAL(name) IMPEL_SCALAR_ENTRY(name, scan), IMPEL_SCALAR_ENTRY(name, scan_runs)

#define SCAN_LOOPS_CHAINED(name) SCAN_LOOPS_SERIAL(name) IMPEL_SCALAR_LOOP(name, scan_chains)
#define SCAN_ENTRIES_CHAINED(name) SCAN_ENTRIES_SERIAL(name), IMPEL_SCALAR_ENTRY(name, scan_chains)

#define SCAN_LOOPS_NARROW_SUM(name) IMPEL_SCALAR_LOOP(name, narrow_sums) IMPEL_SCALAR_LOOP(name, scan_runs)
#define SCAN_ENTRIES_NARROW_SUM(name) \
  .scan = {name##_impel_narrow_sums_portable, IMPEL_ON_X86(name##_scan_avx2)}, IMPEL_SCALAR_ENTRY(name, scan_runs)

#define SCAN_LOOPS_SUM(name)
#define SCAN_ENTRIES_SUM(name)                                    \
  .scan = {name##_scan_portable, IMPEL_ON_X86(name##_scan_avx2)}, \
  .scan_runs = {name##_scan_runs_portable, IMPEL_ON_X86(name##_scan_runs_avx2, name##_scan_runs_avx512)}

#endif
