// The first half of a declaration: its base type, qualifiers and attributes.
#include "translator/parser/operators.h"

enum { LARGEST_ALIGNMENT = 1 << 16, DEFAULT_ALIGNMENT = 16 };

static void raise_alignment(parser *p, declared *of, uint64_t alignment) {
  if (alignment > LARGEST_ALIGNMENT) refuse(p, "asks for an alignment above %d. Use a smaller one.", LARGEST_ALIGNMENT);
  if (alignment > of->alignment) of->alignment = alignment;
}

static void parse_alignment(parser *p, declared *of) {
  expect(p, "(");
  raise_alignment(p, of,
                  starts_declaration(p, p->at.token) ? complete(p, parse_type_name(p).type)->alignment
                                                     : parse_constant(p, "an alignment").integer);
  expect(p, ")");
}

static bool is_attribute(parser *p, const token *word, const char *name) {
  return token_is(word, name) || token_is(word, CODE(p, "__%s__", name));
}

// Most attributes are hints. Those that change a layout are followed, and those that change a meaning are refused.
static void parse_attribute(parser *p, declared *of) {
  const token *word = advance(p);
  static const char *const refused[] = {
      "vector_size", "ext_vector_type",      "mode",         "cleanup", "transparent_union",
      "ms_struct",   "scalar_storage_order", "overloadable", "alias",   "copy"};
  for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
    if (is_attribute(p, word, refused[i])) refuse(p, "uses the attribute `%s`. Write it in standard C11.", word->text);
  of->is_packed |= is_attribute(p, word, "packed");
  of->is_always_inline |= is_attribute(p, word, "always_inline");
  if (!is_attribute(p, word, "aligned")) {
    if (next_is(p, "(")) skip_brackets(p);
  } else if (next_is(p, "(")) {
    parse_alignment(p, of);
  } else {
    raise_alignment(p, of, DEFAULT_ALIGNMENT);
  }
}

void parse_attributes(parser *p, declared *of) {
  while (take(p, "__attribute__")) {
    expect(p, "(");
    expect(p, "(");
    while (!take(p, ")"))
      if (!take(p, ",")) parse_attribute(p, of);
    expect(p, ")");
  }
}

static declared declared_like(expression value) {
  return (declared){.type = value.type->declared ? value.type->declared : value.type, .is_volatile = value.is_volatile};
}

static void parse_typeof(parser *p, declared *into) {
  expect(p, "(");
  const declared inner =
      starts_declaration(p, p->at.token) ? parse_type_name(p) : declared_like(parse_unevaluated(p, parse_expression));
  into->type = inner.type;
  into->is_const |= inner.is_const;
  into->is_volatile |= inner.is_volatile;
  into->is_enum = inner.is_enum;
  expect(p, ")");
}

// A name that is not shared becomes an incomplete type, to which a pointer can still point.
static void parse_typedef_name(parser *p, declared *into) {
  const char *name = advance(p)->text;
  const symbol *found = find_name(p, name);
  if (found && found->kind != SYMBOL_TYPE) refuse_syntax(p);
  into->is_const |= found && found->is_const;
  into->is_volatile |= found && found->is_volatile;
  into->says_signed |= found && found->says_signed;
  into->is_enum = found && found->is_enum;
  if (!found) refuse_if_unlisted_macro(p, name);
  into->type = found ? found->value.type : find_tag(p, name, false);
  if (!into->type) into->type = new_record(p, &p->file, name);
}

// The keywords of a basic type come in any order.
typedef struct basic_words {
  bool any, is_void, is_bool, is_char, is_short, is_long, is_huge, is_float, is_double, is_complex, is_signed,
      is_unsigned, is_float16, is_bfloat16;
} basic_words;

static void note_basic_word(parser *p, basic_words *words) {
  const token *word = advance(p);
  if (token_is(word, "_Atomic")) refuse(p, "uses `_Atomic`. Use a plain number with impel_atomic_add and its kin.");
  words->any = true;
  words->is_void |= token_is(word, "void");
  words->is_bool |= token_is(word, "_Bool");
  words->is_char |= token_is(word, "char");
  words->is_short |= token_is(word, "short");
  words->is_long |= token_is(word, "long");
  words->is_huge |= token_is(word, "__int128");
  words->is_float |= token_is(word, "float");
  words->is_float16 |= token_is(word, "_Float16");
  words->is_bfloat16 |= token_is(word, "__bf16");
  words->is_double |= token_is(word, "double");
  words->is_complex |= token_is(word, "_Complex");
  words->is_signed |= token_is(word, "signed");
  words->is_unsigned |= token_is(word, "unsigned");
}

static c_type *basic_type(parser *p, basic_words words) {
  if (words.is_complex) {
    if (!words.is_float && !words.is_double) refuse(p, "uses a `_Complex` of neither float nor double.");
    words.is_complex = false;
    return complex_type(basic_type(p, words));
  }
  if (words.is_void) return void_type();
  if (words.is_bool) return number_type(IMPEL_KIND_BOOL);
  if (words.is_float16 || words.is_bfloat16)
    return number_type(words.is_float16 ? IMPEL_KIND_FLOAT16 : IMPEL_KIND_BFLOAT16);
  if (words.is_float) return number_type(IMPEL_KIND_FLOAT);
  if (words.is_double) return number_type(words.is_long ? IMPEL_KIND_LONG_DOUBLE : IMPEL_KIND_DOUBLE);
  if (words.is_char) return words.is_signed || words.is_unsigned ? integer_type(1, words.is_unsigned) : char_type(p);
  if (words.is_short) return integer_type(sizeof(short), words.is_unsigned);
  if (words.is_huge) return integer_type(2 * sizeof(long), words.is_unsigned);
  return integer_type(words.is_long ? sizeof(long) : sizeof(int), words.is_unsigned);
}

static void parse_modifier(parser *p, declared *into) {
  if (next_is(p, "__attribute__")) {
    parse_attributes(p, into);
    return;
  }
  const token *word = advance(p);
  if (token_is(word, "_Alignas")) parse_alignment(p, into);
  into->is_const |= token_is(word, "const");
  into->is_volatile |= token_is(word, "volatile");
  into->is_static |= token_is(word, "static") || token_is(word, "_Thread_local");
  into->is_extern |= token_is(word, "extern");
  into->is_typedef |= token_is(word, "typedef");
}

declared parse_specifiers(parser *p) {
  declared result = {0};
  basic_words words = {0};
  descend(p);
  for (;;) {
    const token *next = p->at.token;
    if (next->kind == TOKEN_MODIFIER) {
      parse_modifier(p, &result);
    } else if (token_starts_tag(next)) {
      result.is_enum = token_is(next, "enum");
      result.type = parse_tagged_type(p);
    } else if (take(p, "__typeof__")) {
      parse_typeof(p, &result);
    } else if (next->kind == TOKEN_TYPE_WORD) {
      result.takes_type_of_value |= token_is(next, "__auto_type");
      note_basic_word(p, &words);
    } else if (next->kind == TOKEN_NAME && !result.type && !words.any) {
      parse_typedef_name(p, &result);
    } else {
      break;
    }
  }
  ascend(p);
  if (!result.type && !words.any) refuse_syntax(p);
  if (!result.type) result.type = basic_type(p, words);
  result.says_signed |= words.is_signed;
  return result;
}

bool starts_declaration(parser *p, const token *first) {
  if (first->kind != TOKEN_NAME) return first->kind == TOKEN_TYPE_WORD || first->kind == TOKEN_MODIFIER;
  const symbol *found = find_name(p, first->text);
  if (found) return found->kind == SYMBOL_TYPE;
  // Only a type can stand before a name, or before a star that nothing follows.
  return first[1].kind == TOKEN_NAME || (token_is(first + 1, "*") && token_is(first + 2, ")"));
}
