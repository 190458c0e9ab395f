// FUNCTION_PROBE on contiguous elements.
#ifndef IMPEL_CPU_TILES_KEYS_PROBE_H
#define IMPEL_CPU_TILES_KEYS_PROBE_H

#include <impel/span.h>

// out[i] = the position of hashes[i] in a table's buckets, or -1. `out` may be `hashes`.
void probe_hashes(int64_t *out, const impel_span *buckets, const uint64_t *hashes, size_t count);

#endif
