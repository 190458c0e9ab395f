// Allocating, freeing and resizing arrays.
#include "algorithms/copy.h"
#include "exec/queued/hazards.h"
#include "memory/shards.h"
#include "range/lookup.h"
#include "range/shapes.h"

#include <stdio.h>
#include <string.h>

// The failure surfaces in a later call, so it says where it began.
static impel_range allocation_failed(impel_status status, const impel_site *site, const char *subject,
                                     const char *cause) {
  if (site && site->file)
    return range_failed(status, "could not be allocated at %s:%d: %s%s", site->file, site->line, subject, cause);
  return range_failed(status, "could not be allocated: %s%s", subject, cause);
}

// With a `layout`, the place is the sharded one.
static impel_range allocate(impel_place place, const shard_layout *layout, const impel_type *type, size_t length,
                            const impel_site *site) {
  const char *complaint = shape_complaint(type, length);
  if (complaint) return allocation_failed(IMPEL_ERROR_LIMIT, site, "it ", complaint);
  if (type->alignment > MAX_ARRAY_ALIGNMENT)
    return allocation_failed(IMPEL_ERROR_LIMIT, site, "",
                             "its elements are aligned to more than the limit of 64 bytes.");
  failure why;
  why.status = IMPEL_OK;
  allocation made = {0};
  const size_t bytes = length * type->size;
  const bool is_made =
      layout ? bytes == 0 || shards_create(&made, layout, type->size, site, &why)
             : place_check(place, &why) && (bytes == 0 || allocation_create(&made, place, bytes, bytes, site, &why));
  if (!is_made) return allocation_failed(why.status, site, "", why.message);
  return range_of_memory(type, made.extent.begin, (int64_t)length, place, made.owner);
}

impel_range impel_alloc_typed(impel_place place, const impel_type *type, size_t length, const impel_site *site) {
  if (place.kind != IMPEL_PLACE_SHARDED) return allocate(place, NULL, type, length, site);
  failure why;
  why.status = IMPEL_OK;
  shard_layout layout;
  layout.count = usable_devices(layout.devices, &why);
  if (layout.count == 0) return allocation_failed(why.status, site, "", why.message);
  layout_share_evenly(&layout, length);
  return allocate(SHARDED_PLACE, &layout, type, length, site);
}

impel_range impel_alloc_shards_typed(const impel_place *devices, const impel_type *type, const size_t *lengths,
                                     size_t count, const impel_site *site) {
  failure why;
  why.status = IMPEL_OK;
  if (count < 1 || count > MAX_SHARDS)
    fail(&why, IMPEL_ERROR_LIMIT, "it has %zd shards, and an array has from 1 to %d.", (ssize_t)count, MAX_SHARDS);
  if (!devices || !lengths) fail(&why, IMPEL_ERROR_ARGUMENT, "its devices or their lengths are a null pointer.");
  shard_layout layout = {.count = (int)count};
  size_t length = 0;
  for (size_t i = 0; i < count && why.status == IMPEL_OK; i++) {
    if (devices[i].kind != IMPEL_PLACE_DEVICE)
      fail(&why, IMPEL_ERROR_PLACE, "shard %zu is to lie on %s. Give impel_device(i).", i,
           impel_place_name(devices[i]));
    place_check(devices[i], &why);
    layout.devices[i] = devices[i].device;
    layout.lengths[i] = lengths[i];
    if (__builtin_add_overflow(length, lengths[i], &length)) length = SIZE_MAX;
  }
  if (why.status != IMPEL_OK) return allocation_failed(why.status, site, "", why.message);
  return allocate(SHARDED_PLACE, &layout, type, length, site);
}

// At the model's length the shards match the model's, so that calls on both move nothing.
static impel_range allocate_on_shards_of(const impel_range *model, size_t length, const impel_site *site) {
  shard_layout layout = {.count = (int)impel_shard_count(*model)};
  for (int i = 0; i < layout.count; i++) {
    const impel_range part = impel_shard(*model, (size_t)i);
    const impel_place place = impel_place_of(part);
    if (place.kind != IMPEL_PLACE_DEVICE)
      return impel_alloc_typed(SHARDED_PLACE, impel_element_type(part), length, site);
    layout.devices[i] = place.device;
    layout.lengths[i] = impel_length(part);
  }
  if (length != impel_length(*model)) layout_share_evenly(&layout, length);
  return allocate(SHARDED_PLACE, &layout, impel_element_type(*model), length, site);
}

impel_range(impel_alloc_like)(const impel_range *model, size_t length, const impel_site *site) {
  if (range_error(model)) return *range_error(model);
  const impel_place place = impel_place_of(*model);
  if (place.kind == IMPEL_PLACE_SHARDED) return allocate_on_shards_of(model, length, site);
  return impel_alloc_typed(place.kind == IMPEL_PLACE_NONE ? impel_host() : place, impel_element_type(*model), length,
                           site);
}

impel_range(impel_clone)(impel_place place, const impel_range *source, const impel_site *site) {
  if (!range_is_made(source)) return *range_error(source);
  const impel_range copy = impel_alloc_typed(place, impel_element_type(*source), impel_length(*source), site);
  if (range_error(&copy)) return copy;
  const impel_status status = copy_as("impel_clone", &copy, source, SITE_ONLY(site));
  if (status == IMPEL_OK) return range_shaped_as_all(copy, source, 1);
  (impel_free)(&copy, 1, site);
  return range_failed(status, "could not be made: %s", impel_last_error());
}

// It is about to be freed or moved, so this waits for the queues that use it.
static const node *open_array(call *c, const impel_range *array, int argument) {
  open_unused(c, array, argument);
  if (call_is_ok(c) && !expression_in(array)->nodes->is_whole_array)
    REFUSE(c, ARGUMENT, "%s is a view or borrowed memory. Pass the range that impel_alloc returned.",
           argument_text(c, argument));
  allocation whole;
  if (call_is_ok(c) && queues_are_busy() && expression_in(array)->nodes->stored.owner &&
      allocation_of(expression_in(array)->nodes->stored.owner, &whole))
    await_release(c, &whole.extent);
  return call_is_ok(c) ? expression_in(array)->nodes : NULL;
}

impel_status(impel_free)(const impel_range *arrays, size_t array_count, const impel_site *site) {
  enum { MAX_FREED = 12 };
  call c;
  call_begin(&c, "impel_free", SITE_ONLY(site), 0);
  if (array_count > MAX_FREED) REFUSE(&c, LIMIT, "it got %zu arrays. Free at most %d at once.", array_count, MAX_FREED);
  ticket owners[MAX_FREED] = {0};
  for (int k = 0; call_is_ok(&c) && k < (int)array_count; k++) {
    if (range_error(&arrays[k]) || expression_in(&arrays[k])->length == 0) continue;
    const node *whole = open_array(&c, &arrays[k], k);
    if (whole) owners[k] = whole->stored.owner;
    for (int earlier = 0; whole && earlier < k; earlier++)
      if (owners[earlier] == owners[k])
        REFUSE(&c, FREED, "%s and %s are one array. Free it once.", argument_text(&c, earlier), argument_text(&c, k));
  }
  for (int k = 0; call_is_ok(&c) && k < (int)array_count; k++)
    if (owners[k] && !allocation_destroy(owners[k], "freed", site))
      REFUSE(&c, FREED, "%s was freed by another thread.", argument_text(&c, k));
  return call_end(&c);
}

void impel_end_scope(const void *variable) {
  if (*(const uint8_t *)variable == IMPEL_TABLE_TAG) {
    const impel_table *table = variable;
    if (allocation_is_live(table->buckets.memory.owner))
      (impel_table_free)(table, &(impel_site){.arguments = "an IMPEL_SCOPED table"});
    return;
  }
  const impel_range *array = variable;
  if (array->node_count == 0) return; // it may be a table of zeroes
  const node *root = expression_in(array)->nodes;
  if (!range_error(array) && root->is_whole_array && root->stored.owner && allocation_is_live(root->stored.owner))
    (impel_free)(array, 1, &(impel_site){.arguments = "an IMPEL_SCOPED range"});
}

// Gives an array a new length. `more`, which may be null, is copied behind its old elements before anything changes,
// so it may be a view of the array itself.
static impel_status change_length(call *c, impel_range *array, size_t length, const impel_range *more) {
  const node *whole = open_array(c, array, 0);
  if (!whole) return call_end(c);
  const impel_type *type = type_at(whole->type);
  const impel_place place = node_place(whole);
  const char *complaint = shape_complaint(type, length);
  if (complaint) REFUSE(c, LIMIT, "%s %s", argument_text(c, 0), complaint);
  if (complaint || !place_check(place, &c->why)) return call_end(c);

  allocation old = {0}, now;
  if (whole->stored.owner) allocation_of(whole->stored.owner, &old);
  const size_t bytes = length * type->size, kept = bytes < old.extent.bytes ? bytes : old.extent.bytes;
  const bool moves = bytes > old.capacity || bytes < old.capacity / 4 || bytes == 0;
  now = moves ? (allocation){0} : old;
  if (moves && bytes > 0) {
    // Growing by half keeps repeated appends linear. When memory is short, the exact size may still fit.
    const size_t roomy = old.capacity + old.capacity / 2;
    failure ignored;
    ignored.status = IMPEL_OK;
    const bool has_spare =
        bytes > old.capacity && roomy > bytes && allocation_create(&now, place, bytes, roomy, c->site, &ignored);
    if (!has_spare && !allocation_create(&now, place, bytes, bytes, c->site, &c->why)) return call_end(c);
    call_move(c, now.extent.begin, place, old.extent.begin, place, kept);
  }

  impel_status status = call_end(c);
  if (!moves) allocation_move_bound(&old, old.extent.bytes, bytes);
  if (status == IMPEL_OK && more) {
    const impel_range tail = range_of_memory(type, now.extent.begin + kept, (int64_t)impel_length(*more), place, 0);
    status = copy_as(c->name, &tail, more, c->options);
  }
  if (now.owner && (more || (kept > 0 && !allocation_is_unwritten(old.owner)))) allocation_may_be_written(now.owner);
  const ticket unneeded = !moves ? 0 : status == IMPEL_OK ? old.owner : now.owner;
  if (unneeded) allocation_destroy(unneeded, "resized", c->site);
  if (status != IMPEL_OK && !moves) allocation_move_bound(&old, bytes, old.extent.bytes);
  if (status != IMPEL_OK) return status;
  if (!moves) allocation_resize(&now, bytes, c->site);
  *array = range_of_memory(type, now.extent.begin, (int64_t)length, place, now.owner);
  return IMPEL_OK;
}

impel_status(impel_resize)(impel_range *array, size_t length, const impel_site *site) {
  call c;
  call_begin(&c, "impel_resize", SITE_ONLY(site), 0);
  return change_length(&c, array, length, NULL);
}

impel_status(impel_append)(impel_range *array, const impel_range *more, const impel_site *site) {
  call c;
  call_begin(&c, "impel_append", SITE_ONLY(site), 0);
  const int64_t length = open_unused(&c, array, 0)->length, added = open_unused(&c, more, 1)->length;
  return change_length(&c, array, (size_t)(length + added), added > 0 ? more : NULL);
}

impel_status impel_jagged_typed(impel_range *values, impel_range *offsets, impel_place place, const impel_type *type,
                                const void *rows, const size_t *lengths, size_t count, const impel_site *site) {
  call c;
  call_begin(&c, "impel_jagged", SITE_ONLY(site), 0);
  if (!values || !offsets || (count > 0 && (!rows || !lengths))) REFUSE(&c, ARGUMENT, "one of the pointers is null.");
  if (shape_complaint(INDEX_TYPE, count)) REFUSE(&c, LIMIT, "the list of rows %s", shape_complaint(INDEX_TYPE, count));
  int64_t *starts = call_is_ok(&c) ? (int64_t *)call_memory_on(&c, impel_host(), (count + 1) * sizeof *starts) : NULL;
  if (!starts || !values || !offsets) return call_end(&c);

  starts[0] = 0;
  const char *const *pointers = rows;
  for (size_t i = 0; i < count; i++) {
    const char *complaint = shape_complaint(type, lengths[i]) ? shape_complaint(type, lengths[i])
                                                              : shape_complaint(type, (size_t)starts[i] + lengths[i]);
    if (complaint) REFUSE(&c, LIMIT, "row %zu %s", i, complaint);
    if (!pointers[i] && lengths[i] > 0)
      REFUSE(&c, ARGUMENT, "row %zu has %zu elements at a null pointer.", i, lengths[i]);
    if (!call_is_ok(&c)) return call_end(&c);
    starts[i + 1] = starts[i] + (int64_t)lengths[i];
  }
  const size_t size = impel_type_size(type);
  char *flat = call_memory_on(&c, impel_host(), (size_t)starts[count] * size);
  for (size_t i = 0; flat && i < count; i++)
    if (lengths[i] > 0) memcpy(flat + (size_t)starts[i] * size, pointers[i], lengths[i] * size);
  if (!call_is_ok(&c)) return call_end(&c);

  const impel_range made[] = {
      (impel_clone)(place, (impel_range[]){impel_wrap_typed(type, flat, (size_t)starts[count], true)}, site),
      (impel_clone)(place, (impel_range[]){impel_wrap_typed(INDEX_TYPE, starts, count + 1, true)}, site)};
  for (int i = 0; i < 2; i++) open_unused(&c, &made[i], i);
  if (!call_is_ok(&c)) (impel_free)(made, 2, site);
  if (call_is_ok(&c)) {
    *values = made[0];
    *offsets = made[1];
  }
  return call_end(&c);
}
