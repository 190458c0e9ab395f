#include "algorithms/parts/print.h"

#include "algorithms/parts/steps.h"

#include <errno.h>
#include <float.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH_BYTES = MAX_ELEMENT_BYTES };

static bool reads_back(const char *digits, long double value, const impel_type *type) {
  const impel_type *widest = type_of_kind(IMPEL_KIND_LONG_DOUBLE);
  long double read = type->kind == IMPEL_KIND_FLOAT    ? strtof(digits, NULL)
                     : type->kind == IMPEL_KIND_DOUBLE ? strtod(digits, NULL)
                                                       : strtold(digits, NULL),
              stored;
  type_convert_one(&stored, type, &read, widest);
  type_convert_one(&read, widest, &stored, type);
  return read == value;
}

static void print_integer(FILE *file, const impel_type *type, const void *element) {
  __uint128_t bits;
  type_convert_one(&bits, type_of_kind(IMPEL_KIND_UINT128), element, type);
  const bool is_negative = type_is_signed(type) && (__int128_t)bits < 0;
  char digits[48] = "", *first = digits + sizeof digits - 1;
  if (is_negative) bits = -bits;
  do *--first = (char)('0' + bits % 10);
  while ((bits /= 10) != 0);
  fprintf(file, "%s%s", is_negative ? "-" : "", first);
}

// It has the fewest digits that read back, but no exponent that six digits would do without.
static void print_float(FILE *file, const impel_type *type, const void *element, bool with_plus) {
  long double value;
  type_convert_one(&value, type_of_kind(IMPEL_KIND_LONG_DOUBLE), element, type);
  // In many locales the radix point is a comma, which here separates elements. The C locale takes no allocation.
  const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), callers = uselocale(plain);
  char digits[64];
  for (int precision = type_is_half(type) ? 1 : FLT_DIG; precision <= LDBL_DECIMAL_DIG; precision++) {
    snprintf(digits, sizeof digits, "%.*Lg", precision, value);
    if (reads_back(digits, value, type)) break;
  }
  if (type_is_half(type)) snprintf(digits, sizeof digits, "%g", strtod(digits, NULL));
  uselocale(callers);
  if (plain) freelocale(plain);
  fprintf(file, "%s%s", with_plus && digits[0] != '-' ? "+" : "", digits);
}

static void print_element(FILE *file, const impel_type *type, const char *element);

static void print_list(FILE *file, const impel_type *type, const char *elements, size_t count) {
  for (size_t i = 0; i < count; i++) {
    fputs(i > 0 ? ", " : "", file);
    print_element(file, type, elements + i * type->size);
  }
}

static void print_element(FILE *file, const impel_type *type, const char *element) {
  if (type_is_integer(type)) {
    print_integer(file, type, element);
  } else if (type_is_float(type)) {
    print_float(file, type, element, false);
  } else if (type_is_complex(type)) {
    print_float(file, type->fields[0].type, element, false);
    print_float(file, type->fields[1].type, element + type->fields[1].offset, true);
    fputs("i", file);
  } else if (type->class == TYPE_STRUCT) {
    for (const field *part = type->fields; part < type->fields + type->field_count; part++) {
      fprintf(file, "%s.%s = %s", part == type->fields ? "{" : ", ", part->name, part->is_array ? "{" : "");
      print_list(file, part->type, element + part->offset, part->count);
      fputs(part->is_array ? "}" : "", file);
    }
    fputs("}", file);
  } else {
    for (size_t i = 0; i < type->size; i++) fprintf(file, "%s%02x", i == 0 ? "<" : " ", (unsigned char)element[i]);
    fputs(">", file);
  }
}

const char *element_in_words(call *c, const impel_type *type, const void *element) {
  enum { LONGEST = 160 };
  char *words = element ? call_memory(c, LONGEST + sizeof "...") : NULL;
  FILE *file = words ? fmemopen(memset(words, 0, LONGEST + sizeof "..."), LONGEST + 1, "w") : NULL;
  if (!file) return "an element";
  print_element(file, type, element);
  fclose(file);
  if (strlen(words) >= LONGEST) memcpy(words + LONGEST, "...", sizeof "...");
  return words;
}

impel_status(impel_print)(FILE *file, const impel_range *range, const impel_site *site) {
  call c;
  call_begin(&c, "impel_print", SITE_ONLY(site), 0);
  if (!file) REFUSE(&c, ARGUMENT, "%s is a null pointer. Did fopen fail?", argument_text(&c, 0));
  view *source = open_input(&c, range, 1);
  allow_chunks(&c, source->length, 0);
  if (!call_start(&c)) return call_end(&c);

  const size_t size = source->type->size;
  const int64_t batch = source->length < (int64_t)(BATCH_BYTES / size) ? source->length : (int64_t)(BATCH_BYTES / size);
  view *there = view_scratch(&c, source->type, batch);
  char *here = call_memory_on(&c, impel_host(), (size_t)batch * size);
  const char *separator = "[";
  for (int64_t begin = 0; begin < source->length; begin += batch) {
    const int64_t count = batch < source->length - begin ? batch : source->length - begin;
    if (!assign(&c, there, view_slice(&c, source, begin, begin + count)) ||
        !call_move(&c, here, impel_host(), there->data, c.place, (size_t)count * size))
      return call_end(&c);
    fputs(separator, file);
    separator = ", ";
    print_list(file, source->type, here, (size_t)count);
  }
  if (fputs(source->length > 0 ? "]\n" : "[]\n", file) == EOF || ferror(file))
    REFUSE(&c, ARGUMENT, "%s cannot be written: %s.", argument_text(&c, 0), strerror(errno));
  return call_end(&c);
}
