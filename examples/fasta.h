// Reads a FASTA file of one sequence.
#ifndef FASTA_H
#define FASTA_H

#include "example.h"

#include <impel.h>

#include <ctype.h>
#include <errno.h>
#include <string.h>

enum { MAX_BASES = 100000000 };

static inline void refuse_format(const char *path, int first_byte) {
  quit("%s is not FASTA: %s.", path,
       first_byte == EOF    ? "it is empty"
       : first_byte == 0x1f ? "it is compressed; unpack it with gunzip"
       : first_byte == '@'  ? "it looks like FASTQ"
       : first_byte >= 0xfe ? "it is UTF-16; save it as UTF-8"
                            : "it does not start with a '>' line");
}

// The bases in upper case, as an array on `place`.
static inline impel_range read_fasta(const char *path, impel_place place) {
  FILE *file = fopen(path, "rb");
  if (!file) quit("%s: %s", path, strerror(errno));
  (void)!fscanf(file, "\xef\xbb\xbf"); // a byte order mark
  char *bases = malloc(MAX_BASES);     // only the pages in use cost memory
  if (!bases) quit("%s: %s", path, strerror(errno));

  size_t length = 0, line = 1;
  bool has_title = false, in_title = false;
  for (int before = 0, byte; (byte = getc(file)) != EOF; before = byte) {
    line += byte == '\r' || (byte == '\n' && before != '\r');
    in_title &= byte != '\r' && byte != '\n';
    if (in_title || isspace(byte)) continue;
    if (byte == '>' && has_title) quit("%s:%zu: a second sequence starts here. Give one in each file.", path, line);
    if (byte == '>') {
      has_title = in_title = true;
      continue;
    }
    if (!has_title) refuse_format(path, byte);
    if (!isalpha(byte)) quit("%s:%zu: '%c' (byte %d) is not a base.", path, line, isprint(byte) ? byte : '?', byte);
    if (length == MAX_BASES) quit("%s has more than %d bases.", path, MAX_BASES);
    bases[length++] = (char)toupper(byte);
  }
  if (ferror(file)) quit("%s: %s", path, strerror(errno));
  if (!has_title) refuse_format(path, EOF);
  if (length == 0) quit("%s has a title, but no bases.", path);
  fclose(file);

  const impel_range sequence = impel_clone(place, impel_wrap(char, bases, length));
  free(bases);
  return sequence;
}

#endif
