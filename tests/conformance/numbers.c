// Floats of 16 bits, integers of 128 bits and complex numbers, against plain loops.
#include "arrays.h"

#include <complex.h>
#include <math.h>

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// ---- Floats of 16 bits, by their definition

typedef struct half_format {
  const impel_type *type;
  int digits;
} half_format;

enum { SIGN = 0x8000, PATTERNS = 0x10000 };

static half_format format_at(int index) {
  return index == 0 ? (half_format){impel_type_of(impel_float16), 11} : (half_format){impel_type_of(impel_bfloat16), 8};
}
#define EACH_FORMAT(f) \
  for (half_format f = format_at(0); f.digits; f = f.digits == 11 ? format_at(1) : (half_format){0})

static int infinity_of(half_format f) { return SIGN - (1 << (f.digits - 1)); }

// It goes on past the largest number as if there were no infinity.
static double size_of(half_format f, int bits) {
  const int unit = 1 << (f.digits - 1), exponent = bits / unit, bias = infinity_of(f) / unit / 2;
  return ldexp(bits % unit + (exponent ? unit : 0), (exponent ? exponent : 1) - bias - f.digits + 1);
}

static double value_of(half_format f, int bits) {
  const int size = bits % SIGN;
  return copysign(size > infinity_of(f)    ? NAN
                  : size == infinity_of(f) ? INFINITY
                                           : size_of(f, size),
                  SIGN - 0.5 - bits);
}

static uint16_t nearest(half_format f, double number) {
  int low = 0, high = infinity_of(f);
  while (high - low > 1) *(size_of(f, (low + high) / 2) <= fabs(number) ? &low : &high) = (low + high) / 2;
  const double middle = (size_of(f, low) + size_of(f, high)) / 2;
  const int best = fabs(number) < middle || (fabs(number) == middle && low % 2 == 0) ? low : high;
  return (uint16_t)(best | (signbit(number) ? SIGN : 0));
}

TEST(every_half_widens) {
  uint16_t *all = HOST(uint16_t, PATTERNS);
  for (int bits = 0; bits < PATTERNS; bits++) all[bits] = (uint16_t)bits;
  EACH_FORMAT(f) {
    const impel_range out = ROOM(double, PATTERNS);
    OK(impel_copy(out, placed(f.type, all, PATTERNS)));
    const double *got = fetched(out);
    for (int bits = 0; bits < PATTERNS; bits++) {
      const double wanted = value_of(f, bits);
      EXPECT(isnan(wanted) ? isnan(got[bits]) : got[bits] == wanted && !signbit(got[bits]) == !signbit(wanted));
    }
  }
}

// Just beside a tie, a double that passed through the nearest float would land on it.
TEST(narrowing_rounds_once) {
  enum { COUNT = 6000 };
  EACH_FORMAT(f) {
    double *wide = HOST(double, COUNT);
    float *narrow = HOST(float, COUNT);
    uint16_t *from_wide = HOST(uint16_t, COUNT), *from_narrow = HOST(uint16_t, COUNT);
    for (int i = 0; i < COUNT; i++) {
      const int low = i < 30 ? i / 10 : i < 60 ? infinity_of(f) - 1 : (int)random_below((size_t)infinity_of(f));
      const double nudges[] = {1, 1 + 0x1p-40, 1 - 0x1p-40, 1.01, 1e9},
                   tie = (size_of(f, low) + size_of(f, low + 1)) / 2;
      wide[i] = tie * nudges[i % 5] * (i % 2 ? -1 : 1);
      narrow[i] = (float)wide[i];
      from_wide[i] = nearest(f, wide[i]);
      from_narrow[i] = nearest(f, narrow[i]);
    }
    const impel_range out = placed(f.type, NULL, COUNT);
    OK(impel_copy(out, PUT(double, wide, COUNT)));
    EXPECT_ELEMENTS(out, from_wide, COUNT);
    OK(impel_copy(out, PUT(float, narrow, COUNT)));
    EXPECT_ELEMENTS(out, from_narrow, COUNT);
    OK(impel_fill(out, NAN));
    EXPECT(isnan(value_of(f, *(uint16_t *)fetched(out))));
  }
  const int64_t tie = INT64_C(0x101) << 54;
  const impel_range out = ROOM(impel_bfloat16, 3);
  OK(impel_copy(out, LIST(int64_t, tie, tie + 1, -tie - 1)));
  EXPECT_LIST(impel_bfloat16, out, {0x5e80}, {0x5e81}, {0xde81});
  OK(impel_copy(out, LIST(__uint128_t, (__uint128_t)tie << 65, ((__uint128_t)tie << 65) + 1, 3)));
  EXPECT_LIST(impel_bfloat16, out, {0x7f00}, {0x7f01}, {0x4040});
}

typedef struct ranked {
  double value;
  uint32_t position;
} ranked;

static int compare_ranked(const void *first, const void *second) {
  const ranked *a = first, *b = second;
  const int order = isnan(a->value) || isnan(b->value) ? !!isnan(a->value) - !!isnan(b->value)
                                                       : (a->value > b->value) - (a->value < b->value);
  return order ? order : (a->position > b->position) - (a->position < b->position);
}

TEST(halves_sort_as_other_floats_do) {
  EACH_FORMAT(f) for (size_t n = 13; n < 2 * long_length(4); n = n < 1000 ? 1000 : n + long_length(4), end_case()) {
    const bool descending = f.digits == 8;
    uint16_t *keys = HOST(uint16_t, n), *sorted = HOST(uint16_t, n);
    uint32_t *positions = HOST(uint32_t, n);
    ranked *order = HOST(ranked, n);
    for (size_t i = 0; i < n; i++) {
      const uint16_t specials[] = {0, (uint16_t)infinity_of(f), (uint16_t)(infinity_of(f) + 1), 1};
      keys[i] = random_below(8) ? (uint16_t)random_bits() : specials[random_below(4)] | SIGN * random_below(2);
      order[i] = (ranked){value_of(f, keys[i]) * (descending ? -1 : 1), (uint32_t)i};
    }
    qsort(order, n, sizeof *order, compare_ranked);
    for (size_t i = 0; i < n; i++) sorted[i] = keys[positions[i] = order[i].position];
    const impel_range in = placed(f.type, keys, n), out = ROOM(uint32_t, n);
    OK(impel_argsort(out, in, .descending = descending));
    EXPECT_ELEMENTS(out, positions, n);
    size_t extreme;
    OK(impel_min_element(&extreme, in));
    EXPECT(descending || extreme == positions[0]);
    OK(impel_sort(in, .descending = descending));
    EXPECT_ELEMENTS(in, sorted, n);
    bool is_sorted = false;
    OK(impel_is_sorted(&is_sorted, in, .descending = descending));
    EXPECT(is_sorted);
  }
}

// Among halves, adding 1 to 2048 or to 256 changes nothing.
TEST(halves_accumulate_as_floats) {
  enum { COUNT = 5000 };
  EACH_FORMAT(f) {
    const impel_range ones = placed(f.type, NULL, COUNT), total = placed(f.type, NULL, 1);
    uint16_t *expected = HOST(uint16_t, COUNT);
    for (int i = 0; i < COUNT; i++) expected[i] = nearest(f, i + 1);
    OK(impel_fill(ones, 1));
    OK(impel_reduce(total, ones));
    EXPECT_ELEMENTS(total, expected + COUNT - 1, 1);
    OK(impel_inclusive_scan(ones, ones));
    EXPECT_ELEMENTS(ones, expected, COUNT);
    OK(impel_reduce(total, impel_slice(ones, 0, 0), .op = impel_min));
    EXPECT_ELEMENTS(total, &(uint16_t){(uint16_t)infinity_of(f)}, 1);
  }
}

TEST(halves_meet_other_numbers) {
  const impel_range halves = LIST(impel_float16, impel_to_float16(0.5F), impel_to_float16(-0.0F), impel_to_float16(3));
  const impel_range out = ROOM(float, 3);
  size_t count;
  OK(impel_transform(out, impel_times, halves, LIST(impel_bfloat16, {0x7e80}, {0x3f80}, {0x3f81})));
  EXPECT_LIST(float, out, 0x1p125F, -0.0F, 3 + 0x3p-7F);
  OK(impel_count(&count, halves, 0));
  EXPECT_EQ(count, 1);
  OK(impel_count(&count, halves, 3.0001));
  EXPECT_EQ(count, 0);
  OK(impel_find(&count, halves, impel_to_float16(3)));
  EXPECT_EQ(count, 2);
}

// ---- Integers of 128 bits

static int compare_signed(const void *a, const void *b) {
  return (*(const __int128_t *)a > *(const __int128_t *)b) - (*(const __int128_t *)a < *(const __int128_t *)b);
}

static int compare_unsigned_down(const void *a, const void *b) {
  return (*(const __uint128_t *)a < *(const __uint128_t *)b) - (*(const __uint128_t *)a > *(const __uint128_t *)b);
}

// Many have the same upper half.
static __int128_t *random_wide(size_t length) {
  __int128_t *numbers = HOST(__int128_t, length);
  for (size_t i = 0; i < length; i++)
    numbers[i] = (__int128_t)((__uint128_t)(i % 2 ? random_bits() : random_below(3) - 1) << 64 | random_bits());
  return numbers;
}

TEST(wide_integers_are_keys) {
  for (size_t n = 9; n < 2 * long_length(16); n = n < 1000 ? 1000 : n + long_length(16), end_case()) {
    __int128_t *keys = random_wide(n);
    const impel_range rising = PUT(__int128_t, keys, n), falling = PUT(__uint128_t, keys, n), found = ROOM(int64_t, 1);
    OK(impel_sort(falling, .descending = true));
    qsort(keys, n, sizeof *keys, compare_unsigned_down);
    EXPECT_ELEMENTS(falling, keys, n);
    OK(impel_sort(rising));
    qsort(keys, n, sizeof *keys, compare_signed);
    EXPECT_ELEMENTS(rising, keys, n);
    OK(impel_lower_bound(found, rising, PUT(__int128_t, keys + n / 3, 1)));
    EXPECT_LIST(int64_t, found, (int64_t)n / 3);
  }
}

TEST(they_are_keys_of_hash_tables) {
  const __int128_t big = (__int128_t)1 << 64;
  const impel_range found = ROOM(int64_t, 3);
  impel_table wide, narrow;
  OK(impel_table_create(&wide, LIST(__int128_t, big, 1, big + 1)));
  OK(impel_copy(found, impel_lookup(wide, LIST(__int128_t, big + 1, 0, 1))));
  EXPECT_LIST(int64_t, found, 2, -1, 1);
  OK(impel_table_create(&narrow, LIST(impel_float16, {0x7c00}, {0x7e00}, {0})));
  OK(impel_copy(found, impel_lookup(narrow, LIST(impel_float16, {SIGN}, {0xfc01}, {0xfc00}))));
  EXPECT_LIST(int64_t, found, 2, 1, -1);
  OK(impel_table_free(wide));
  OK(impel_table_free(narrow));
}

TEST(wide_integers_are_accumulators) {
  const size_t n = long_length(16);
  const __int128_t *numbers = random_wide(n), largest = (__int128_t)(~(__uint128_t)0 >> 1);
  __uint128_t *sums = HOST(__uint128_t, n);
  __int128_t smallest = largest, got;
  for (size_t i = 0; i < n; i++) {
    sums[i] = (i > 0 ? sums[i - 1] : 0) + (__uint128_t)numbers[i];
    if (numbers[i] < smallest) smallest = numbers[i];
  }
  const impel_range in = PUT(__int128_t, numbers, n);
  OK(impel_reduce(&got, in, .op = impel_min));
  EXPECT(got == smallest);
  OK(impel_reduce(&got, impel_slice(in, 0, 0), .op = impel_min));
  EXPECT(got == largest);
  OK(impel_reduce(&got, impel_slice(in, 0, 0), .op = impel_bit_and));
  EXPECT(got == -1);
  REFUSED(impel_reduce(&got, in, .init = largest / 3), TYPE, "Write impel_value(__int128_t, ...)");
  OK(impel_inclusive_scan(in, in));
  EXPECT_ELEMENTS(in, sums, n);
  OK(impel_reduce(&got, LIST(int64_t, INT64_MIN, 3, INT64_MAX), .op = impel_times));
  EXPECT(got == (__int128_t)((__uint128_t)INT64_MIN * 3 * INT64_MAX));
}

TEST(wide_integers_convert_and_compare) {
  const __int128_t tie = ((__int128_t)1 << 100) + ((__int128_t)1 << 47);
  const impel_range wide = LIST(__int128_t, tie, tie + 1, -5), reals = ROOM(double, 3);
  OK(impel_copy(reals, wide));
  EXPECT_LIST(double, reals, 0x1p100, 0x1p100 + 0x1p48, -5);
  double one;
  OK(impel_get(&one, wide, 1));
  EXPECT(one == 0x1p100 + 0x1p48);
  size_t count;
  OK(impel_count(&count, wide, tie + 1));
  EXPECT_EQ(count, 1);
  OK(impel_count(&count, wide, UINT64_MAX - 4));
  EXPECT_EQ(count, 0);
  REFUSED(impel_count(&count, wide, 0.5), TYPE, "impel_cast");
  OK(impel_copy(wide, reals));
  EXPECT_LIST(__int128_t, wide, (__int128_t)1 << 100, 2 * tie - ((__int128_t)1 << 100), -5);
}

// ---- Complex numbers

TEST(complex_numbers_add_and_multiply) {
  const size_t n = long_length(16);
  double complex *terms = HOST(double complex, n), *sums = HOST(double complex, n);
  float complex *turns = HOST(float complex, n), product = 1, got;
  for (size_t i = 0; i < n; i++) {
    terms[i] = (double)random_below(100) - I * (double)random_below(100);
    sums[i] = (i > 0 ? sums[i - 1] : 0) + terms[i];
    product *= turns[i] = (float complex[]){1, I, -1, -I}[random_below(4)];
  }
  const impel_range in = PUT(double complex, terms, n);
  double complex total;
  OK(impel_reduce(&total, in, .op = impel_exact_plus, .init = 0.5 + I));
  EXPECT(total == sums[n - 1] + 0.5 + I);
  OK(impel_inclusive_scan(in, in));
  EXPECT_ELEMENTS(in, sums, n);
  OK(impel_reduce(&got, PUT(float complex, turns, n), .op = impel_times));
  EXPECT(got == product);
  OK(impel_reduce(&got, PUT(float complex, turns, 0), .op = impel_times));
  EXPECT(got == 1);
}

TEST(complex_numbers_convert_and_are_equal) {
  const impel_range z = LIST(float complex, 1 + 2 * I, 1, 1, I), out = ROOM(double complex, 4), reals = ROOM(float, 4);
  size_t count;
  OK(impel_transform(out, impel_minus, z, LIST(double, 1e-10, 2, 3, 4)));
  EXPECT_LIST(double complex, out, 1 - 1e-10 + 2 * I, -1, -2, -4 + I);
  OK(impel_copy(reals, impel_field(z, imaginary)));
  EXPECT_LIST(float, reals, 2, 0, 0, 1);
  OK(impel_copy(reals, z));
  EXPECT_LIST(float, reals, 1, 1, 1, 0);
  OK(impel_count_if(&count, z, impel_is_true));
  EXPECT_EQ(count, 4);
  OK(impel_count(&count, z, 1));
  EXPECT_EQ(count, 2);
  OK(impel_find(&count, LIST(float, 0, 1), 1 + I));
  EXPECT_EQ(count, 2);
  OK(impel_unique(z, &count, z));
  EXPECT_EQ(count, 3);
}

TEST(complex_numbers_have_no_order) {
  const impel_range z = LIST(float complex, 1, I);
  float complex largest;
  REFUSED(impel_sort(z), TYPE, "complex numbers have no order");
  REFUSED(impel_reduce(&largest, z, .op = impel_max), TYPE, "complex numbers have no order");
  REFUSED(impel_histogram(ROOM(int32_t, 2), z, 0, 1), TYPE, "complex numbers have no order");
  REFUSED(impel_histogram_by_edges(ROOM(int32_t, 1), LIST(float, 1), z), TYPE, "complex numbers have no order");
  REFUSED(impel_reduce(&largest, z, .op = impel_bit_or), TYPE, "takes integers");
}

// ---- All of them

IMPEL_STRUCT(mixed, {
  impel_bfloat16 weight;
  __int128_t amount;
});
IMPEL_STRUCT(wave, { float complex amplitude; });

TEST(they_are_fields) {
  const __int128_t big = (__int128_t)1 << 64;
  const impel_range rows = LIST(mixed, {{0x3f80}, big}, {{0x3f80}, -big}, {{0xbf80}, 7}, {{0x3f80}, 1});
  size_t count;
  OK(impel_sort(rows));
  EXPECT_LIST(__int128_t, impel_field(rows, amount), 7, -big, 1, big);
  OK(impel_max_element(&count, rows));
  EXPECT_EQ(count, 3);
  OK(impel_count(&count, LIST(wave, {I}, {1}, {I}), impel_value(wave, I)));
  EXPECT_EQ(count, 2);
  wave product;
  OK(impel_reduce(&product, LIST(wave, {I}, {1 + I}), .op = impel_times));
  EXPECT(product.amplitude == I - 1);
  REFUSED(impel_sort(LIST(wave, {I})), TYPE, "no built-in order");
}

TEST(they_are_grouped) {
  SKIP_IF(getenv("IMPEL_TEST_FEW_TYPES"), "its kernels take long to compile");
  enum { ROWS = 20000 }; // more ones than a half can count
  const __int128_t big = (__int128_t)1 << 64;
  impel_float16 *keys = HOST(impel_float16, ROWS);
  for (int i = 0; i < ROWS; i++) keys[i] = impel_to_float16((float[]){0.0F, -1.5F, -0.0F, -1.5F}[i % 4]);
  const impel_range in = PUT(impel_float16, keys, ROWS), groups = ROOM(impel_float16, 2);
  const impel_range halves = ROOM(impel_float16, 2), z = ROOM(float complex, 2), rows = ROOM(mixed, 2);
  size_t count;
  OK(impel_reduce_by_unsorted_key(groups, halves, &count, in, in));
  EXPECT_LIST(impel_float16, groups, impel_to_float16(-1.5F), {0});
  EXPECT_LIST(impel_float16, halves, impel_to_float16(-1.5F * ROWS / 2), {0});
  OK(impel_reduce_by_unsorted_key(groups, z, &count, in, impel_constant(I, ROWS)));
  EXPECT_LIST(float complex, z, I *ROWS / 2, I * ROWS / 2);
  mixed *all = HOST(mixed, ROWS);
  for (int i = 0; i < ROWS; i++) all[i] = (mixed){impel_to_bfloat16(i < 6), big};
  OK(impel_reduce_by_unsorted_key(groups, rows, &count, in, PUT(mixed, all, ROWS)));
  EXPECT_LIST(__int128_t, impel_field(rows, amount), big * ROWS / 2, big * ROWS / 2);
  EXPECT_LIST(impel_bfloat16, impel_field(rows, weight), impel_to_bfloat16(3), impel_to_bfloat16(3));
}

static void expect_printed(impel_range range, const char *wanted) {
  char text[200] = "";
  FILE *file = fmemopen(text, sizeof text, "w");
  OK(impel_print(file, range));
  fclose(file);
  note_case("%s", text);
  EXPECT(strcmp(text, wanted) == 0);
}

TEST(they_print) {
  expect_printed(LIST(impel_float16, impel_to_float16(0.1F), {0x7bff}, {0xfc00}), "[0.1, 65500, -inf]\n");
  expect_printed(LIST(__int128_t, 0, (__int128_t)((__uint128_t)1 << 127)),
                 "[0, -170141183460469231731687303715884105728]\n");
  expect_printed(LIST(float complex, 0.1F + 2 * I, -1 - I), "[0.1+2i, -1-1i]\n");
}
