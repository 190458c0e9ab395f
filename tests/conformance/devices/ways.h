// The ways in which a call comes to be divided. A case runs in each, with `.on = way_on`.
#ifndef IMPEL_TESTS_WAYS_H
#define IMPEL_TESTS_WAYS_H

#include "kits.h"

typedef enum way {
  STREAMED, // host data, through one device that has too little memory for it
  DEALT,    // host data, through all such devices
  SHARDED,  // each array in four shards with lengths of its own
  WAYS
} way;

extern way current_way;
extern impel_place way_on;

// Ends the case before, and sets the limits. WAYS lifts them, and gives false.
bool enter_way(way next);
#define EACH_WAY for (way each_way = 0; enter_way(each_way); each_way++)

// A length at which a copy of the data is larger than the limit.
size_t streamed_length(size_t element_size);

// That, and for shards also lengths that leave some of them empty.
bool next_way_length(size_t *length, size_t *turn, size_t element_size);
#define EACH_WAY_AND_LENGTH(n, element_size) for (size_t n = 0, turn = 0; next_way_length(&n, &turn, element_size);)

// The i-th device, or on a machine with fewer, one that it has.
impel_place nth_device(size_t i);

// A copy of host data, laid out for the current way. With null data it holds zeroes.
impel_range spread(const impel_type *type, const void *data, size_t length);
#define SPREAD(T, data, length) spread(impel_type_of(T), data, length)

#endif
