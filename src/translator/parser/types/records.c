// The definitions of structs, unions and enums, laid out as the user's compiler did.
#include "translator/parser/operators.h"
#include "translator/preprocessor/pragmas.h"

static void parse_width(parser *p, c_member *member, declared *one) {
  const uint64_t bits = parse_constant(p, "the width of a bit-field").integer;
  if (one->type->shape != SHAPE_INTEGER || bits > one->type->size * CHAR_BIT) refuse_syntax(p);
  if (one->type->natural) refuse(p, "has a bit-field of a typedef with its own alignment. Use the plain type.");
  if (has_fact(p, IMPEL_FACT_MICROSOFT_BIT_FIELDS))
    refuse(p, "has a bit-field under -mms-bitfields or #pragma ms_struct. Drop that, or use shifts and masks.");
  if (has_fact(p, IMPEL_FACT_UNSIGNED_BIT_FIELDS) && !one->says_signed && !one->is_enum && !one->type->is_unsigned)
    member->type = integer_type(one->type->size, true);
  member->bits = (int)bits;
  parse_attributes(p, one);
}

static c_member parse_member(parser *p, declared specifiers) {
  declared one = parse_declarator(p, specifiers);
  c_member member = {.name = one.name, .type = one.type, .is_bit_field = take(p, ":")};
  if (one.type->shape != SHAPE_ARRAY) complete(p, one.type);
  if (member.is_bit_field) parse_width(p, &member, &one);
  member.alignment = one.alignment;
  member.is_packed = one.is_packed;
  member.is_volatile = one.is_volatile;
  return member;
}

static void parse_members(parser *p, c_type *record) {
  size_t capacity = 0;
  while (!take(p, "}")) {
    if (take(p, ";") || skip_static_assertion(p)) continue;
    const declared specifiers = parse_specifiers(p);
    const bool is_record = specifiers.type->shape == SHAPE_RECORD;
    if (is_record && specifiers.type->name && next_is(p, ";"))
      refuse(p, "has a member `%s` with no name, which only -fms-extensions takes. Name it.", specifiers.type->name);
    if (!is_record && take(p, ";")) continue;
    do {
      const c_member member = parse_member(p, specifiers);
      if (!member.name && !member.is_bit_field && member.type->shape != SHAPE_RECORD) refuse_syntax(p);
      record->members = arena_reserve(&p->memory, record->members, &capacity, record->member_count + 1, sizeof member);
      record->members[record->member_count++] = member;
    } while (take(p, ","));
    if (!next_is(p, "}")) expect(p, ";");
  }
}

// GCC takes the packing at the closing brace, and Clang that at the opening one. Impel's own structs have none.
static size_t packing_of(parser *p, const token *opening, const token *closing) {
  if (opening->pack == PACK_UNKNOWN || opening->pack != closing->pack)
    refuse(p, "has a struct under a layout pragma that Impel cannot follow. Put `#pragma pack(push, N)` before the "
              "struct and `#pragma pack(pop)` after it, both inside or both outside the shared code.");
  if (!p->at.item || !p->at.item->origin) return 0;
  const size_t pack =
      opening->pack == PACK_INHERITED ? facts_of(p) >> IMPEL_PACK_SHIFT & (2 * IMPEL_UNPACKED - 1) : opening->pack;
  return pack == IMPEL_UNPACKED ? 0 : pack;
}

static c_type *define_record(parser *p, const char *tag, bool is_union, declared attributes) {
  c_type *record = tag ? dictionary_get(&p->at.scope->tags, tag) : NULL;
  if (!record || record->is_complete || record->body) record = new_record(p, p->at.scope, tag);
  record->is_union = is_union;
  record->body = advance(p);
  parse_members(p, record);
  const size_t pack = packing_of(p, record->body, p->at.token - 1);
  parse_attributes(p, &attributes);
  for (size_t i = 0; i < record->member_count; i++) record->members[i].is_packed |= attributes.is_packed;
  record->alignment = attributes.alignment;
  lay_out(record, pack, has_fact(p, IMPEL_FACT_PADDING_ALIGNS));
  if (record->size == 0) refuse(p, "has a struct with no fields, which C++ gives another size. Add a field.");
  check_object(p, record->size, record->depth);
  fit_members(p, record);
  add_complete_record(p, record);
  return record;
}

// As in GCC and Clang, an enum is unsigned unless it has a negative value.
static c_type *enum_type(int64_t lowest, uint64_t highest, bool is_packed) {
  size_t size = is_packed ? 1 : sizeof(int);
  while (size < sizeof(int64_t)) {
    const int64_t limit = (int64_t)1 << (size * CHAR_BIT - (lowest < 0));
    if (lowest >= -limit && highest < (uint64_t)limit) break;
    size *= 2;
  }
  return integer_type(size, lowest >= 0);
}

static bool fits_int(const expression *constant) {
  return is_negative(constant) ? (int64_t)constant->integer >= INT_MIN : constant->integer <= INT_MAX;
}

// Clang goes on in a wider type where GCC stops with an error.
static expression successor_of(parser *p, const expression *constant) {
  const expression next = integer_constant(p, constant->type, constant->integer + 1);
  if (next.integer == constant->integer + 1 || constant->type->size == sizeof(long)) return next;
  return integer_constant(p, integer_type(sizeof(long), constant->type->is_unsigned), constant->integer + 1);
}

// A constant that does not fit in an int has the type of its value until the closing brace, and then the enum's.
static c_type *define_enum(parser *p, const char *tag, declared attributes) {
  int64_t lowest = 0;
  uint64_t highest = 0;
  symbol **constants = NULL;
  size_t count = 0, capacity = 0;
  bool all_fit_int = true;
  expect(p, "{");
  for (expression value = integer_constant(p, int_type(), UINT64_MAX); !take(p, "}");) {
    const char *name = expect_name(p);
    parse_attributes(p, &(declared){0});
    value = take(p, "=") ? parse_constant(p, "an enum's value") : successor_of(p, &value);
    if (fits_int(&value)) value = integer_constant(p, int_type(), value.integer);
    all_fit_int &= fits_int(&value);
    constants = arena_reserve(&p->memory, constants, &capacity, count + 1, sizeof(symbol *));
    constants[count++] = declare(p, name, SYMBOL_VALUE, value);
    if (is_negative(&value) && (int64_t)value.integer < lowest) lowest = (int64_t)value.integer;
    if (!is_negative(&value) && value.integer > highest) highest = value.integer;
    if (!next_is(p, "}")) expect(p, ",");
  }
  parse_attributes(p, &attributes);
  if (attributes.alignment) refuse(p, "gives an enum an alignment, which compilers read differently. Use a typedef.");
  c_type *type = enum_type(lowest, highest, attributes.is_packed);
  for (size_t i = 0; i < count && !all_fit_int; i++)
    if (!fits_int(&constants[i]->value) || has_fact(p, IMPEL_FACT_ENUM_CONSTANTS_ALL_WIDEN))
      constants[i]->value = integer_constant(p, type, constants[i]->value.integer);
  if (tag) dictionary_set(&p->memory, &p->at.scope->tags, tag, type);
  return type;
}

c_type *parse_tagged_type(parser *p) {
  const token *keyword = advance(p);
  declared attributes = {0};
  parse_attributes(p, &attributes);
  const char *tag = next_is(p, "{") ? NULL : expect_name(p);
  const bool is_enum = token_is(keyword, "enum"), is_union = token_is(keyword, "union");
  if (next_is(p, "{")) return is_enum ? define_enum(p, tag, attributes) : define_record(p, tag, is_union, attributes);
  // `struct tag;` in a block hides any outer one.
  const bool is_new = p->at.function && next_is(p, ";") && !dictionary_get(&p->at.scope->tags, tag);
  c_type *type = is_new ? NULL : find_tag(p, tag, is_enum);
  return type ? type : new_record(p, p->at.scope, tag);
}
