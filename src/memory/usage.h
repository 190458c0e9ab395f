// The rule by which pools keep freed blocks: with those, a pool holds little more than was ever in use at once.
#ifndef IMPEL_MEMORY_USAGE_H
#define IMPEL_MEMORY_USAGE_H

#include <stddef.h>

enum {
  KEPT_SHARE_OF_HOST = 8, // kept host memory takes at most this fraction of what the process may use
  SLACK_SHARE = 4,        // a pool may pass its peak by this fraction,
  SLACK_BYTES = 32 << 20, // and by this much, so that calls of different sizes can alternate without new blocks
};

typedef struct usage {
  size_t now, peak;
} usage;

static inline void usage_add(usage *counted, size_t bytes) {
  counted->now += bytes;
  if (counted->now > counted->peak) counted->peak = counted->now;
}

// How many bytes a pool may keep beside those in use, once `wanted` more are in use.
static inline size_t usage_spare_bytes(usage counted, size_t wanted) {
  usage_add(&counted, wanted);
  return counted.peak - counted.now + counted.peak / SLACK_SHARE + SLACK_BYTES;
}

#endif
