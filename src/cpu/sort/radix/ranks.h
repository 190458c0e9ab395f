// Built-in keys as unsigned integers. Each number in a key is a part, and a part's rank is an integer that sorts as the
// number does. Sorts look at a 32-bit window of the ranks at a time.
#ifndef IMPEL_CPU_SORT_RADIX_RANKS_H
#define IMPEL_CPU_SORT_RADIX_RANKS_H

#include "engine.h"

typedef enum part_form {
  FORM_8_BITS,
  FORM_16_BITS,
  FORM_HALF,
  FORM_32_BITS,
  FORM_FLOAT,
  FORM_64_BITS,
  FORM_DOUBLE
} part_form;

typedef struct key_part {
  uint64_t flip; // the bits to invert for the sign and the direction; above a half's, those of its infinity
  part_form form;
  uint16_t offset, key_size;
  const view *table; // if not null, a key is the int64_t position of the element that holds the number
} key_part;

enum { MOST_PARTS = 64 };

// The leading numbers of a key. It ends early in a key with more than MOST_PARTS, and at a number that has no rank.
typedef struct key_layout {
  int count;
  bool is_whole;
  key_part parts[MOST_PARTS];
} key_layout;

typedef struct rank_bounds {
  uint64_t low, high;
  bool is_lossy; // a rank may not give its key back: that is -0.0, a NaN or a half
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
  return (rank_window){low, high, (int)larger(0, bit_width(high - low) - bits)};
}

static inline uint32_t last_window(rank_window window) {
  return (uint32_t)((window.high - window.low) >> window.shift);
}

// What was seen between neighbours.
enum { SEEN_RISE = 1, SEEN_FALL = 2, SEEN_TIE = 4 };

static inline bool is_mixed(unsigned seen) { return (seen & SEEN_RISE) && (seen & SEEN_FALL); }

// The layout for a built-in order. `table` is null, or as in a sort_job.
void key_layout_of(key_layout *layout, const function *less, const view *table);

size_t part_size(const key_part *part);
bool is_whole_key(const key_part *part);
uint64_t rank_of(const key_part *part, const char *key);

// Compares the parts of two elements, as qsort's function does.
int compare_parts(const key_layout *layout, const char *a, const char *b);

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
