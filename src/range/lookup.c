// Reading a table: as a lazy range, and one key at a time on the CPU.
#include "range/lookup.h"

impel_range impel_lookup(impel_table table, impel_range keys) {
  if (range_error(&keys)) return *range_error(&keys);
  if (table.tag != IMPEL_TABLE_TAG)
    return range_failed(IMPEL_ERROR_ARGUMENT, "looks up in a table that was never made. Use impel_table_create.");
  const node root = {.kind = NODE_LOOKUP, .type = IMPEL_KIND_INT64, .table_bytes = bytes_for_lookups(&table)};
  return range_over(root, &table, root.table_bytes, &keys);
}

// A call has checked the tables that its functions captured, so only host code can meet a stale one.
static bool is_stale(const impel_table *table) {
  const ticket owner = table->buckets.memory.owner;
  if (!owner || allocation_is_live(owner)) return false;
  char end[160];
  failure why = {.status = IMPEL_OK};
  fail(&why, IMPEL_ERROR_FREED, "The table was %s.", allocation_end(owner, end, sizeof end));
  failure_publish(&why, "impel_find_in", NULL);
  return true;
}

#define FIND_NUMBER(KIND, T, as) \
  case IMPEL_KIND_##KIND: return impel_find_##as(*table, *(const T *)key, element);

int64_t impel_find_key(const impel_table *table, const void *key, uint64_t element, bool is_string) {
  if (is_stale(table)) return -1;
  switch (element & UINT8_MAX) {
    FIND_NUMBER(BOOL, bool, signed)
    FIND_NUMBER(INT8, int8_t, signed)
    FIND_NUMBER(UINT8, uint8_t, signed)
    FIND_NUMBER(INT16, int16_t, signed)
    FIND_NUMBER(UINT16, uint16_t, signed)
    FIND_NUMBER(INT32, int32_t, signed)
    FIND_NUMBER(UINT32, uint32_t, signed)
    FIND_NUMBER(INT64, int64_t, signed)
    FIND_NUMBER(UINT64, uint64_t, unsigned)
    FIND_NUMBER(FLOAT, float, real)
    FIND_NUMBER(DOUBLE, double, real)
  default:
    return is_string ? impel_find_string(*table, *(const impel_span *)key, element)
                     : impel_find_struct(*table, key, element);
  }
}

impel_candidate impel_find_candidate(const impel_table *table, uint64_t hash, uint64_t turn, uint64_t element) {
  return is_stale(table) ? (impel_candidate){.position = -1} : impel_candidate_in(*table, hash, turn, element);
}
