#include "translator/preprocessor/lines.h"

#include <string.h>

// A unit's list starts with its newest declaration.
unsigned file_number_of(const impel_declaration *shared_file) {
  unsigned number = 0;
  for (const impel_declaration *one = shared_file; one; one = one->next) number += one->shared_file != NULL;
  return number;
}

const char *site_file(const impel_unit *unit, unsigned site) {
  for (const impel_declaration *one = unit->declarations; one; one = one->next)
    if (one->shared_file && file_number_of(one) == site >> SITE_LINE_BITS) return one->file;
  return NULL;
}

unsigned site_in(const impel_unit *unit, const char *file, size_t length, long line) {
  for (const impel_declaration *one = unit->declarations; one; one = one->next)
    if (one->shared_file && line >= one->line && strlen(one->file) == length && memcmp(one->file, file, length) == 0)
      return site_number(file_number_of(one), line);
  return 0;
}
