// The checks for a call that has sharded data, or `.on = impel_sharded()`.
#ifndef IMPEL_EXEC_CHUNKED_SHARDING_H
#define IMPEL_EXEC_CHUNKED_SHARDING_H

#include "call/footprint.h"

// Refuses an algorithm that cannot work across shards. `sharded` is the use that asks it to, or null for `.on`.
bool check_takes_shards(call *c, const use *sharded);

// Refuses shards that a reset destroyed, or that another argument reaches through impel_shard while either is written.
bool check_shards_of(call *c, const use *sharded);

// Makes the call span its devices. Its place becomes the first of them, which holds its scratch.
bool place_on_shards(call *c);

#endif
