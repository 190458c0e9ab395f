#include "range/lookup.h"

impel_range impel_lookup(impel_table table, impel_range keys) {
  if (range_error(&keys)) return *range_error(&keys);
  if (table.tag != IMPEL_TABLE_TAG)
    return range_failed(IMPEL_ERROR_ARGUMENT, "looks up in a table that was never made. Use impel_table_create.");
  const node root = {.kind = NODE_LOOKUP, .type = IMPEL_KIND_INT64, .table_bytes = bytes_for_lookups(&table)};
  return range_over(root, &table, root.table_bytes, &keys);
}
