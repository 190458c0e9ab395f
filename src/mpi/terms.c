#include "mpi/terms.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The digest is FNV-1a.
#define DIGEST_START UINT64_C(0xcbf29ce484222325)
#define DIGEST_PRIME UINT64_C(0x100000001b3)

void extend_term(collective *c, const void *bytes, size_t count) {
  if (!is_ok(c)) return;
  term *latest = &c->terms[c->term_count - 1];
  for (size_t i = 0; i < count; i++) latest->digest = (latest->digest ^ ((const uint8_t *)bytes)[i]) * DIGEST_PRIME;
}

void state_term(collective *c, const char *subject, const char *format, ...) {
  if (!is_ok(c)) return;
  c->subjects[c->term_count] = subject;
  c->if_different[c->term_count] = IMPEL_ERROR_ARGUMENT;
  term *added = &c->terms[c->term_count++];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(added->text, sizeof added->text, format, arguments);
  va_end(arguments);
  added->digest = DIGEST_START;
  extend_term(c, added->text, strlen(added->text));
}

void state_type(collective *c, const char *subject, const impel_type *type) {
  const size_t size = impel_type_size(type);
  if (impel_type_kind(type) != IMPEL_KIND_OTHER)
    state_term(c, subject, "%s", impel_type_name(type));
  else
    state_term(c, subject, "%s (%zu bytes)", impel_type_name(type), size);
  extend_term(c, &size, sizeof size);
  if (is_ok(c)) c->if_different[c->term_count - 1] = IMPEL_ERROR_TYPE;
}

void state_function(collective *c, const char *subject, impel_function given, const char *if_left_out) {
  const char *name = impel_function_name(given);
  state_term(c, subject, "%s", name ? name : if_left_out);
}

void state_order(collective *c) {
  state_function(c, "`.less`", c->given.less, "the built-in order");
  state_term(c, "`.descending`", "%s", c->given.descending ? "true" : "false");
}

// The value as impel_print shows it, for the caller to free.
static char *printed(collective *c, const impel_value *value) {
  const impel_range one = impel_wrap_typed(value->type, (void *)(value->large ? value->large : value->bytes), 1, true);
  char *text = NULL;
  size_t length;
  FILE *stream = open_memstream(&text, &length);
  if (stream) LOCAL(c, (impel_print)(stream, &one, NULL));
  if (!stream || fclose(stream) != 0 || !text)
    refuse(c, IMPEL_ERROR_MEMORY, "the host has no room to compare `.init`.");
  return text;
}

// Values are compared as text, because their padding may differ. For that reason an opaque part, which is shown as
// bytes in angle brackets, ends the comparison.
void state_init(collective *c) {
  char *text = is_ok(c) && c->given.init.type ? printed(c, &c->given.init) : NULL;
  const char *value = is_ok(c) && text ? text + strlen("[") : "none";
  const size_t length = strcspn(value, "<]");
  state_term(c, "`.init`", "%.*s", (int)length, value);
  extend_term(c, value, length);
  free(text);
}

void compare_terms(collective *c) {
  term roots[MAX_TERMS];
  memcpy(roots, c->terms, sizeof roots);
  if (!SHARED(c, MPI_Bcast(roots, sizeof roots, MPI_BYTE, ROOT, c->comm))) return;
  for (int i = 0; i < c->term_count; i++) {
    if (roots[i].digest == c->terms[i].digest) continue;
    const bool shows = strcmp(roots[i].text, c->terms[i].text) != 0;
    refuse(c, c->if_different[i],
           "the ranks disagree about %s: it has %s, and rank %d has %s%s. Make it the same on all ranks.",
           c->subjects[i], c->terms[i].text, ROOT, roots[i].text, shows ? "" : " with other values");
  }
}

bool check_copy(collective *c, const impel_range *out, const impel_range *in) {
  const impel_range none = impel_slice(*in, 0, 0);
  return deliver(c, out, &none);
}

void check_output(collective *c, const impel_range *out, const impel_type *type, size_t length) {
  const impel_range model = impel_wrap_typed(type, NULL, 0, true);
  if (check_copy(c, out, &model) && impel_length(*out) < length)
    refuse(c, IMPEL_ERROR_BOUNDS, "the output has too few elements: needs %zu, has %zu. Make it longer.", length,
           impel_length(*out));
}

void check_new_array(collective *c, const impel_range *part) {
  if (!part) refuse(c, IMPEL_ERROR_ARGUMENT, "the output is a null pointer. Pass the address of an impel_range.");
}
