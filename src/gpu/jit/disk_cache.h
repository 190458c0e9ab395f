// Compiled programs, kept between runs. Nothing here fails: a cache that cannot be used only costs time.
#ifndef IMPEL_GPU_JIT_DISK_CACHE_H
#define IMPEL_GPU_JIT_DISK_CACHE_H

#include "core/text.h"

// Machine code, from malloc.
typedef struct image {
  char *bytes;
  size_t size;
} image;

// `key` is all that the image depends on. Returns no bytes unless a sound entry has this very key.
image disk_cache_load(const text *key);
void disk_cache_store(const text *key, image code);

void disk_cache_describe(text *to);

#endif
