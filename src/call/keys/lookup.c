#include "call/keys/lookup.h"

#include "call/functions.h"
#include "call/keys/strings.h"
#include "range/lookup.h"
#include "translator/units.h"

static const function *function_with_id(call *c, uint32_t id, int argument) {
  const user_function *user = id ? user_function_at(id) : NULL;
  if (id && !user)
    REFUSE(c, FREED, "the `.hash` or `.equal` of the table in %s was unloaded. Make the table again.",
           argument_text(c, argument));
  return user ? user->unbound : NULL;
}

open_table open_stored_table(call *c, const impel_table *table, int argument) {
  char end[160];
  if (!table || table->tag != IMPEL_TABLE_TAG)
    REFUSE(c, ARGUMENT, "%s is a table that was never made. Use impel_table_create.", argument_text(c, argument));
  else if (!allocation_is_live(table->buckets.memory.owner))
    REFUSE(c, FREED, "%s uses a table that was %s.", argument_text(c, argument),
           allocation_end(table->buckets.memory.owner, end, sizeof end));
  if (!table || !call_is_ok(c)) return (open_table){0};
  return (open_table){*table, function_with_id(c, table->hash, argument), function_with_id(c, table->equal, argument)};
}

view *view_hashes(call *c, const open_table *in, view *keys) {
  if (in->hash) return view_as(c, VIEW_OF(c, in->hash, keys), HASH_TYPE, "a hash");
  // Unsigned integers are their own hashes.
  if (type_is_integer(keys->type) && keys->type->kind != IMPEL_KIND_BOOL && keys->type->size <= sizeof(uint64_t)) {
    if (!type_is_signed(keys->type) || keys->type->size == sizeof(uint64_t)) return view_as(c, keys, HASH_TYPE, "");
    if (keys->type->size == sizeof(uint32_t))
      return view_as(c, view_as(c, keys, type_of_kind(IMPEL_KIND_UINT32), ""), HASH_TYPE, "");
  }
  return VIEW_OF(c, builtin_function(c, FUNCTION_HASH, keys->type), keys);
}

IMPEL_MAP_WITH(int64_t, look_up, (impel_span table;), (uint64_t hash),
               { return impel_position_of_hash(env.table, hash); });
IMPEL_MAP_WITH(int64_t, look_up_signed, (impel_table table;), (int64_t key),
               { return impel_find_signed(env.table, key, 0); });
IMPEL_MAP_WITH(int64_t, look_up_unsigned, (impel_table table;), (uint64_t key),
               { return impel_find_unsigned(env.table, key, 0); });
IMPEL_MAP_WITH(int64_t, look_up_real, (impel_table table;), (double key),
               { return impel_find_real(env.table, key, 0); });
IMPEL_MAP_WITH(int64_t, look_up_string, (impel_table table;), (impel_span key),
               { return impel_find_string(env.table, key, 0); });
IMPEL_MAP_WITH(impel_candidate, look_up_candidate, (impel_table table;), (uint64_t hash, uint64_t turn),
               { return impel_candidate_at(env.table, hash, turn); });

view *look_up_hashes(call *c, impel_span buckets, view *hashes) {
  const function *one_by_one = LIBRARY_FUNCTION_WITH(c, look_up, buckets);
  function *probe = call_is_ok(c) ? call_memory(c, sizeof *probe) : NULL;
  if (!probe) return view_nothing(c);
  *probe = (function){.kind = FUNCTION_PROBE,
                      .can_fault = true,
                      .arity = 1,
                      .result = INDEX_TYPE,
                      .parameters = {HASH_TYPE},
                      .parts = {one_by_one}};
  return VIEW_OF(c, probe, hashes);
}

static view *look_up_by_value(call *c, const impel_table *table, view *numbers) {
  const function *find = type_is_float(numbers->type)    ? LIBRARY_FUNCTION_WITH(c, look_up_real, *table)
                         : type_is_signed(numbers->type) ? LIBRARY_FUNCTION_WITH(c, look_up_signed, *table)
                                                         : LIBRARY_FUNCTION_WITH(c, look_up_unsigned, *table);
  return VIEW_OF(c, find, numbers);
}

static view *look_up_stored(call *c, const open_table *in, view *keys) {
  function *lookup = call_is_ok(c) ? call_memory(c, sizeof *lookup) : NULL;
  if (!lookup) return view_nothing(c);
  *lookup = (function){.kind = FUNCTION_LOOKUP,
                       .can_fault = true,
                       .arity = 2,
                       .result = INDEX_TYPE,
                       .parameters = {HASH_TYPE, keys->type},
                       .parts = {LIBRARY_FUNCTION_WITH(c, look_up_candidate, in->table),
                                 in->equal ? in->equal : builtin_function(c, FUNCTION_LESS, keys->type)}};
  view *positions = VIEW_OF(c, lookup, view_hashes(c, in, keys), keys);
  positions->argument = keys->argument;
  return positions;
}

view *view_lookup(call *c, const open_table *in, view *keys) {
  const impel_table *table = &in->table;
  const impel_type *type = type_at(table->key_type);
  if (!call_is_ok(c)) return view_nothing(c);
  if (!in->hash && type_is_number(keys->type) && type_is_number(type) && !type_holds(type, keys->type)) {
    if (table->form <= IMPEL_REAL_KEYS && keys->type->size <= sizeof(uint64_t) && keys->type->has_order)
      return look_up_by_value(c, table, keys);
    REFUSE(c, TYPE, "the keys of %s are %s, but the table's are %s. Cast them.", argument_text(c, keys->argument),
           keys->type->name, type->name);
  }
  keys = view_as(c, keys, type, "a key of the table");
  if (!in->hash && type_is_string(type)) return VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, look_up_string, *table), keys);
  if (table_stores_keys(table)) return look_up_stored(c, in, keys);
  return look_up_hashes(c, table->buckets, view_hashes(c, in, keys));
}
