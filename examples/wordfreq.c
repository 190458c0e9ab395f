// wordfreq FILE: the twenty most frequent words of a text. A word is a run of the letters a to z, in either case.
#define _POSIX_C_SOURCE 200809L
#include "example.h"

#include <impel.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { SHOWN_WORDS = 20, PIECE_BYTES = 1 << 26 };

IMPEL_MAP(char, letter_or_zero, (uint8_t byte), { return (uint8_t)((byte | 32) - 'a') < 26 ? (char)(byte | 32) : 0; });

IMPEL_MAP(bool, starts_word, (char before, char letter), { return (letter != 0) > (before != 0); });

IMPEL_MAP_WITH(impel_span, word_at, (impel_span text;), (int64_t start), {
  int64_t end = start;
  while (end < env.text.length && impel_at(char, env.text, end) != 0) end++;
  return impel_subspan(env.text, start, end);
});

static impel_range map_file(const char *path) {
  struct stat about;
  const int file = open(path, O_RDONLY | O_NONBLOCK);
  if (file < 0 || fstat(file, &about) != 0) quit("%s: %s", path, strerror(errno));
  if (!S_ISREG(about.st_mode)) quit("%s is not a regular file.", path);
  if (about.st_size == 0) quit("%s is empty.", path);
  const uint8_t *bytes = mmap(NULL, (size_t)about.st_size, PROT_READ, MAP_PRIVATE, file, 0);
  if (bytes == MAP_FAILED) quit("%s: %s", path, strerror(errno));
  return impel_wrap(uint8_t, bytes, (size_t)about.st_size);
}

// Appends the distinct words that start from `begin` up to `end`, with their counts.
static void tally(impel_range *words, impel_range *counts, impel_range text, size_t begin, size_t end) {
  IMPEL_SCOPED impel_range starts = {0}, distinct = {0}, repeats = {0};
  size_t n;
  const impel_range flags =
      impel_map(starts_word, impel_slice(text, begin - 1, end - 1), impel_slice(text, begin, end));
  IMPEL_CHECK(impel_copy_if(&starts, &n, impel_slice(impel_iota(end), begin, end), impel_is_true, .keys = flags));
  const impel_range found = impel_map(impel_bind(word_at, impel_span_of(text)), starts);
  IMPEL_CHECK(impel_reduce_by_unsorted_key(&distinct, &repeats, &n, found, impel_constant(1, n)));
  IMPEL_CHECK(impel_append(words, distinct));
  IMPEL_CHECK(impel_append(counts, repeats));
}

static void check_encoding(const char *path, impel_range text) {
  enum { BYTE_ORDER_MARK = 3 };
  const size_t bytes = impel_length(text);
  size_t zero;
  uint8_t highest = 0;
  IMPEL_CHECK(impel_find(&zero, text, 0));
  if (zero < bytes) quit("%s has a zero byte at %zu, so it is compressed, UTF-16 or no text.", path, zero);
  if (bytes > BYTE_ORDER_MARK)
    IMPEL_CHECK(impel_reduce(&highest, impel_slice(text, BYTE_ORDER_MARK, bytes), .op = impel_max));
  if (highest > 127) fprintf(stderr, "%s is not all ASCII. Letters with accents count as spaces.\n", path);
}

static void print_words(impel_range words, impel_range counts) {
  IMPEL_SCOPED impel_range letters = {0}, offsets = {0};
  IMPEL_CHECK(impel_flatten(&letters, &offsets, char, words));
  IMPEL_SCOPED const impel_range on_host = impel_clone(impel_host(), letters);
  const char *all;
  IMPEL_CHECK(impel_host_pointer(&all, on_host));
  for (int64_t rank = 0, begin = 0, end, count; rank < (int64_t)impel_length(words); rank++, begin = end) {
    IMPEL_CHECK(impel_get(&end, offsets, rank + 1));
    IMPEL_CHECK(impel_get(&count, counts, rank));
    printf("%7" PRId64 " %.*s\n", count, (int)(end - begin), all + begin);
  }
}

int main(int argc, char **argv) {
  if (argc != 2) quit("Usage: wordfreq FILE");
  const impel_range file = map_file(argv[1]);
  check_encoding(argv[1], file);

  // The text starts with a zero, so that every letter has a byte before it.
  const size_t bytes = 1 + impel_length(file);
  IMPEL_SCOPED const impel_range text = impel_alloc(impel_best(), char, bytes);
  IMPEL_CHECK(impel_set(text, 0, 0));
  IMPEL_CHECK(impel_transform(impel_slice(text, 1, bytes), letter_or_zero, file, .on = impel_best()));

  // Pieces keep the scratch small.
  IMPEL_SCOPED impel_range words = impel_alloc(impel_best(), impel_span, 0),
                           counts = impel_alloc(impel_best(), int64_t, 0);
  for (size_t begin = 1; begin < bytes; begin += PIECE_BYTES)
    tally(&words, &counts, text, begin, bytes - begin > PIECE_BYTES ? begin + PIECE_BYTES : bytes);

  size_t n;
  IMPEL_CHECK(impel_reduce_by_unsorted_key(words, counts, &n, words, counts));
  // The sort is stable, so equally frequent words stay in alphabetical order.
  IMPEL_CHECK(impel_sort(impel_slice(counts, 0, n), .values = impel_slice(words, 0, n), .descending = true));
  print_words(impel_slice(words, 0, n < SHOWN_WORDS ? n : SHOWN_WORDS), counts);
  return 0;
}
