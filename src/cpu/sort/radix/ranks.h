// Built-in keys as unsigned integers. A key has one part for each number in it, and a part's rank rises with its place
// in the order. Sorts look at a 32-bit window of the ranks at a time.
#ifndef IMPEL_CPU_SORT_RADIX_RANKS_H
#define IMPEL_CPU_SORT_RADIX_RANKS_H

#include "cpu/sort/integers.h"
#include "engine.h"

typedef enum part_form { FORM_8_BITS, FORM_16_BITS, FORM_32_BITS, FORM_FLOAT, FORM_64_BITS, FORM_DOUBLE } part_form;

typedef struct key_part {
  uint64_t flip; // the bits to invert for the sign and the direction
  part_form form;
  uint16_t offset, key_size;
} key_part;

typedef struct key_layout {
  int count;
  key_part parts[MAX_SORTED_BYTES];
} key_layout;

typedef struct rank_bounds {
  uint64_t low, high;
  bool is_lossy; // a key is -0.0 or a NaN, which its rank does not give back
} rank_bounds;

static inline rank_bounds join_bounds(rank_bounds a, rank_bounds b) {
  return (rank_bounds){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high, a.is_lossy || b.is_lossy};
}

// A rank is clamped to low..high. Its window is then (rank - low) >> shift, which must fit in 32 bits.
typedef struct rank_window {
  uint64_t low, high;
  int shift;
} rank_window;

// The top `bits` of the ranks between two bounds.
static inline rank_window window_between(uint64_t low, uint64_t high, int bits) {
  return (rank_window){low, high, (int)most(0, bit_width(high - low) - bits)};
}

static inline uint32_t last_window(rank_window window) {
  return (uint32_t)((window.high - window.low) >> window.shift);
}

// What was seen between neighbours.
enum { SEEN_RISE = 1, SEEN_FALL = 2, SEEN_TIE = 4 };

static inline bool is_mixed(unsigned seen) { return (seen & SEEN_RISE) && (seen & SEEN_FALL); }

// False if the type has no ranks: it is too large, or holds a long double.
bool key_layout_of(key_layout *layout, const impel_type *type, bool descending);

size_t part_size(const key_part *part);
uint64_t rank_of(const key_part *part, const char *key);

bool key_is_before(const key_layout *layout, const char *a, const char *b);

rank_bounds ranks_bound(const key_part *part, const char *keys, size_t count);
void ranks_to_windows(const key_part *part, const char *keys, size_t count, rank_window window, uint32_t *windows);

// Writes the keys whose ranks are low + windows[i]. The part is the whole key.
void ranks_to_keys(const key_part *part, char *keys, size_t count, uint64_t low, const uint32_t *windows);

enum { FEW_KEYS = 16 };

// Writes the positions of at most FEW_KEYS in the stable order of their ranks.
void ranks_order_few(const key_part *part, const char *keys, size_t count, uint32_t *origins);

// Compares each of `count` keys with the one after it.
unsigned ranks_survey(const key_part *part, const char *keys, size_t count);

#endif
