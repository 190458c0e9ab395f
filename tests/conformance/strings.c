// Strings as keys, against memcmp, and the gathering of jagged rows.
#include "arrays.h"

#include <ctype.h>

typedef struct column {
  size_t count;
  char *bytes;
  int64_t *offsets;
  impel_range strings;
} column;

enum { LONGEST = 300 };

typedef enum style { SHORT_WORDS, SHARED_PREFIXES, ONE_HUGE, LONG_REPEATS, STYLES } style;

// Few letters make for many ties. They include 0, and a byte that is negative as a char.
static column random_column(size_t count, style kind) {
  const size_t huge = kind == ONE_HUGE ? long_length(4) : 0, huge_row = random_below(count + 1);
  column made = {count, host_bytes(count * LONGEST + huge), HOST(int64_t, count + 1), {0}};
  char *end = made.bytes;
  for (size_t i = 0; i < count; i++) {
    const size_t prefix = kind == SHARED_PREFIXES ? random_below(4) * 23
                          : kind == LONG_REPEATS  ? random_below(LONGEST - 20)
                                                  : 0;
    end = (char *)memset(end, 'p', prefix) + prefix;
    for (size_t k = huge && i == huge_row ? huge : random_below(kind == LONG_REPEATS ? 2 : 18); k > 0; k--)
      *end++ = "\0aaaaaaaab\xe9"[random_below(11)];
    made.offsets[i + 1] = end - made.bytes;
  }
  made.strings =
      impel_segments(PUT(char, made.bytes, (size_t)(end - made.bytes)), PUT(int64_t, made.offsets, count + 1));
  return made;
}

static size_t length_at(const column *in, int64_t i) { return (size_t)(in->offsets[i + 1] - in->offsets[i]); }

static int compare_rows(const column *a, int64_t i, const column *b, int64_t j) {
  const size_t m = length_at(a, i), n = length_at(b, j);
  const int order = memcmp(a->bytes + a->offsets[i], b->bytes + b->offsets[j], m < n ? m : n);
  return order ? order : (m > n) - (m < n);
}

static const column *being_sorted;
static int direction;

static int compare_positions(const void *first, const void *second) {
  const int64_t i = *(const int64_t *)first, j = *(const int64_t *)second;
  const int order = direction * compare_rows(being_sorted, i, being_sorted, j);
  return order ? order : (i > j) - (i < j);
}

static int64_t *order_of(const column *in, bool descending) {
  int64_t *order = HOST(int64_t, in->count);
  for (size_t i = 0; i < in->count; i++) order[i] = (int64_t)i;
  being_sorted = in;
  direction = descending ? -1 : 1;
  qsort(order, in->count, sizeof *order, compare_positions);
  return order;
}

static void expect_rows(impel_range rows, const column *from, const int64_t *picked, size_t count) {
  int64_t *offsets = HOST(int64_t, count + 1);
  for (size_t i = 0; i < count; i++) offsets[i + 1] = offsets[i] + (int64_t)length_at(from, picked[i]);
  char *bytes = host_bytes((size_t)offsets[count]);
  for (size_t i = 0; i < count; i++)
    memcpy(bytes + offsets[i], from->bytes + from->offsets[picked[i]], length_at(from, picked[i]));
  IMPEL_SCOPED impel_range new_bytes = {0}, new_offsets = {0};
  OK(impel_flatten(&new_bytes, &new_offsets, char, rows, .on = place));
  EXPECT(impel_length(new_offsets) == count + 1 && impel_length(new_bytes) == (size_t)offsets[count]);
  EXPECT_ELEMENTS(new_offsets, offsets, count + 1);
  EXPECT_ELEMENTS(new_bytes, bytes, (size_t)offsets[count]);
}

#define EACH_COLUMN(in)                                                            \
  for (size_t round = 0; round < (size_t)3 * STYLES; round++, end_case())          \
    for (column in = random_column(round < STYLES               ? round            \
                                   : round < (size_t)2 * STYLES ? 70               \
                                                                : long_length(60), \
                                   round % STYLES);                                \
         note_case("%zu strings of style %zu", in.count, round % STYLES), in.bytes; in.bytes = NULL)

TEST(strings_sort_as_by_memcmp) {
  EACH_COLUMN(in) {
    for (int descending = 0; descending < 2; descending++) {
      const int64_t *expected = order_of(&in, descending);
      IMPEL_SCOPED impel_range order = {0};
      OK(impel_argsort(&order, in.strings, .descending = descending));
      EXPECT_ELEMENTS(order, expected, in.count);
      if (!descending) expect_rows(impel_permute(in.strings, order), &in, expected, in.count);
    }
  }
}

// Rows that are drawn from a few others, which are stored anew.
static column with_repeats(const column *few, size_t count) {
  column made = {count, host_bytes(count * LONGEST), HOST(int64_t, count + 1), {0}};
  for (size_t i = 0; i < count; i++) {
    const int64_t row = (int64_t)random_below(few->count);
    memcpy(made.bytes + made.offsets[i], few->bytes + few->offsets[row], length_at(few, row));
    made.offsets[i + 1] = made.offsets[i] + (int64_t)length_at(few, row);
  }
  made.strings =
      impel_segments(PUT(char, made.bytes, (size_t)made.offsets[count]), PUT(int64_t, made.offsets, count + 1));
  return made;
}

TEST(strings_group) {
  EACH_COLUMN(in) {
    if (in.count == 70 && round % STYLES != ONE_HUGE) in = with_repeats(&in, 9000);
    const int64_t *order = order_of(&in, false);
    int64_t *firsts = HOST(int64_t, in.count), *sums = HOST(int64_t, in.count);
    size_t groups = 0, count;
    for (size_t i = 0; i < in.count; i++) {
      if (i == 0 || compare_rows(&in, order[i - 1], &in, order[i]) != 0) firsts[groups++] = order[i];
      sums[groups - 1] += order[i];
    }
    IMPEL_SCOPED impel_range words = {0}, totals = {0}, distinct = {0};
    OK(impel_reduce_by_unsorted_key(&words, &totals, &count, in.strings, impel_iota(in.count)));
    EXPECT_EQ(count, groups);
    EXPECT_ELEMENTS(totals, sums, groups);
    expect_rows(words, &in, firsts, groups);
    OK(impel_unique(&distinct, &count, impel_permute(in.strings, PUT(int64_t, order, in.count))));
    expect_rows(distinct, &in, firsts, groups);
  }
}

TEST(segments_of_wider_elements_do_not_group) {
  enum { COUNT = 5000 };
  const impel_range rows = impel_segments(PUT(int32_t, HOST(int32_t, COUNT), COUNT), impel_iota(COUNT + 1));
  IMPEL_SCOPED impel_range distinct = {0};
  size_t count;
  REFUSED(impel_distinct(&distinct, &count, rows), TYPE, "span");
}

IMPEL_MAP_WITH(int64_t, find_word, (impel_table words;), (impel_span word), { return impel_find_in(env.words, word); });

TEST(strings_are_keys_of_tables) {
  EACH_COLUMN(in) {
    const size_t held = in.count / 2, part = held / 3;
    const int64_t *order = order_of(&in, false);
    int64_t *expected = HOST(int64_t, in.count), first = 0;
    for (size_t i = 0; i < in.count; i++) {
      if (i == 0 || compare_rows(&in, order[i - 1], &in, order[i]) != 0) first = order[i];
      expected[order[i]] = first < (int64_t)held ? first : -1;
    }
    IMPEL_SCOPED impel_table table = {0};
    OK(impel_table_create(&table, impel_slice(in.strings, 0, part)));
    OK(impel_table_append(&table, impel_slice(in.strings, part, held)));
    EXPECT_ELEMENTS(impel_lookup(table, in.strings), expected, in.count);
    EXPECT_ELEMENTS(impel_map(impel_bind(find_word, table), in.strings), expected, in.count);
  }
}

static impel_range words_of(const char *text) {
  int64_t *offsets = HOST(int64_t, strlen(text) + 2);
  char *bytes = host_bytes(strlen(text));
  size_t count = 1, length = 0;
  for (; *text; text++) {
    if (*text == ' ') count++;
    if (*text != ' ') bytes[length++] = *text;
    offsets[count] = (int64_t)length;
  }
  return impel_segments(PUT(uint8_t, (uint8_t *)bytes, length), PUT(int64_t, offsets, count + 1));
}

IMPEL_MAP(int64_t, letter_count, (impel_span word), { return word.length; });
IMPEL_EQUAL(same_letters, (impel_span a, impel_span b), {
  for (int64_t i = 0; i < a.length && a.length == b.length; i++)
    if (tolower(impel_at(uint8_t, a, i)) != tolower(impel_at(uint8_t, b, i))) return false;
  return a.length == b.length;
});

TEST(strings_join_and_search) {
  const impel_range fruit = words_of("pear  fig Pear plum fig"), stock = words_of("fig pear  fig");
  const impel_range firsts = ROOM(int64_t, 9), seconds = ROOM(int64_t, 9);
  size_t count;
  OK(impel_join(firsts, seconds, &count, fruit, stock));
  EXPECT_EQ(count, 6);
  EXPECT_LIST(int64_t, firsts, 0, 1, 2, 2, 5, 5);
  EXPECT_LIST(int64_t, seconds, 1, 2, 0, 3, 0, 3);
  OK(impel_left_join(firsts, seconds, &count, fruit, impel_slice(stock, 0, 2), .hash = letter_count,
                     .equal = same_letters));
  EXPECT_LIST(int64_t, seconds, 1, -1, 0, 1, -1, 0);
  OK(impel_lower_bound(firsts, words_of("fig pea pear"), fruit));
  EXPECT_LIST(int64_t, firsts, 2, 0, 0, 0, 3, 0);
  OK(impel_max_element(&count, fruit));
  EXPECT_EQ(count, 4);
}

TEST(rows_of_any_type_are_gathered) {
  const impel_range rows = impel_segments(LIST(double, 1, 2, 3, 4), LIST(int32_t, 0, 1, 1, 4));
  const impel_range picked = impel_permute(rows, LIST(int64_t, 2, 1, 0, 2)), values = ROOM(double, 8),
                    offsets = ROOM(int64_t, 5);
  OK(impel_flatten(values, offsets, double, picked));
  EXPECT_LIST(double, values, 2, 3, 4, 1, 2, 3, 4);
  EXPECT_UNTOUCHED(values, 7);
  EXPECT_LIST(int64_t, offsets, 0, 3, 3, 4, 7);
  REFUSED(impel_flatten(ROOM(double, 6), offsets, double, picked), BOUNDS, "needs 7");
  REFUSED(impel_flatten(ROOM(int64_t, 8), offsets, int64_t, picked), TYPE, "int64_t", "double");
  REFUSED(impel_argsort(offsets, rows), TYPE, "uint8_t", "double");
}

TEST(no_output_points_into_a_passing_copy) {
  SKIP_IF(place.kind == IMPEL_PLACE_HOST, "nothing moves on the host");
  const impel_range strings = impel_segments(impel_wrap(char, "abb", 3), impel_iota(4));
  impel_range distinct = {0};
  size_t count;
  REFUSED(impel_unique(&distinct, &count, strings, .on = place), PLACE, "would point into a copy");
}
