// One pass of a counting sort. The keys are cut into chunks, each with a row of counters, and a thread takes a chunk.
#include "mpi/grouping.h"

#include <string.h>

enum { SHORTEST_CHUNK = 4096, KEYS_FOR_A_COUNTER = 32 };

IMPEL_STRUCT(chunks, {
  const uint16_t *classes;
  size_t *counters;
  size_t class_count, chunk_length, length;
});

IMPEL_SHARED(enum {BATCH = 64, CACHE_LINE = 64, INPUT_LEAD = 2048, OUTPUT_LEAD = 256};);

IMPEL_SHARED(static inline size_t end_of_chunk(chunks all, size_t begin) {
  return all.length - begin < all.chunk_length ? all.length : begin + all.chunk_length;
});

IMPEL_EFFECT_WITH(count_chunk, (chunks all;), (size_t chunk), {
  size_t *counts = env.all.counters + chunk * env.all.class_count;
  const size_t begin = chunk * env.all.chunk_length, end = end_of_chunk(env.all, begin);
  for (size_t k = 0; k < env.all.class_count; k++) counts[k] = 0;
  for (size_t i = begin; i < end; i++) counts[env.all.classes[i]]++;
});

// The classes' outputs are more streams than a CPU follows by itself.
IMPEL_SHARED(static inline void move_batch(char *to, const size_t *positions, const char *from, size_t count,
                                           size_t size) {
  for (size_t i = 0; i < count; i++) {
    __builtin_prefetch(to + positions[i] * size + OUTPUT_LEAD);
    memcpy(to + positions[i] * size, from + i * size, size);
  }
});

// Positions are handed out a batch ahead, so that no load of a counter waits for a store whose address is not yet
// known. The common sizes move without a call.
IMPEL_EFFECT_WITH(scatter_chunk, (chunks all; char *to; const char *from; size_t size;), (size_t chunk), {
  size_t *next = env.all.counters + chunk * env.all.class_count, positions[BATCH];
  const size_t end = end_of_chunk(env.all, chunk * env.all.chunk_length);
  for (size_t begin = chunk * env.all.chunk_length; begin < end; begin += BATCH) {
    const size_t count = end - begin < BATCH ? end - begin : BATCH;
    const char *from = env.from + begin * env.size;
    for (size_t i = 0; i < count; i++) positions[i] = next[env.all.classes[begin + i]]++;
    for (size_t byte = 0; byte < count * env.size; byte += CACHE_LINE) __builtin_prefetch(from + byte + INPUT_LEAD);
    if (env.size == 4)
      move_batch(env.to, positions, from, count, 4);
    else if (env.size == 8)
      move_batch(env.to, positions, from, count, 8);
    else
      move_batch(env.to, positions, from, count, env.size);
  }
});

// Walks a table column by column.
IMPEL_MAP_WITH(size_t, down_columns, (size_t rows, columns;), (size_t i),
               { return i % env.rows * env.columns + i / env.rows; });

impel_range *group_by_class(collective *c, size_t *starts, const impel_range *keys, const impel_range *classes) {
  const size_t columns = class_count(c), chunk_length = most(SHORTEST_CHUNK, columns * KEYS_FOR_A_COUNTER);
  const size_t rows = parts_in(c->length, chunk_length);
  impel_range *counts = scratch_on(c, c->place, impel_type_of(size_t), rows * columns);
  impel_range *offsets = scratch_on(c, c->place, impel_type_of(size_t), rows * columns);
  impel_range *grouped = scratch_on(c, c->place, c->type, c->length);
  if (!is_ok(c) || c->length == 0) return grouped;

  const impel_options plain = plain_on_place(c);
  const impel_range each_chunk = impel_iota(rows);
  chunks all = {impel_address(*classes), impel_address(*counts), columns, chunk_length, c->length};
  const impel_function count = impel_bind(count_chunk, all);
  LOCAL(c, (impel_for_each)(&count, &each_chunk, 1, &plain));

  const impel_range by_class = impel_map(impel_bind(down_columns, rows, columns), impel_iota(rows * columns));
  const impel_range counts_by_class = impel_permute(*counts, by_class),
                    offsets_by_class = impel_permute(*offsets, by_class);
  LOCAL(c, (impel_exclusive_scan)(&offsets_by_class, &counts_by_class, &plain));
  const impel_range first_row = impel_slice(*offsets, 0, columns), class_starts = impel_wrap(size_t, starts, columns);
  if (deliver(c, &class_starts, &first_row)) starts[columns] = c->length;

  all.counters = impel_address(*offsets);
  const impel_function scatter =
      impel_bind(scatter_chunk, all, impel_address(*grouped), impel_address(*keys), impel_type_size(c->type));
  LOCAL(c, (impel_for_each)(&scatter, &each_chunk, 1, &plain));
  release(counts);
  release(offsets);
  return grouped;
}
