// Small arithmetic on lengths and sizes.
#ifndef IMPEL_SRC_CORE_INTEGERS_H
#define IMPEL_SRC_CORE_INTEGERS_H

#include <stddef.h>
#include <stdint.h>

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t clamp(int64_t value, int64_t low, int64_t high) { return smaller(larger(value, low), high); }
static inline int64_t divide_up(int64_t a, int64_t b) { return a / b + (a % b != 0); }
static inline size_t round_up(size_t number, size_t step) { return (number + step - 1) / step * step; }

// The bits that it takes to write `value`.
static inline int bit_width(uint64_t value) { return value ? 64 - __builtin_clzll(value) : 0; }

static inline int64_t power_of_two_from(int64_t count) { return (int64_t)1 << bit_width((uint64_t)count - 1); }
static inline int64_t power_of_two_in(int64_t count) { return (int64_t)1 << bit_width((uint64_t)count / 2); }

#endif
