// Scans by plus of 4-byte and 8-byte numbers, inside vector registers. These are the loops `scan` and `scan_runs`.
#ifndef IMPEL_CPU_TILES_BUILTIN_SUM_SCAN_H
#define IMPEL_CPU_TILES_BUILTIN_SUM_SCAN_H

#include <impel/detail/loops.h>

#define EACH_SCANNED_SUM(X) X(plus_u32, uint32_t) X(plus_u64, uint64_t) X(plus_float, float) X(plus_double, double)

#define DECLARE_SUM_SCANS(name, T)                                                                     \
  impel_loop name##_scan_portable, name##_scan_runs_portable, name##_scan_avx2, name##_scan_runs_avx2, \
      name##_scan_runs_avx512;
EACH_SCANNED_SUM(DECLARE_SUM_SCANS)

// Narrower numbers have only this one.
impel_loop plus_u8_scan_avx2, plus_u16_scan_avx2;

#endif
