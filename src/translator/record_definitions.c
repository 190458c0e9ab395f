#include "translator/record_definitions.h"

#include "core/integers.h"

typedef struct writer {
  parser *parser;
  buffer code;
  size_t end_bit; // of the members so far
} writer;

#define WRITE(to, ...) buffer_add(&(to)->parser->memory, &(to)->code, __VA_ARGS__)

// Bit-fields without a name take no part in an initialiser.
static void pad_to(writer *to, size_t bit) {
  while (to->end_bit < bit) {
    const size_t to_next_byte = CHAR_BIT - to->end_bit % CHAR_BIT;
    const size_t bits = bit - to->end_bit < to_next_byte ? bit - to->end_bit : to_next_byte;
    WRITE(to, "unsigned char : %zu; ", bits);
    to->end_bit += bits;
  }
}

static void write_bit_field(writer *to, const c_type *record, const c_member *member) {
  const size_t bit = member->offset * CHAR_BIT + (size_t)member->first_bit, unit = member->type->size * CHAR_BIT;
  const bool is_packed = record->alignment < member->type->alignment || bit % unit + (size_t)member->bits > unit;
  pad_to(to, bit);
  WRITE(to, "%s %s : %d%s; ", member->type->code, member_code(to->parser, record, member), member->bits,
        is_packed ? " __attribute__((packed))" : "");
  to->end_bit += (size_t)member->bits;
}

static void write_field(writer *to, const c_type *record, const c_member *member) {
  const size_t bit = member->offset * CHAR_BIT, alignment = alignment_at(record, member->offset);
  if (round_up(to->end_bit, alignment * CHAR_BIT) != bit) pad_to(to, bit);
  WRITE(to, "%s %s", member->type->code, member_code(to->parser, record, member));
  if (to->end_bit != bit) WRITE(to, " __attribute__((aligned(%zu)))", alignment);
  WRITE(to, "; ");
  to->end_bit = bit + member->type->size * CHAR_BIT;
}

static void write_flexible_array(writer *to, const c_type *record, const c_member *member) {
  const char *item = member->type->target->code;
  WRITE(to, "__forceinline__ %s *%s const volatile { return (%s *)((char *)this + %zu); } ", item,
        member_code(to->parser, record, member), item, member->offset);
}

static void write_members(writer *to, const c_type *record) {
  // In a union these come first, so that empty braces zero it all.
  if (record->is_union || record->is_opaque) WRITE(to, "unsigned char bytes[%zu]; ", record->size);
  to->end_bit = 0;
  for (size_t i = 0; i < record->member_count; i++) {
    const c_member *member = &record->members[i];
    if (record->is_union) to->end_bit = 0;
    if (member->type->size == 0)
      write_flexible_array(to, record, member);
    else if (!member->is_bit_field)
      write_field(to, record, member);
    else if (member->name)
      write_bit_field(to, record, member);
  }
  if (!record->is_union && !record->is_opaque &&
      round_up(to->end_bit, record->alignment * CHAR_BIT) != record->size * CHAR_BIT)
    pad_to(to, record->size * CHAR_BIT);
}

static const char *keyword_of(const c_type *record) { return record->is_union ? "union" : "struct"; }

const char *record_definitions(parser *p) {
  writer to = {.parser = p};
  for (const c_type *record = p->named_records; record; record = record->next_named)
    WRITE(&to, "%s %s;\n", keyword_of(record), record->code);
  for (const c_type *record = p->complete_records; record; record = record->next_complete) {
    WRITE(&to, "%s alignas(%zu) %s { ", keyword_of(record), record->alignment, record->code);
    write_members(&to, record);
    if (is_copied_by_loop(record))
      WRITE(&to, "__forceinline__ %s &operator=(const %s &from) { return impel_copy_object(*this, from); } ",
            record->code, record->code);
    WRITE(&to, "};\nstatic_assert(sizeof(%s) == %zu, \"the device lays this out unlike the host\");\n", record->code,
          record->size);
  }
  return buffer_text(&to.code);
}
