// FUNCTION_HASH and FUNCTION_LOOKUP on contiguous elements.
#ifndef IMPEL_CPU_TILES_KEYS_KEYS_H
#define IMPEL_CPU_TILES_KEYS_KEYS_H

#include "engine.h"

void hash_keys(uint64_t *out, const impel_type *type, const char *keys, size_t count);

void look_up_keys(struct work *work, const function *lookup, int64_t *out, const uint64_t *hashes, const char *keys,
                  size_t count);

#endif
