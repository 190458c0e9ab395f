// The tables that users own. A change works on a copy of the table and in new arrays, which replace the old at its end.
#include "algorithms/tables/building.h"
#include "algorithms/tables/flatten.h"
#include "exec/queued/hazards.h"
#include "range/lookup.h"

enum { TABLE_ARRAYS = 3 };

static impel_span *array_of(impel_table *table, int k) {
  return k == 0 ? &table->buckets : k == 1 ? &table->keys : &table->parts;
}

typedef struct change {
  open_table next;
  allocation old[TABLE_ARRAYS], now[TABLE_ARRAYS];
} change;

// Growing by half keeps repeated appends linear.
static char *provide_owned(call *c, impel_span *array, size_t kept, size_t bytes, void *context) {
  change *state = context;
  int k = 0;
  while (array_of(&state->next.table, k) != array) k++;
  const allocation *old = &state->old[k];
  allocation *now = &state->now[k];
  if (kept > 0 && bytes <= old->capacity) {
    allocation_move_bound(old, old->extent.bytes, bytes);
    now->extent.bytes = bytes;
    return now->extent.begin;
  }
  const size_t roomy = kept + kept / 2;
  if (!allocation_create(now, c->place, bytes, roomy > bytes ? roomy : bytes, c->site, &c->why)) {
    *now = *old;
    return NULL;
  }
  allocation_may_be_written(now->owner);
  array->memory.owner = now->owner;
  call_move(c, now->extent.begin, c->place, old->extent.begin, c->place, kept);
  return now->extent.begin;
}

static void add_to(call *c, change *state, view *keys) {
  const hash_window window = window_for(c, &state->next, keys);
  WITH_REHEARSALS (c, keys) {
    open_table trial = state->next;
    if (c->is_rehearsal)
      fill_scratch_table(c, &trial, keys, window);
    else
      add_keys(c, &state->next, keys, window, provide_owned, state);
  }
}

// An array that stays gets a new ticket, so that older copies of the table are refused.
static impel_status end_change(call *c, impel_table *table, change *state) {
  const impel_status status = call_end(c);
  for (int k = 0; k < TABLE_ARRAYS; k++) {
    allocation *old = &state->old[k], *now = &state->now[k];
    const ticket unneeded = old->owner == now->owner ? 0 : status == IMPEL_OK ? old->owner : now->owner;
    if (unneeded) allocation_destroy(unneeded, "resized", c->site);
    if (old->owner && old->owner == now->owner && status == IMPEL_OK)
      allocation_resize(now, now->extent.bytes, c->site);
    if (old->owner && old->owner == now->owner && status != IMPEL_OK)
      allocation_move_bound(old, now->extent.bytes, old->extent.bytes);
    array_of(&state->next.table, k)->memory.owner = now->owner;
  }
  if (status == IMPEL_OK) *table = state->next.table;
  return status;
}

static uint32_t id_of_kept(call *c, const function *given, int option) {
  if (!given || !given->user) return 0;
  if (given->user->captures)
    REFUSE(c, ARGUMENT, "%s has captures, which a table cannot keep. Put what it needs in the keys.",
           argument_text(c, option));
  return given->user->id;
}

static bool is_live(const impel_table *table) {
  return table->tag == IMPEL_TABLE_TAG && allocation_is_live(table->buckets.memory.owner);
}

impel_status(impel_table_create)(impel_table *table, const impel_range *keys, const impel_options *options) {
  call c;
  call_begin(&c, "impel_table_create", options, TAKES(HASH) | TAKES(EQUAL));
  check_host_pointer(&c, table, 0);
  if (call_is_ok(&c) && is_live(table))
    REFUSE(&c, ARGUMENT, "%s holds a table already. Free it first, or start it as {0}.", argument_text(&c, 0));
  if (call_is_ok(&c)) *table = (impel_table){0};
  call_wait(&c, "it allocates a table");
  view *source = open_input(&c, keys, 1);
  change state = {.next = open_new_table(&c, &source)};
  state.next.table.hash = id_of_kept(&c, state.next.hash, OPTION_HASH);
  state.next.table.equal = id_of_kept(&c, state.next.equal, OPTION_EQUAL);
  if (call_start(&c)) add_to(&c, &state, source);
  return end_change(&c, table, &state);
}

// As operands, the arrays are checked for overlap, and the call waits for queues that still read them.
static void open_arrays(call *c, change *state) {
  for (int k = 0; k < TABLE_ARRAYS && call_is_ok(c); k++) {
    const ticket owner = array_of(&state->next.table, k)->memory.owner;
    if (!owner || !allocation_of(owner, &state->old[k])) continue;
    const allocation_extent used = (state->now[k] = state->old[k]).extent;
    const impel_range bytes = range_of_memory(BYTE_TYPE, used.begin, (int64_t)used.bytes, used.place, owner);
    open_in_place(c, &bytes, 0, NULL);
    allow_sparse_writes(c, 0);
  }
}

impel_status(impel_table_append)(impel_table *table, const impel_range *keys, const impel_options *options) {
  call c;
  call_begin(&c, "impel_table_append", options, 0);
  check_host_pointer(&c, table, 0);
  call_wait(&c, "the table may grow");
  change state = {.next = open_stored_table(&c, call_is_ok(&c) ? table : NULL, 0)};
  open_arrays(&c, &state);
  view *source = open_input(&c, keys, 1);
  const impel_type *type = type_at(state.next.table.key_type);
  const impel_place home = state.old[0].extent.place;
  if (call_is_ok(&c) && type_is_number(source->type) && type_is_number(type) && !type_holds(type, source->type))
    REFUSE(&c, TYPE, "the elements of %s are %s, and may change on the way into a table of %s. Cast them.",
           argument_text(&c, 1), source->type->name, type->name);
  source = view_as(&c, source, type, "a key of the table");
  if (call_is_ok(&c) && c.place.kind != IMPEL_PLACE_NONE && !places_equal(processor_of(c.place), home))
    REFUSE(&c, PLACE, "%s is on %s, so it cannot grow on %s.", argument_text(&c, 0), impel_place_name(home),
           impel_place_name(c.place));
  c.place = home;
  c.moves_data = true;
  c.is_ordinary = false;
  if (call_start(&c)) add_to(&c, &state, source);
  return end_change(&c, table, &state);
}

impel_status(impel_table_free)(const impel_table *table, const impel_site *site) {
  call c;
  call_begin(&c, "impel_table_free", SITE_ONLY(site), 0);
  if (table && table->tag == 0) return call_end(&c);
  impel_table freed = table ? *table : (impel_table){0};
  freed.hash = freed.equal = 0; // they may be unloaded
  open_stored_table(&c, &freed, 0);
  allocation array;
  for (int k = 0; k < TABLE_ARRAYS && call_is_ok(&c); k++) {
    const ticket owner = array_of(&freed, k)->memory.owner;
    if (owner && allocation_of(owner, &array) && (!queues_are_busy() || await_release(&c, &array.extent)))
      allocation_destroy(owner, "freed", site);
  }
  return call_end(&c);
}
