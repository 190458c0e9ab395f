#include "cpu/engines/parts/search_index.h"

#include "cpu/runtime/memory.h"
#include "cpu/sort/carver.h"
#include "cpu/tiles/elements.h"

enum {
  FAN_OUT = 16,
  LARGEST_ELEMENT = 32,
  CACHED_BYTES = 256 << 10, // an array that needs no index
  TOP_BYTES = 16 << 10,
  ELEMENTS_FOR_A_QUERY = 64, // at most, or filling the index takes longer than it saves
};

static void lay_out(search_index *index, carver *memory, size_t size) {
  for (index->top = 0; index->levels[index->top].count * size > TOP_BYTES; index->top++) {
    const size_t count = index->levels[index->top].count / FAN_OUT;
    index->levels[index->top + 1] = (items){carve(memory, (int64_t)count, size), count};
  }
}

void index_plan(search_index *index, items sorted, size_t size, int64_t query_count) {
  index->top = 0;
  index->levels[0] = sorted;
  index->memory = NULL;
  if (size > LARGEST_ELEMENT || sorted.count * size <= CACHED_BYTES ||
      sorted.count / ELEMENTS_FOR_A_QUERY > (size_t)query_count)
    return;
  carver measure = {0};
  lay_out(index, &measure, size);
  index->top = 0;
  index->bytes = measure.used;
  index->memory = memory_get(index->bytes, &(failure){IMPEL_OK, ""});
  if (index->memory) lay_out(index, &(carver){.block = index->memory}, size);
}

void index_free(const search_index *index) {
  if (index->memory) memory_put(index->memory, index->bytes);
}

// Every level comes straight from the array, so one barrier is enough.
void index_fill(const search_index *index, const worker *self, size_t size) {
  int64_t span = 1;
  for (int level = 1; level <= index->top; level++) {
    span *= FAN_OUT;
    const interval share = worker_share(self, (int64_t)index->levels[level].count);
    if (share.begin == share.end) continue;
    copy_strided(element_at(index->levels[level].data, share.begin, size), (int64_t)size,
                 element_at(index->levels[0].data, (share.begin + 1) * span - 1, size), span * (int64_t)size, size,
                 (size_t)(share.end - share.begin));
  }
  if (index->top > 0) worker_barrier(self);
}

void index_search(const search_index *index, const ordering *order, int64_t *positions, items queries, bool upper) {
  ordering_search(order, positions, index->levels[index->top], queries, upper);
  for (int level = index->top - 1; level >= 0; level--) {
    // The bound lies among the elements between two of the level above. The last such group may be short, so it
    // borrows from the one before.
    const items sorted = index->levels[level];
    const int64_t last_group = (int64_t)sorted.count - (FAN_OUT - 1);
    for (size_t i = 0; i < queries.count; i++) {
      positions[i] = smaller(positions[i] * FAN_OUT, last_group);
      __builtin_prefetch(element_at(sorted.data, positions[i] + FAN_OUT / 2 - 1, order->size));
    }
    ordering_search_on(order, positions, (items){sorted.data, FAN_OUT - 1}, queries, upper);
  }
}
