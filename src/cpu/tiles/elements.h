// Moves elements of any size about. Sources and targets do not overlap unless a function says so.
#ifndef IMPEL_CPU_TILES_ELEMENTS_H
#define IMPEL_CPU_TILES_ELEMENTS_H

#include "core/types.h"

#include <string.h>

static inline void *element_at(const void *elements, int64_t index, size_t size) {
  return (char *)elements + index * (int64_t)size;
}

// Steps are in bytes, and may be 0 or negative. An element may be copied onto itself.
void copy_strided(void *to, int64_t to_step, const void *from, int64_t from_step, size_t size, size_t count);

// Writes first[0], second[0], first[1] and so on, for `count` pairs of words.
void interleave_words(void *to, const void *first, const void *second, size_t size, size_t count);

// to[i] = the element at from + positions[i] * from_step
void gather(void *to, const void *from, int64_t from_step, const int64_t *positions, size_t size, size_t count);

// The element at to + positions[i] * to_step = the one at from + i * from_step
void scatter(void *to, int64_t to_step, const int64_t *positions, const void *from, int64_t from_step, size_t size,
             size_t count);

// The first position whose element has the bytes of `wanted`, else `count`. The size is 1, 2, 4 or 8.
size_t find_element(const void *elements, const void *wanted, size_t size, size_t count);

// The first position whose index is negative or not below `limit`, else `count`.
size_t find_bad_index(const int64_t *indices, int64_t limit, size_t count);

// to[i] = first + i * step, wrapping
void write_sequence(int64_t *to, int64_t first, int64_t step, size_t count);
void write_narrow_sequence(uint32_t *to, uint32_t first, uint32_t step, size_t count);

static inline bool is_word_size(size_t size) { return size == sizeof(uint32_t) || size == sizeof(uint64_t); }

void swap_words(void *a, int64_t a_step, void *b, int64_t b_step, size_t size, size_t count);

// Writes a word where the flags, which are 0 or 1, are set.
void fill_flagged(void *to, int64_t step, const void *value, const unsigned char *flags, size_t size, size_t count);

// Lists first + i for each flag i that is not 0, and counts them. `positions` has room for `count`.
size_t list_flagged(int64_t *positions, int64_t first, const unsigned char *flags, size_t count);

// Turns each 0 into 1, and each 1 into 0.
void flip_flags(unsigned char *flags, size_t count);

#endif
