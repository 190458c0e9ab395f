// Sorts of 32-bit words that fit in a cache. Each gets the words in one buffer, uses a second, and returns the one
// that holds the result. Both are aligned to a cache line, and have room for words_room(count).
#ifndef IMPEL_CPU_SORT_VECTOR_WORDS_H
#define IMPEL_CPU_SORT_VECTOR_WORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct word_buffers {
  uint32_t *words, *spare;
} word_buffers;

size_t words_room(size_t count);

// Sorts words below 2^bits.
uint32_t *words_sort(word_buffers in, size_t count, int bits);

// The bits of a tag that hold its word's position.
int origin_bits(size_t count);

// The widest words that words_order takes. Few of `count` random ones are equal.
int orderable_bits(size_t count);

// Gives tags whose low origin_bits are the positions of the words in stable order. No word is above `highest`.
uint32_t *words_order(word_buffers in, size_t count, uint32_t highest);

// Lists each i for which tags i and i + 1 differ only in their positions, as those of equal words do. It returns how
// many there are, or stops at a number above `most`. `ties` has room for `count`.
size_t list_tied_tags(uint32_t *ties, const uint32_t *tags, size_t count, size_t most);

// Whether words_sort only needs to count the words.
static inline bool suits_counting(size_t count, int bits) { return count >> bits >= 2; }

#endif
