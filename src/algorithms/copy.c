#include "algorithms/copy.h"

#include "checking/collisions.h"
#include "memory/shards.h"

// Computed elements are computed where their data is. Stored ones are converted or strided on the device.
// Shards are read and written by their own devices.
static impel_place place_for_copy(const impel_range *out, const impel_range *in, const view *source) {
  const impel_place from = impel_place_of(*in), to = impel_place_of(*out);
  if (from.kind == IMPEL_PLACE_SHARDED || to.kind == IMPEL_PLACE_SHARDED) return SHARDED_PLACE;
  const bool source_decides = source->kind != VIEW_STORED || processor_of(to).kind == IMPEL_PLACE_HOST;
  return from.kind != IMPEL_PLACE_NONE && source_decides ? from : to;
}

static bool is_one_block(const view *range) {
  return view_is_contiguous(range) && range->place.kind != IMPEL_PLACE_SHARDED;
}

static bool is_within_reach(const call *c, const impel_range *range) {
  const impel_place place = range ? impel_place_of(*range) : (impel_place){IMPEL_PLACE_NONE, 0};
  return place.kind == IMPEL_PLACE_NONE || processor_reaches(c->place, place);
}

impel_status copy_as(const char *name, const impel_range *out, const impel_range *in, const impel_options *options) {
  call c;
  call_begin(&c, name, options, TAKES_LIMIT);
  // A copy between places must know how much to move.
  c.takes_limit = c.takes_limit && is_within_reach(&c, out) && is_within_reach(&c, in);
  view *source = open_input(&c, in, 1);
  view *target = open_output(&c, out, 0, source->length);
  require_one_shape(&c);
  allow_in_place(&c, 0, 1);
  if (target->type == source->type && view_is_contiguous(target)) source = view_as_stored(source);
  if (target->type == source->type && is_one_block(target) && is_one_block(source) && !c.limit) {
    call_copy_bytes(&c, target, source);
    return call_end(&c);
  }
  if (!type_converts(source->type, target->type)) view_as(&c, target, source->type, "what is copied there");
  if (!c.is_ordinary) {
    if (call_is_ok(&c) && !c.moves_data) c.place = place_for_copy(out, in, source);
    c.moves_data = true;
  }
  allow_chunks(&c, source->length, 0);
  if (call_start(&c)) assign(&c, target, source);
  return call_end(&c);
}

impel_status(impel_copy)(const impel_range *out, const impel_range *in, const impel_options *options) {
  return copy_as("impel_copy", out, in, options);
}

impel_status(impel_copy_where)(const impel_range *out, const impel_range *in, const impel_range *mask,
                               const impel_options *options) {
  call c;
  call_begin(&c, "impel_copy_where", options, TAKES_LIMIT);
  view *source = open_input(&c, in, 1);
  view *flags = view_as(&c, open_input_like(&c, mask, 2, source), BOOL_TYPE, "a mask");
  view *target = view_as(&c, open_sparse_output(&c, out, 0, source->length), source->type, "what is copied there");
  allow_in_place(&c, 0, 1);
  allow_in_place(&c, 0, 2);
  require_one_shape(&c);
  if (call_start(&c) && check_written_once(&c, target, flags))
    RUN(&c, copy, .out = target, .in = source, .mask = flags);
  return call_end(&c);
}

impel_status(impel_fill)(const impel_range *out, const impel_value *value, const impel_options *options) {
  call c;
  call_begin(&c, "impel_fill", options, TAKES_LIMIT);
  view *target = open_room(&c, out, 0, INT64_MAX);
  const void *element = open_value(&c, value, 1, target->type);
  allow_chunks(&c, target->length, 0);
  if (call_start(&c))
    assign(&c, target, view_limited_as(view_constant(&c, target->type, element, target->length), target));
  return call_end(&c);
}
