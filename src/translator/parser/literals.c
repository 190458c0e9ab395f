// The values and types of numbers, characters and strings.
#include "translator/parser/access.h"
#include "translator/parser/operators.h"

#include <locale.h>
#include <stdlib.h>
#include <strings.h>

enum { BINARY = 2, OCTAL = 8, DECIMAL = 10, HEXADECIMAL = 16, NO_DIGIT = 99 };

static int digit_value(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  if (c >= 'a' && c <= 'f') return c - 'a' + DECIMAL;
  if (c >= 'A' && c <= 'F') return c - 'A' + DECIMAL;
  return NO_DIGIT;
}

static uint64_t read_digits(const char **at, int base, int most) {
  uint64_t value = 0;
  for (; most > 0 && digit_value(**at) < base; most--) value = value * (unsigned)base + (unsigned)digit_value(*(*at)++);
  return value;
}

static bool has_prefix(const char *number, const char *letters) {
  return number[0] == '0' && number[1] && strchr(letters, number[1]);
}

_Noreturn static void refuse_number(parser *p, const char *number) {
  refuse(p, "has the number `%.100s`, whose type a GPU lacks. Use an integer, a float or a double.", number);
}

static expression read_real(parser *p, const char *number) {
  const char last = number[strlen(number) - 1];
  const bool has_suffix = strchr("fFlL", last);
  const impel_kind kind = strchr("lL", last)                                      ? IMPEL_KIND_LONG_DOUBLE
                          : has_suffix || has_fact(p, IMPEL_FACT_FLOAT_CONSTANTS) ? IMPEL_KIND_FLOAT
                                                                                  : IMPEL_KIND_DOUBLE;
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!plain) arena_out_of_memory(&p->memory);
  char *end;
  const long double value = kind == IMPEL_KIND_FLOAT    ? strtof_l(number, &end, plain)
                            : kind == IMPEL_KIND_DOUBLE ? strtod_l(number, &end, plain)
                                                        : strtold_l(number, &end, plain);
  freelocale(plain);
  if (strlen(end) != has_suffix) refuse_number(p, number);
  return real_constant(p, number_type(kind), value);
}

// The first type that holds the value. Only a number that is not decimal can become unsigned by its size.
static expression read_integer(parser *p, const char *number) {
  const int base = has_prefix(number, "xX")   ? HEXADECIMAL
                   : has_prefix(number, "bB") ? BINARY
                   : *number == '0'           ? OCTAL
                                              : DECIMAL;
  const char *suffix = number + (base == HEXADECIMAL || base == BINARY ? 2 : 0);
  const uint64_t value = read_digits(&suffix, base, INT_MAX);
  if (suffix[strspn(suffix, "uUlL")]) refuse_number(p, number);
  const bool is_unsigned = strpbrk(suffix, "uU");
  if (base == DECIMAL && !is_unsigned && value > LONG_MAX)
    refuse(p, "has the number `%.100s`, to which compilers give different types. Add a U.", number);
  const bool is_long = strpbrk(suffix, "lL") || value > (is_unsigned || base != DECIMAL ? UINT_MAX : INT_MAX);
  return integer_constant(
      p, integer_type(is_long ? sizeof(long) : sizeof(int), is_unsigned || value > (is_long ? LONG_MAX : INT_MAX)),
      value);
}

expression parse_number(parser *p) {
  const char *number = advance(p)->text;
  if (!strpbrk(number, has_prefix(number, "xX") ? ".pP" : ".eE")) return read_integer(p, number);
  const size_t length = strlen(number);
  if (length > 3 && strcasecmp(number + length - 3, "f16") == 0) {
    const bool is_brain = strchr("bB", number[length - 4]);
    const expression wide = read_real(p, CODE(p, "%.*sL", (int)length - 3 - is_brain, number));
    return converted(p, converted(p, wide, number_type(IMPEL_KIND_DOUBLE)),
                     number_type(is_brain ? IMPEL_KIND_BFLOAT16 : IMPEL_KIND_FLOAT16));
  }
  const char *unit = strpbrk(number, "iIjJ"); // GNU's imaginary numbers, of which <complex.h> makes I
  if (!unit) return read_real(p, number);
  const expression part = read_real(p, CODE(p, "%.*s%s", (int)(unit - number), number, unit + 1));
  return complex_number(p, integer_constant(p, int_type(), 0), part);
}

// `at` is just after the backslash.
static char read_escape(parser *p, const char **at) {
  static const char letters[] = "abefnrtv", meanings[] = "\a\b\033\f\n\r\t\v";
  enum { OCTAL_DIGITS = 3 };
  if (digit_value(**at) < OCTAL) return (char)read_digits(at, OCTAL, OCTAL_DIGITS);
  const char letter = *(*at)++;
  if (letter == 'x') return (char)read_digits(at, HEXADECIMAL, INT_MAX);
  if (letter == 'u' || letter == 'U') refuse(p, "has a \\u escape. Write the character itself, or its bytes.");
  const char *known = strchr(letters, letter);
  if (known) return meanings[known - letters];
  return letter;
}

static void read_quoted(parser *p, buffer *bytes) {
  const char *at = advance(p)->text;
  if (strncmp(at, "u8", 2) == 0) at += 2;
  const char quote = *at++;
  if (quote != '"' && quote != '\'') refuse(p, "has a wide character or string. Use numbers, or a plain string.");
  bytes->data = arena_reserve(&p->memory, bytes->data, &bytes->capacity, bytes->length + strlen(at) + 1, 1);
  while (*at && *at != quote) {
    char byte = *at++;
    if (byte == '\\' && *at) byte = read_escape(p, &at);
    bytes->data[bytes->length++] = byte;
  }
}

expression parse_character(parser *p) {
  buffer bytes = {0};
  read_quoted(p, &bytes);
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.length; i++) value = value << CHAR_BIT | (unsigned char)bytes.data[i];
  return converted(p, integer_constant(p, bytes.length == 1 ? char_type(p) : int_type(), value), int_type());
}

buffer parse_string_bytes(parser *p) {
  buffer bytes = {0};
  do read_quoted(p, &bytes);
  while (p->at.token->kind == TOKEN_STRING);
  return bytes;
}

// For guards it becomes a constant, which has one address.
expression string_expression(parser *p, const char *bytes, size_t length) {
  expression string = computed(p, checked_array_type(p, char_type(p), length + 1), quoted(p, bytes, length));
  if (p->guards) {
    const char *name = unique_name(p, "string");
    buffer_add(&p->memory, &p->constants, "[[maybe_unused]] __device__ const char %s[] = %s;\n", name, string.code);
    string.code = name;
    string.within = unnamed_object(p, string, true);
  }
  string.code = CODE(p, "((%s *)%s)", char_type(p)->code, string.code);
  return string;
}
