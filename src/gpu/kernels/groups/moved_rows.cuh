// Partitions hold each key with its value and no padding, since a short run in two arrays costs twice as much to write.
#pragma once
#include "parts/elements.cuh"

constexpr int ROW_BYTES = sizeof(Key) + (is_present<MovedValue> ? sizeof(MovedValue) : 0);
using RowUnit = Unit<ROW_BYTES>;
using Row = Bytes<ROW_BYTES, sizeof(RowUnit)>;

INLINE Row row_of(const Key &key, const MovedValue &value) {
  Row row;
  memcpy(&row, &key, sizeof key);
  memcpy((char *)&row + sizeof key, &value, sizeof row - sizeof key);
  return row;
}
