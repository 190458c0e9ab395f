// A fault in shared code carries its file and line as one number, which is the same in every process. 0 is no site.
#ifndef IMPEL_TRANSLATOR_PREPROCESSOR_LINES_H
#define IMPEL_TRANSLATOR_PREPROCESSOR_LINES_H

#include <impel/detail/declare.h>

enum { SITE_LINE_BITS = 20, SITE_FILE_BITS = 11 };

// A file's number is one more than the count of the unit's uses of IMPEL_BEGIN_SHARED that were loaded before it.
static inline unsigned site_number(unsigned file_number, long line) {
  const bool fits = file_number > 0 && file_number < 1U << SITE_FILE_BITS && line > 0 && line < 1L << SITE_LINE_BITS;
  return fits ? file_number << SITE_LINE_BITS | (unsigned)line : 0;
}

static inline int site_line(unsigned site) { return (int)(site & ((1U << SITE_LINE_BITS) - 1)); }

// Null if the site is none of the unit's.
const char *site_file(const impel_unit *unit, unsigned site);

// 0 unless the first `length` characters of `file` name a file with shared code.
unsigned site_in(const impel_unit *unit, const char *file, size_t length, long line);

unsigned file_number_of(const impel_declaration *shared_file);

#endif
