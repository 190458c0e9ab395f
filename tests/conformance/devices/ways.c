#include "ways.h"

enum { SHARDS = 4, SMALLEST_LIMIT_BYTES = 416 << 10 };

way current_way;
impel_place way_on;

static size_t limit_bytes(void) {
  const size_t share = long_length(4) * 4 / 2;
  return share > SMALLEST_LIMIT_BYTES ? share : SMALLEST_LIMIT_BYTES;
}

size_t streamed_length(size_t element_size) { return (limit_bytes() + limit_bytes() / 8) / element_size + 3; }

impel_place nth_device(size_t i) { return impel_device((int)(i % (size_t)impel_device_count())); }

bool enter_way(way next) {
  static const char *const names[] = {"streamed", "dealt", "sharded", ""};
  end_case();
  impel_release_scratch();
  for (int i = 0; i < impel_device_count(); i++)
    OK(impel_set_memory_limit(impel_device(i), next < SHARDED ? limit_bytes() : SIZE_MAX));
  current_way = next;
  way_on = next == STREAMED ? place : next == DEALT ? impel_sharded() : (impel_place){IMPEL_PLACE_NONE, 0};
  note_case("%s", names[next]);
  return next < WAYS;
}

bool next_way_length(size_t *length, size_t *turn, size_t element_size) {
  const size_t longest = streamed_length(element_size);
  const size_t lengths[] = {longest, longest, 0, 1, 2, 5, random_below(300), random_below(longest / 4)};
  const size_t index = (*turn)++;
  if (index == sizeof lengths / sizeof *lengths) return enter_way(WAYS);
  enter_way(index < SHARDED ? (way)index : SHARDED);
  *length = lengths[index];
  note_case("way %d, %zu elements of %zu bytes", (int)current_way, *length, element_size);
  return true;
}

impel_range spread(const impel_type *type, const void *data, size_t length) {
  char *copy = host_bytes(length * impel_type_size(type));
  if (data) memcpy(copy, data, length * impel_type_size(type));
  const impel_range here = impel_wrap_typed(type, copy, length, false);
  if (current_way != SHARDED) return here;

  impel_place devices[SHARDS];
  size_t lengths[SHARDS] = {0};
  const size_t first = random_below(SHARDS);
  for (size_t i = 0, left = length; i < SHARDS; i++) {
    devices[i] = nth_device(first + i);
    const size_t share = random_below(4) == 0 ? 0 : random_below(left * 2 / 3 + 2);
    left -= lengths[(first + i) % SHARDS] = i == SHARDS - 1 || share > left ? left : share;
  }
  const impel_range array = owned(impel_alloc_shards_typed(devices, type, lengths, SHARDS, NULL));
  OK(impel_copy(array, here));
  return array;
}
