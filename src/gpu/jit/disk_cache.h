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

// Whether there is an entry for the key, which may yet prove unsound.
bool disk_cache_has(const text *key);

// Makes the folder, and tells whether it can be written. A store does not make it, so one that ends after the program
// does not bring back a folder that was deleted meanwhile.
bool disk_cache_prepare(void);
void disk_cache_store(const text *key, image code);

void disk_cache_describe(text *to);

#endif
