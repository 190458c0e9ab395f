// What impel_find_in and impel_find_by call on the CPU.
#include "core/table_code.h"
#include "cpu/runtime/faults.h"
#include "memory/slots.h"

__attribute__((cold)) static bool refuse_table(ticket owner) {
  char end[160];
  failure why = {.status = IMPEL_OK};
  if (allocation_is_live(owner))
    fail(&why, IMPEL_ERROR_PLACE, "The table is on %s, which host code cannot read. Use impel_lookup with impel_get.",
         impel_place_name(slot_of(owner)->array.extent.place));
  else
    fail(&why, IMPEL_ERROR_FREED, "The table was %s.", allocation_end(owner, end, sizeof end));
  failure_publish(&why, "impel_find_in", NULL);
  return true;
}

// A call has checked the tables that its functions captured.
static inline bool is_out_of_reach(const impel_table *table) {
  const ticket owner = table->buckets.memory.owner;
  if (is_inside_function() || !owner) return false;
  return (!allocation_is_live(owner) || slot_of(owner)->array.extent.place.kind != IMPEL_PLACE_HOST) &&
         refuse_table(owner);
}

#define FIND_NUMBER(KIND, T, as) \
  case IMPEL_KIND_##KIND: return impel_find_##as(*table, *(const T *)key, element);

GENERAL_CASE static int64_t find_any_key(const impel_table *table, const void *key, uint64_t element, bool is_string) {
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

// The fewer instructions a lookup takes, the more of them wait for memory at once.
int64_t impel_find_key(const impel_table *table, const void *key, uint64_t element, bool is_string) {
  if (is_out_of_reach(table)) return -1;
  if (element != table->key_element || table->form > IMPEL_UNSIGNED_KEYS)
    return find_any_key(table, key, element, is_string);
  return impel_position_of_hash(table->buckets, impel_load_bits(key, (uint32_t)(element >> CHAR_BIT)));
}

impel_candidate impel_find_candidate(const impel_table *table, uint64_t hash, uint64_t turn, uint64_t element) {
  return is_out_of_reach(table) ? (impel_candidate){.position = -1} : impel_candidate_in(*table, hash, turn, element);
}
