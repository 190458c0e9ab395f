#include "call/entry/placement.h"

#include "call/entry/new_outputs.h"
#include "call/footprint.h"
#include "call/staging.h"
#include "exec/chunked/sharding.h"
#include "memory/allocations.h"

static bool refuse_pointer(call *c, const use *pointer) {
  char name[USE_TEXT_BYTES];
  const bool is_host = pointer->place.kind == IMPEL_PLACE_HOST;
  const char *target = !is_host                           ? impel_place_name(pointer->place)
                       : is_on_this_stack(pointer->begin) ? "the stack"
                                                          : "ordinary host memory";
  return REFUSE(c, PLACE,
                "%s points into %s (%p), which %s cannot reach. Capture the value itself, or a span of the array.",
                use_text(c, pointer, name), target, (void *)pointer->begin, impel_place_name(c->place));
}

// A pointer just past an array belongs to that array, whatever comes behind it.
static bool ends_array_in_reach(const call *c, const use *pointer) {
  const allocation_extent before = allocation_at(pointer->begin - 1).extent;
  return before.begin && before.begin + before.bytes == pointer->begin && processor_reaches(c->place, before.place);
}

static bool refuse_mixture(call *c, const use *first, const use *second) {
  char first_name[USE_TEXT_BYTES], second_name[USE_TEXT_BYTES];
  return REFUSE(
      c, PLACE,
      "%s is on %s, but %s is on %s. Bring them together with impel_copy, or say where to run with `.on = %s`.",
      use_text(c, first, first_name), impel_place_name(first->place), use_text(c, second, second_name),
      impel_place_name(second->place), first->place.kind == IMPEL_PLACE_SHARDED ? "impel_sharded()" : "place");
}

// Shards spread a call over their devices, device memory ties it to its device, and managed memory draws it there.
static const use *deciding_use(const call *c) {
  const use *decider = NULL;
  for (const use *each = c->uses; each; each = each->next) {
    const impel_place_kind kind = each->place.kind;
    if (kind == IMPEL_PLACE_SHARDED) return each;
    if (kind == IMPEL_PLACE_DEVICE && (!decider || decider->place.kind == IMPEL_PLACE_MANAGED)) decider = each;
    if (kind == IMPEL_PLACE_MANAGED && !decider) decider = each;
  }
  return decider;
}

// Where kernels keep the host from managed memory, it works on a copy, since another thread may start one at any time.
static bool prepare_host(call *c) {
  const device_table *devices = devices_in_use();
  impel_place awaited = impel_host();
  for (use *each = c->uses; each && devices->shares_managed_memory; each = each->next) {
    const bool is_managed = each->place.kind == IMPEL_PLACE_MANAGED;
    if (is_managed && !each->is_raw_pointer && !devices->shares_managed_memory(each->place.device)) {
      each->place.kind = IMPEL_PLACE_DEVICE;
      c->moves_data = true;
    } else if (is_managed || (each->place.kind == IMPEL_PLACE_PINNED && awaited.kind == IMPEL_PLACE_HOST)) {
      awaited = each->place;
    }
  }
  return await_host_access(awaited, &c->why);
}

bool choose_place(call *c) {
  const use *decider = c->place.kind == IMPEL_PLACE_NONE ? deciding_use(c) : NULL;
  c->place = processor_of(decider ? decider->place : c->place);
  if (c->place.kind == IMPEL_PLACE_SHARDED && !check_takes_shards(c, decider)) return false;
  bool has_managed = false;
  for (const use *each = c->uses; each; each = each->next) {
    has_managed |= each->place.kind == IMPEL_PLACE_MANAGED;
    if (processor_reaches(c->place, each->place)) continue;
    if (each->is_raw_pointer && !processor_follows_pointers(c->place, each->place) && !ends_array_in_reach(c, each))
      return refuse_pointer(c, each);
    if (!each->is_raw_pointer && !c->moves_data) return refuse_mixture(c, decider, each);
    if (each->place.kind == IMPEL_PLACE_SHARDED && !check_shards_of(c, each)) return false;
  }
  if (c->place.kind == IMPEL_PLACE_SHARDED) return place_on_shards(c);
  if (c->place.kind == IMPEL_PLACE_HOST && !prepare_host(c)) return false;
  return place_check(c->place, &c->why) && (!has_managed || prefetch_managed(c));
}

static bool writes_spans(const call *c) {
  const impel_type *span = type_of_span(false);
  bool writes = has_new_output_of(c, span);
  for (const use *each = c->uses; each; each = each->next)
    writes |= each->leaf && (each->mode & WRITES) && each->leaf->type == span;
  for (const caller_scalar *each = c->scalars; each; each = each->next) writes |= each->view.type == span;
  return writes;
}

bool check_spans_outlive_call(call *c) {
  char name[USE_TEXT_BYTES];
  for (const use *each = writes_spans(c) ? c->uses : NULL; each; each = each->next)
    if (each->captor && !each->is_raw_pointer && !processor_reaches(c->place, each->place))
      return REFUSE(
          c, PLACE,
          "the spans that it writes would point into a copy of %s, which ends with the call. Bring that to %s first.",
          use_text(c, each, name), impel_place_name(c->place));
  return true;
}
