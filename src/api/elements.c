// Host code's access to the elements of a range.
#include "algorithms/parts/steps.h"
#include "exec/queued/hazards.h"
#include "range/range.h"

#include <string.h>

impel_status(impel_validate)(const impel_range *range, const impel_site *site) {
  call c;
  call_begin(&c, "impel_validate", SITE_ONLY(site), 0);
  open_unused(&c, range, 0);
  return call_end(&c);
}

static size_t taken_length(const impel_range *range) {
  call c;
  call_begin(&c, "impel_length", NULL, 0);
  const int64_t length = open_take(&c, range, 0).length;
  return call_end(&c) == IMPEL_OK ? (size_t)length : 0;
}

size_t impel_length(impel_range range) {
  if (!range_error(&range)) return (size_t)expression_in(&range)->length;
  return range_is_taken(&range) ? taken_length(&range) : 0;
}

static void check_index(call *c, const view *range, size_t index) {
  if (index >= (size_t)range->length)
    REFUSE(c, BOUNDS, "the index is %lld, but %s has %lld elements.", (long long)index,
           argument_text(c, range->argument), (long long)range->length);
}

impel_status(impel_get)(const impel_range *result, const impel_range *range, size_t index, const impel_site *site) {
  call c;
  call_begin(&c, "impel_get", SITE_ONLY(site), 0);
  view *target = open_result(&c, result, 0), *source = open_input(&c, range, 1);
  check_index(&c, source, index);
  target = view_as(&c, target, source->type, "the element");
  allow_chunks(&c, 1, 0);
  if (call_start(&c)) scalar_set(&c, target, fetch(&c, source, (int64_t)index));
  return call_end(&c);
}

impel_status(impel_set)(const impel_range *range, size_t index, const impel_value *value, const impel_site *site) {
  call c;
  call_begin(&c, "impel_set", SITE_ONLY(site), 0);
  view *whole = open_room(&c, range, 0, INT64_MAX);
  check_index(&c, whole, index);
  const void *element = open_value(&c, value, 2, whole->type);
  allow_chunks(&c, 1, 0);
  if (!call_start(&c)) return call_end(&c);
  view *target = view_slice(&c, whole, (int64_t)index, (int64_t)index + 1);
  if (target->kind == VIEW_STORED)
    call_move(&c, target->data, target->place, element, impel_host(), whole->type->size);
  else
    assign(&c, target, view_constant(&c, whole->type, element, 1));
  return call_end(&c);
}

impel_status(impel_host_pointer)(void *pointer, const impel_type *type, bool read_only, const impel_range *range,
                                 const impel_site *site) {
  call c;
  call_begin(&c, "impel_host_pointer", SITE_ONLY(site), 0);
  check_host_pointer(&c, pointer, 0);
  const view *stored = view_as_stored(read_only ? open_input(&c, range, 1) : open_in_place(&c, range, 1, NULL));
  if (!view_is_contiguous(stored))
    REFUSE(&c, ARGUMENT, "%s is lazy or strided, so its elements have no one address. Store it with impel_clone.",
           argument_text(&c, 1));
  else if (!processor_reaches(impel_host(), stored->place))
    REFUSE(&c, PLACE,
           "%s is on %s, which the host cannot read. Copy it with impel_copy, or read one element with impel_get.",
           argument_text(&c, 1), impel_place_name(stored->place));
  else if (!type || !types_match(type, stored->type))
    REFUSE(&c, TYPE, "the elements of %s are %s, but %s is for %s.", argument_text(&c, 1), stored->type->name,
           argument_text(&c, 0), impel_type_name(type));
  if (call_is_ok(&c) &&
      follow_users_of(&c, stored->data, (size_t)stored->length * stored->type->size, read_only ? READS : UPDATES) &&
      await_host_access(stored->place, &c.why))
    memcpy(pointer, &(void *){impel_address(*range)}, sizeof(void *));
  return call_end(&c);
}
