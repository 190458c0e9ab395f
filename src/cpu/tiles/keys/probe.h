// Finds many keys at once in the buckets of core/table_code.h.
#ifndef IMPEL_CPU_TILES_KEYS_PROBE_H
#define IMPEL_CPU_TILES_KEYS_PROBE_H

#include <impel/span.h>

// FUNCTION_PROBE: out[i] = the position of hashes[i] in a table's buckets, or -1. `out` may be `hashes`.
void probe_hashes(int64_t *out, const impel_span *buckets, const uint64_t *hashes, size_t count);

// The same for hashes of 32 bits, which `out` does not overlap.
void probe_short_hashes(int64_t *out, const impel_span *buckets, const uint32_t *hashes, size_t count);

// The same in narrow buckets, with positions of 32 bits. `out` may be `hashes`. Returns whether all were found.
bool probe_tags(int32_t *out, const impel_span *buckets, const uint32_t *hashes, size_t count);

#endif
