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

// A word is one number, which sorts quickly. A short one holds its letters; a long one is minus its place in the text.
// clang-format off
IMPEL_SHARED(
  enum { LETTER_BITS = 5, SHORT_LETTERS = 12 };

  static inline bool is_letter(uint8_t byte) { return (uint8_t)((byte | 32) - 'a') < 26; }

  // 1 for a, up to 26 for z; else 0.
  static inline int letter_in_text(impel_span text, int64_t i) {
    const uint8_t byte = i < text.length ? impel_at(uint8_t, text, i) : 0;
    return is_letter(byte) ? byte & 31 : 0;
  }

  static inline int letter_in_word(impel_span text, int64_t word, int64_t k) {
    if (word <= 0) return letter_in_text(text, k - word);
    return k < SHORT_LETTERS ? (int)(word >> (SHORT_LETTERS - 1 - k) * LETTER_BITS & 31) : 0;
  }

  static inline int compare_words(impel_span text, int64_t a, int64_t b) {
    if (a > 0 && b > 0) return (a > b) - (a < b);
    for (int64_t k = 0;; k++) {
      const int first = letter_in_word(text, a, k), second = letter_in_word(text, b, k);
      if (first != second || first == 0) return first - second;
    }
  }
);
// clang-format on

IMPEL_MAP(bool, starts_word, (uint8_t before, uint8_t byte), { return is_letter(byte) > is_letter(before); });

IMPEL_MAP_WITH(int64_t, word_at, (impel_span text;), (int64_t start), {
  int64_t word = 0;
  for (int k = 0; k <= SHORT_LETTERS; k++) {
    const int letter = letter_in_text(env.text, start + k);
    if (letter == 0) return word << (SHORT_LETTERS - k) * LETTER_BITS;
    if (k < SHORT_LETTERS) word = word << LETTER_BITS | letter;
  }
  return -start;
});

IMPEL_LESS_WITH(alphabetical, (impel_span text;), (int64_t a, int64_t b),
                { return compare_words(env.text, a, b) < 0; });
IMPEL_EQUAL_WITH(same_word, (impel_span text;), (int64_t a, int64_t b), { return compare_words(env.text, a, b) == 0; });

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

// Appends the words that start from `begin` up to `end`, with their counts. A long word may still stand many times.
static void tally(impel_range *words, impel_range *counts, impel_range text, size_t begin, size_t end) {
  const impel_range starts = impel_alloc(impel_place_of(text), int64_t, (end - begin + 1) / 2);
  const impel_range flags =
      begin == 0 ? impel_map(starts_word, impel_constant(0, 1), impel_slice(text, 0, 1))
                 : impel_map(starts_word, impel_slice(text, begin - 1, end - 1), impel_slice(text, begin, end));
  size_t found, distinct;
  IMPEL_CHECK(
      impel_copy_if(starts, &found, impel_sequence((int64_t)begin, 1, end - begin), impel_is_true, .keys = flags));

  const impel_range piece = impel_slice(starts, 0, found), repeats = impel_alloc_like(piece, found);
  IMPEL_CHECK(impel_transform(piece, impel_bind(word_at, .text = impel_span_of(text)), piece));
  IMPEL_CHECK(impel_sort(piece));
  IMPEL_CHECK(impel_run_length_encode(piece, repeats, &distinct, piece));
  IMPEL_CHECK(impel_append(words, impel_slice(piece, 0, distinct)));
  IMPEL_CHECK(impel_append(counts, impel_slice(repeats, 0, distinct)));
  impel_free(repeats, starts);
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

static void print_word(impel_span text, int64_t word, int64_t count) {
  printf("%7" PRId64 " ", count);
  for (int64_t k = 0; letter_in_word(text, word, k); k++) putchar('a' - 1 + letter_in_word(text, word, k));
  putchar('\n');
}

int main(int argc, char **argv) {
  if (argc != 2) quit("Usage: wordfreq FILE");
  const impel_range file = map_file(argv[1]);
  const impel_place place = impel_best();
  const impel_range text = place.kind == IMPEL_PLACE_HOST ? file : impel_clone(place, file);
  const size_t bytes = impel_length(text);
  check_encoding(argv[1], text);

  // Pieces keep the memory small. The first is the one byte that has none before it.
  impel_range words = impel_alloc(place, int64_t, 0), counts = impel_alloc(place, int64_t, 0);
  tally(&words, &counts, text, 0, 1);
  for (size_t begin = 1; begin < bytes; begin += PIECE_BYTES)
    tally(&words, &counts, text, begin, bytes - begin > PIECE_BYTES ? begin + PIECE_BYTES : bytes);

  size_t distinct;
  IMPEL_CHECK(impel_reduce_by_unsorted_key(words, counts, &distinct, words, counts,
                                           .less = impel_bind(alphabetical, .text = impel_span_of(text)),
                                           .equal = impel_bind(same_word, .text = impel_span_of(text))));
  // The sort is stable, so equally frequent words stay in alphabetical order.
  IMPEL_CHECK(
      impel_sort(impel_slice(counts, 0, distinct), .values = impel_slice(words, 0, distinct), .descending = true));

  for (size_t rank = 0; rank < distinct && rank < SHOWN_WORDS; rank++) {
    int64_t word, count;
    IMPEL_CHECK(impel_get(&word, words, rank));
    IMPEL_CHECK(impel_get(&count, counts, rank));
    print_word(impel_span_of(file), word, count);
  }
  impel_free(words, counts);
  if (place.kind != IMPEL_PLACE_HOST) impel_free(text);
  return 0;
}
