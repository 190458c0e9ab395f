// Small arithmetic on counts.
#ifndef IMPEL_CPU_SORT_INTEGERS_H
#define IMPEL_CPU_SORT_INTEGERS_H

#include <stdint.h>

static inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t clamp(int64_t value, int64_t low, int64_t high) { return least(most(value, low), high); }

// The bits that it takes to write `value`.
static inline int bit_width(uint64_t value) { return value ? 64 - __builtin_clzll(value) : 0; }

static inline int64_t power_of_two_from(int64_t count) { return (int64_t)1 << bit_width((uint64_t)count - 1); }

static inline int64_t power_of_two_in(int64_t count) { return (int64_t)1 << bit_width((uint64_t)count / 2); }

#endif
