// Reads a sparse matrix of real numbers in Matrix Market's coordinate format.
#ifndef MATRIX_MARKET_H
#define MATRIX_MARKET_H

#include "example.h"

#include <impel.h>

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

IMPEL_STRUCT(entry, {
  int32_t row, column; // from 0
  double value;
});

typedef struct matrix {
  size_t rows, columns;
  impel_range entries; // on the host, in the file's order
} matrix;

typedef struct reader {
  const char *path;
  FILE *file;
  char *text;
  size_t room, line;
} reader;

static inline bool next_line(reader *in) {
  in->line++;
  const bool has_line = getline(&in->text, &in->room, in->file) >= 0;
  if (ferror(in->file)) quit("%s: %s", in->path, strerror(errno));
  return has_line;
}

// Reads the next line that is neither blank nor a comment, as exactly `count` numbers.
static inline bool next_numbers(reader *in, double *numbers, int count) {
  char first;
  do
    if (!next_line(in)) return false;
  while (sscanf(in->text, " %c", &first) != 1 || first == '%');
  char *rest = in->text;
  int found = 0;
  for (char *end; found < count; found++, rest = end) {
    numbers[found] = strtod(rest, &end);
    if (end == rest || (*end && !isspace((unsigned char)*end))) break;
  }
  if (found < count || sscanf(rest, " %c", &first) == 1)
    quit("%s:%zu: expected %d numbers, with spaces between them.", in->path, in->line, count);
  return true;
}

static inline int32_t whole_number(const reader *in, double number, const char *name, int32_t least, size_t most) {
  if (!(number >= least && number <= (double)most) || number != (int32_t)number)
    quit("%s:%zu: the %s is %g, but must be a whole number from %d to %zu.", in->path, in->line, name, number, least,
         most);
  return (int32_t)number;
}

static inline matrix read_matrix(const char *path) {
  reader in = {.path = path, .file = fopen(path, "rb")};
  if (!in.file) quit("%s: %s", path, strerror(errno));
  (void)!fscanf(in.file, "\xef\xbb\xbf "); // a byte order mark
  char banner[16], format[16], field[16], symmetry[16];
  if (!next_line(&in) || sscanf(in.text, "%15s %*s %15s %15s %15s", banner, format, field, symmetry) != 4 ||
      strcasecmp(banner, "%%MatrixMarket") != 0)
    quit("%s does not start with a %%%%MatrixMarket line in ASCII.", path);
  const bool is_pattern = strcasecmp(field, "pattern") == 0, is_symmetric = strcasecmp(symmetry, "symmetric") == 0;
  if (strcasecmp(format, "coordinate") != 0 || strcasecmp(field, "complex") == 0 ||
      (!is_symmetric && strcasecmp(symmetry, "general") != 0))
    quit("%s is '%s %s %s'. Give coordinates of real numbers, general or symmetric.", path, format, field, symmetry);

  double numbers[3];
  if (!next_numbers(&in, numbers, 3))
    quit("%s has no line of sizes after its comments. Lines end with LF or CRLF.", path);
  matrix read = {.rows = (size_t)whole_number(&in, numbers[0], "number of rows", 1, INT32_MAX),
                 .columns = (size_t)whole_number(&in, numbers[1], "number of columns", 1, INT32_MAX)};
  if (is_symmetric && read.rows != read.columns) quit("%s is symmetric, but not square.", path);
  const size_t stated = (size_t)whole_number(&in, numbers[2], "number of entries", 0, INT32_MAX);
  read.entries = impel_alloc(impel_host(), entry, is_symmetric ? 2 * stated : stated);
  entry *entries;
  IMPEL_CHECK(impel_host_pointer(&entries, read.entries));

  size_t found = 0, length = 0;
  for (; next_numbers(&in, numbers, is_pattern ? 2 : 3); found++) {
    if (found == stated) quit("%s:%zu: the file states only %zu entries.", path, in.line, stated);
    const entry one = {whole_number(&in, numbers[0], "row", 1, read.rows) - 1,
                       whole_number(&in, numbers[1], "column", 1, read.columns) - 1, is_pattern ? 1 : numbers[2]};
    entries[length++] = one;
    if (is_symmetric && one.row != one.column) entries[length++] = (entry){one.column, one.row, one.value};
  }
  if (found < stated) quit("%s states %zu entries, but ends after %zu.", path, stated, found);
  IMPEL_CHECK(impel_resize(&read.entries, length));
  free(in.text);
  fclose(in.file);
  return read;
}

#endif
