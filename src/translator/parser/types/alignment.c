// Types whose alignment a typedef or packing has changed. A GPU traps on a misaligned access, so an under-aligned type
// is a type of its own in C++, made of parts that are as little aligned: a number or a pointer sits in the prelude's
// impel_unaligned, an array holds such items, and a record has a twin with such members at the same offsets.
#include "translator/parser/operators.h"

static c_type *copy_of(parser *p, c_type *natural, size_t alignment) {
  c_type *copy = ARENA_NEW(&p->memory, c_type);
  *copy = *natural;
  copy->natural = natural;
  copy->alignment = alignment;
  return copy;
}

static c_type *declared_as(parser *p, const c_type *type, c_type *written) {
  c_type *copy = ARENA_NEW(&p->memory, c_type);
  *copy = *type;
  copy->natural = natural_type((c_type *)type);
  copy->declared = written->declared ? written->declared : written;
  if (type->shape == SHAPE_ARRAY) copy->target = declared_as(p, type->target, written->target);
  return copy;
}

c_type *variable_type(parser *p, c_type *type) {
  return !is_aggregate(type) && is_under_aligned(type) ? declared_as(p, type->natural, type) : type;
}

void fit_members(parser *p, c_type *record) {
  for (size_t i = 0; i < record->member_count; i++) {
    c_member *member = &record->members[i];
    const size_t alignment = alignment_at(record, member->offset);
    if (!member->is_bit_field && alignment < member->type->alignment)
      member->type = declared_as(p, realigned(p, member->type, alignment), member->type);
  }
}

static c_type *twin_of(parser *p, c_type *record, size_t alignment) {
  for (c_type *twin = record->next_twin; twin; twin = twin->next_twin)
    if (twin->alignment == alignment) return twin;
  c_type *twin = copy_of(p, record, alignment);
  record->next_twin = twin;
  twin->code = unique_name(p, "unaligned");
  twin->entry = NULL;
  twin->next_complete = NULL;
  twin->next_named = p->named_records;
  p->named_records = twin;
  twin->members = arena_take(&p->memory, record->member_count * sizeof *twin->members);
  for (size_t i = 0; i < record->member_count; i++) twin->members[i] = record->members[i];
  fit_members(p, twin);
  add_complete_record(p, twin);
  return twin;
}

c_type *realigned(parser *p, c_type *type, size_t alignment) {
  c_type *natural = natural_type(type->shape == SHAPE_ARRAY ? type : complete(p, type));
  if (alignment == natural->alignment) return natural;
  if (alignment > natural->alignment) return copy_of(p, natural, alignment);
  if (natural->shape == SHAPE_RECORD) return twin_of(p, natural, alignment);
  if (natural->shape == SHAPE_ARRAY) {
    c_type *array = array_type(&p->memory, realigned(p, natural->target, alignment), natural->length);
    array->natural = natural;
    return array;
  }
  c_type *wrapped = copy_of(p, natural, alignment);
  wrapped->code = CODE(p, "impel_unaligned<%s, %zu>", natural->code, alignment);
  wrapped->members = ARENA_NEW(&p->memory, c_member);
  *wrapped->members = (c_member){.name = "value", .type = natural};
  return wrapped;
}

// C lets a pointer into a packed struct become a plain one, and most processors then read through it.
void note_pointer_conversion(parser *p, const c_type *from, const c_type *to) {
  p->hides_misalignment |= from->shape == SHAPE_POINTER && is_under_aligned(from->target) &&
                           (to->target->alignment > from->target->alignment ||
                            (to->target->shape == SHAPE_RECORD && !to->target->is_complete));
}

expression without_trust_in_alignment(parser *p, expression pointer) {
  c_type *target = pointer.type->target;
  if (target->alignment <= 1) return pointer;
  c_type *loose =
      pointer_type(&p->memory, declared_as(p, realigned(p, target, 1), target), pointer.type->target_is_const);
  loose->target_is_volatile = pointer.type->target_is_volatile;
  pointer.type = loose;
  pointer.code = CODE(p, "((%s)(%s))", loose->code, pointer.code);
  return pointer;
}
