// A bundle is a header, a table of entries, and the keys and images that they point to. impel-bundle writes it.
// Only the mark and the release keep their place from one release to the next.
#ifndef IMPEL_GPU_JIT_BUNDLE_FORMAT_H
#define IMPEL_GPU_JIT_BUNDLE_FORMAT_H

#include <stddef.h>
#include <stdint.h>

#define BUNDLE_MARK "impel bundle\n"

// The size of a bundle, and the start of each image, are multiples of this.
enum { BUNDLE_ALIGNMENT = 32, BUNDLE_RELEASE_BYTES = 96 };

typedef struct bundle_header {
  char mark[16];
  char release[BUNDLE_RELEASE_BYTES];
  uint32_t nvrtc_version, entry_count;
  uint64_t checksum; // of the whole bundle, while this is 0
} bundle_header;

typedef struct bundle_entry {
  uint64_t architecture;
  uint64_t key_offset, key_bytes; // a recipe's key
  uint64_t image_offset, image_bytes;
} bundle_entry;

// Writes this library's version and the digest of its kernels, padded with zeroes.
void bundle_release(char release[BUNDLE_RELEASE_BYTES]);

uint64_t bundle_checksum(const char *bytes, size_t size);

#endif
