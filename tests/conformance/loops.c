#include "arrays.h"

#include <assert.h>
#include <complex.h>
#include <math.h>

IMPEL_STRUCT(particle, {
  float position, speed;
  int16_t kind;
});
IMPEL_SHARED(static const int neighbours[] = {-1, 1}; static inline int squared(int x) { return x * x; });

// The elements of an array, which a queue has finished with.
#define ADDRESS(T, range) ((T *)impel_address(range))

static float *random_floats(size_t n) {
  float *all = HOST(float, n);
  for (size_t i = 0; i < n; i++) all[i] = (float)random_below(2001) / 8 - 125;
  return all;
}

TEST(one_index) {
  EACH_LENGTH(n, sizeof(float)) {
    float *expected = random_floats(n);
    const float *in = random_floats(n), a = 0.5F;
    const impel_range out = PUT(float, expected, n);
    const float *x = ADDRESS(float, PUT(float, in, n));
    float *y = ADDRESS(float, out);
    for (size_t i = 0; i < n; i++) expected[i] += a * in[i];
    OK(impel_for(i, n, (a, x, y), { y[i] += a * x[i]; }));
    EXPECT_ELEMENTS(out, expected, n);
  }
}

TEST(halves_wide_integers_and_complex_numbers) {
  const impel_bfloat16 *weights = impel_address(LIST(impel_bfloat16, {1}, {2}, {3}));
  const double complex step = I;
  const __int128_t unit = (__int128_t)1 << 70;
  double complex z = 0;
  __int128_t total = 0;
  OK(impel_for(i, 3, (weights, step, unit), impel_sum_of(z), impel_sum_of(total), {
    z += i * step;
    total += weights[i].bits * unit;
  }));
  EXPECT(z == 3 * I && total == 6 * unit);
}

TEST(four_reductions_join_their_variables) {
  EACH_LENGTH(n, sizeof(double)) {
    const float *in = random_floats(n), *x = ADDRESS(float, PUT(float, in, n));
    double sum = 3, expected_sum = sum;
    uint8_t count = 250, expected_count = count;
    float lowest = turn % 2 ? 1000 : -100, expected_lowest = lowest;
    int64_t last = -1, expected_last = last;
    for (size_t i = 0; i < n; i++) {
      if (in[i] == 0) continue;
      expected_sum += in[i];
      expected_count++;
      expected_lowest = fminf(expected_lowest, in[i]);
      if (in[i] > 100) expected_last = (int64_t)i;
    }
    OK(impel_for(i, n, (x), impel_sum_of(sum), impel_sum_of(count), impel_min_of(lowest), impel_max_of(last), {
      if (x[i] == 0) continue; // NOLINT(bugprone-terminating-continue): it ends one iteration
      sum += x[i];
      count++;
      lowest = fminf(lowest, x[i]);
      if (x[i] > 100 && i > last) last = i;
    }));
    EXPECT_EQ(sum, expected_sum);
    EXPECT_EQ(count, expected_count);
    EXPECT_EQ(lowest, expected_lowest);
    EXPECT_EQ(last, expected_last);
  }
}

TEST(a_nan_is_the_largest_and_fmax_passes_it_over) {
  EACH_LENGTH(n, sizeof(float)) {
    if (n < 3) continue;
    float *in = random_floats(n), lowest = NAN, highest = 0, passed = NAN;
    const size_t at = random_below(n);
    in[at] = NAN, in[(at + 1) % n] = -200, in[(at + 2) % n] = 200;
    const float *x = ADDRESS(float, PUT(float, in, n));
    OK(impel_for(i, n, (x), impel_min_of(lowest), impel_max_of(highest), impel_min_of(passed), {
      lowest = highest = x[i];
      passed = -fmaxf(fmaxf(x[i], 0), x[i]);
    }));
    EXPECT(lowest == -200 && isnan(highest) && passed == -200);
  }
}

TEST(sums_have_the_same_bits_on_any_number_of_threads) {
  for (size_t n = 1000; n < 2 * long_length(sizeof(float)); n *= 7) {
    float first = 0;
    for (int threads = 0; threads < 4; threads++) {
      float sum = 0;
      OK(impel_for(i, n, (), impel_sum_of(sum), (.on = place, .threads = threads), { sum += 1 / (float)(i + 1); }));
      if (threads == 0) first = sum;
      EXPECT_EQ(sum, first);
    }
    EXPECT(fabs(first - log((double)n) - 0.5772) < 0.001);
  }
}

TEST(the_same_zero_is_the_extreme_on_any_number_of_threads) {
  for (int turn = 0; turn < 40; turn++, end_case()) {
    const size_t n = 1 + random_below(turn % 4 ? 4096 : 50000);
    float *in = HOST(float, n), first = 0;
    for (size_t i = 0; i < n; i++) in[i] = random_below(16) && i < n - 1 ? -1 : random_below(2) ? 0.0F : -0.0F;
    const float *x = ADDRESS(float, PUT(float, in, n));
    for (int threads = 3; threads > 0; threads--) {
      float highest = -2;
      OK(impel_for(i, n, (x), impel_max_of(highest), (.threads = threads), { highest = x[i]; }));
      if (threads == 3) first = highest;
      EXPECT(highest == 0 && !signbit(highest) == !signbit(first));
    }
  }
}

TEST(a_jacobi_sweep_with_its_residual) {
  const int longest = (int)long_length(sizeof(float));
  const int shapes[][2] = {
      {2, 9}, {3, 3}, {5, 70}, {67, 300}, {longest / 5, 5}, {4, longest / 4}, {longest / 531, 531}};
  for (size_t k = 0; k < COUNT_OF(shapes); k++, end_case()) {
    const int h = shapes[k][0], w = shapes[k][1];
    const size_t n = (size_t)h * (size_t)w;
    note_case("%d by %d", h, w);
    float *in = random_floats(n), *expected = HOST(float, n), expected_change = 0, change = 0;
    const impel_range out = PUT(float, expected, n);
    for (int at = w; at < (h - 1) * w; at++) {
      if (at % w == 0 || at % w == w - 1) continue;
      expected[at] = (in[at - 1] + in[at + 1] + in[at - w] + in[at + w]) / 4;
      expected_change = fmaxf(expected_change, fabsf(expected[at] - in[at]));
    }
    float *old = ADDRESS(float, PUT(float, in, n)), *new = ADDRESS(float, out);
    OK(impel_for_2d(r, 1, h - 1, c, 1, w - 1, (old, new, w), impel_max_of(change), {
      new[r * w + c] = (old[r * w + c - 1] + old[r * w + c + 1] + old[r * w + c - w] + old[r * w + c + w]) / 4;
      change = fmaxf(change, fabsf(new[r * w + c] - old[r * w + c]));
    }));
    EXPECT_ELEMENTS(out, expected, n);
    EXPECT_EQ(change, expected_change);
  }
}

TEST(three_indices_meet_each_point_of_their_box_once) {
  for (int turn = 0; turn < 24; turn++, end_case()) {
    int64_t extent[3] = {1 + (int64_t)random_below(5), 1 + (int64_t)random_below(9), 1 + (int64_t)random_below(9)};
    extent[turn % 3] = 1 + (int64_t)random_below(turn % 2 ? 40 : long_length(sizeof(int)) / 40);
    const int64_t origin = turn % 4 == 0   ? -3
                           : turn % 4 == 1 ? INT64_C(1) << 40
                                           : 5,
                  rows = extent[1], columns = extent[2];
    const size_t n = (size_t)(extent[0] * rows * columns);
    note_case("%d by %d by %d", (int)extent[0], (int)rows, (int)columns);
    int *expected = HOST(int, n);
    const impel_range out = PUT(int, expected, n);
    int *visits = ADDRESS(int, out);
    for (size_t i = 0; i < n; i++) expected[i] = 1;
    int64_t sum = 0;
    OK(impel_for_3d(p, origin, origin + extent[0], r, 2, 2 + rows, c, origin, origin + columns,
                    (visits, origin, rows, columns), impel_sum_of(sum), {
                      const int64_t at = ((p - origin) * rows + r - 2) * columns + c - origin;
                      visits[at]++;
                      sum += at;
                    }));
    EXPECT_ELEMENTS(out, expected, n);
    EXPECT_EQ(sum, n * (n - 1) / 2);
  }
}

TEST(reciprocal_roots_are_close) {
  float worst = 0;
  double worst_double = 0;
  OK(impel_for(i, 5000, (), impel_max_of(worst), impel_max_of(worst_double), (.on = place), {
    const double x = (double)(i + 1) / 8;
    worst = fabsf(impel_rsqrtf((float)x) * sqrtf((float)x) - 1);
    worst_double = fabs(impel_rsqrt(x) * sqrt(x) - 1);
  }));
  EXPECT(worst < 4e-7 && worst_double < 1e-15);
}

TEST(arrays_with_a_length_move_there_and_back) {
  const size_t n = 1000;
  particle *all = HOST(particle, n);
  const float *pull = random_floats(n);
  const particle model = {.speed = 2, .kind = 3};
  OK(impel_for(i, n, (impel_inout((particle *, all), n), impel_in(pull, n), (particle, model), n), (.on = place), {
    particle own = model, *target = &all[i];
    for (int k = 0; k < 2; k++) {
      if (i + neighbours[k] >= (int64_t)n) break;
      if (i + neighbours[k] >= 0) own.position += pull[i + neighbours[k]];
    }
    own.kind = (int16_t)squared(own.kind);
    *target = own;
  }));
  for (size_t i = 0; i < n; i++) {
    EXPECT_EQ(all[i].position, (i > 0 ? pull[i - 1] : 0) + (i + 1 < n ? pull[i + 1] : 0));
    EXPECT(all[i].speed == 2 && all[i].kind == 9);
  }
}

// Most lengths are short or 0, with long runs of zeroes, and a few are very long.
static int *uneven_lengths(size_t n, size_t turn) {
  int *lengths = HOST(int, n);
  for (size_t i = 0; i < n; i++) lengths[i] = turn % 3 == 0 && i % 500 > 20 ? 0 : (int)random_below(turn % 2 ? 3 : 9);
  for (int k = 0; k < 2 && n > 0 && turn % 4 > 0; k++) lengths[random_below(n)] = (int)random_below(20000);
  return lengths;
}

TEST(a_ragged_loop_meets_each_pair_once) {
  EACH_LENGTH(n, 64) {
    const int *lengths = uneven_lengths(n, turn);
    int64_t *offsets = HOST(int64_t, n + 1);
    for (size_t i = 0; i < n; i++) offsets[i + 1] = offsets[i] + lengths[i];
    const size_t total = (size_t)offsets[n];
    int *expected = HOST(int, total);
    const impel_range out = PUT(int, expected, total);
    int64_t ranks = 0, expected_ranks = 0;
    for (size_t i = 0; i < n; i++)
      for (int k = 0; k < lengths[i]; expected_ranks += k++) expected[offsets[i] + k] = (int)i + 1;
    const int64_t *starts = ADDRESS(int64_t, PUT(int64_t, offsets, n + 1));
    int *owners = ADDRESS(int, out);
    OK(impel_for_ragged(i, k, PUT(int, lengths, n), (starts, owners), impel_sum_of(ranks), {
      owners[starts[i] + k] += (int)i + 1;
      ranks += k;
    }));
    EXPECT_ELEMENTS(out, expected, total);
    EXPECT_EQ(ranks, expected_ranks);
  }
}

TEST(pushed_elements_follow_those_that_were_there) {
  EACH_LENGTH(n, 16) {
    const size_t needed = 2 + n / 3 + n / 5;
    int *expected = HOST(int, needed);
    size_t count = 2, filled = 2;
    for (size_t i = 1; i <= n; i++) {
      if (i % 3 == 0) expected[filled++] = (int)i;
      if (i % 5 == 0) expected[filled++] = (int)i;
    }
    const impel_range out = ROOM(int, needed + 4);
    OK(impel_fill(impel_slice(out, 0, 2), 0));
    int *found = ADDRESS(int, out);
    OK(impel_for(i, n, (impel_appends(found, needed + 4, count)), {
      for (int step = 3; step <= 5; step += 2)
        if ((i + 1) % step == 0) impel_push(found, (int)i + 1);
    }));
    EXPECT_EQ(count, needed);
    OK(impel_sort(impel_slice(out, 0, count)));
    EXPECT_ELEMENTS(out, expected, needed);
    EXPECT_UNTOUCHED(out, needed);
  }
}

IMPEL_STRUCT(trio, { int16_t parts[3]; });
IMPEL_STRUCT(quintet, { int64_t parts[5]; });

static size_t compared_bytes;
static int by_bytes(const void *a, const void *b) { return memcmp(a, b, compared_bytes); }

static void expect_in_any_order(impel_range out, void *expected, size_t count, size_t size) {
  void *found = impel_address(owned(impel_clone(impel_host(), out)));
  compared_bytes = size;
  qsort(found, count, size, by_bytes);
  qsort(expected, count, size, by_bytes);
  EXPECT(memcmp(found, expected, count * size) == 0);
  EXPECT_UNTOUCHED(out, count);
}

// A GPU's thread gathers up to 32 bytes for each of four lists.
TEST(many_lists_take_many_elements_of_any_size) {
  enum { N = 700, MOST = 70, ALL = N * MOST };
  int *repeats = HOST(int, N), *plain_ints = HOST(int, ALL);
  uint8_t *plain_bytes = HOST(uint8_t, ALL);
  trio *plain_trios = HOST(trio, ALL);
  quintet *plain_quintets = HOST(quintet, ALL);
  double *plain_doubles = HOST(double, ALL);
  size_t total = 0;
  for (int i = 0; i < N; i++) {
    repeats[i] = (int)random_below(i % 8 == 0 ? MOST : 3);
    for (int k = 0; k < repeats[i]; k++, total++) {
      plain_bytes[total] = (uint8_t)(i + k);
      plain_trios[total] = (trio){{(int16_t)i, (int16_t)k, 7}};
      plain_quintets[total] = (quintet){{i, 1, 2, 3, k}};
      plain_doubles[total] = i + k / 128.0;
      plain_ints[total] = i * MOST + k;
    }
  }
  const size_t room = total + 1;
  const impel_range outs[] = {ROOM(uint8_t, room), ROOM(trio, room), ROOM(quintet, room), ROOM(double, room),
                              ROOM(int, room)};
  const int *times = ADDRESS(int, PUT(int, repeats, N));
  uint8_t *bytes = ADDRESS(uint8_t, outs[0]);
  trio *trios = ADDRESS(trio, outs[1]);
  quintet *quintets = ADDRESS(quintet, outs[2]);
  double *doubles = ADDRESS(double, outs[3]);
  int *ints = ADDRESS(int, outs[4]);
  size_t counts[5] = {0}, pushed = 0;
  OK(impel_for(i, N,
               (times, impel_appends(bytes, room, counts[0]), impel_appends((trio *, trios), room, counts[1]),
                impel_appends((quintet *, quintets), room, counts[2]), impel_appends(doubles, room, counts[3]),
                impel_appends(ints, room, counts[4])),
               impel_sum_of(pushed), {
                 for (int k = 0; k < times[i]; k++, pushed++) {
                   impel_push(bytes, (uint8_t)(i + k));
                   impel_push(trios, (trio){{(int16_t)i, (int16_t)k, 7}});
                   impel_push(quintets, (quintet){{i, 1, 2, 3, k}});
                   impel_push(doubles, (double)i + k / 128.0);
                   impel_push(ints, (int)i * 70 + k);
                 }
               }));
  EXPECT_EQ(pushed, total);
  void *const plain[] = {plain_bytes, plain_trios, plain_quintets, plain_doubles, plain_ints};
  const size_t sizes[] = {1, sizeof(trio), sizeof(quintet), sizeof(double), sizeof(int)};
  for (int k = 0; k < 5; k++) {
    EXPECT_EQ(counts[k], total);
    expect_in_any_order(outs[k], plain[k], total, sizes[k]);
  }
}

TEST(pushing_past_the_room_says_how_much_is_needed) {
  const impel_range out = ROOM(particle, 200);
  particle *fast = ADDRESS(particle, out);
  size_t count = 0;
  const impel_status status = impel_for(i, 1000, (impel_appends((particle *, fast), 99, count)), {
    for (int16_t k = 0; k < 5; k++) impel_push(fast, (particle){.speed = 1, .kind = k});
  });
  REFUSED(status, BOUNDS, "`fast`", "needs 5000, has 99");
  EXPECT_EQ(count, 5000);
  EXPECT_UNTOUCHED(out, 99);
  REFUSED(impel_for(i, 1, (impel_appends((particle *, fast), 99, count)), {}), BOUNDS, "already 5000");
}

TEST(a_fault_ends_the_loop_and_leaves_its_reductions) {
  const impel_span ones = impel_span_of(owned(impel_clone(place, impel_constant(1, 3000))));
  int sum = 7;
  REFUSED(impel_for(i, 3000, (ones), impel_sum_of(sum),
                    {
                      for (int64_t k = i; impel_at(int, ones, k) != 2; k += 3000 - i) sum++;
                    }),
          BOUNDS, "impel_for", "index 3000");
  EXPECT_EQ(sum, 7);
  REFUSED(impel_for(i, 3000, (), (.on = place), { assert(i != 1234); }), ASSERTION, "impel_for");
  OK(impel_for(i, 3000, (ones), impel_sum_of(sum), { sum += impel_at(int, ones, i); }));
  EXPECT_EQ(sum, 3007);
}

TEST(mistakes_that_would_give_a_wrong_result_are_refused) {
  int total = 0, j = 0, *nothing = NULL;
  particle best = {0};
  REFUSED(impel_for(i, 10, (), { total += (int)i; }), ARGUMENT, "`total`", "impel_sum_of(total)");
  REFUSED(impel_for(i, 10, (),
                    {
                      if (i > total) total = (int)i;
                    }),
          ARGUMENT, "`total`");
  REFUSED(impel_for(i, 10, (),
                    {
                      for (j = 0; j < 2; j++) continue;
                    }),
          ARGUMENT, "`j`");
  REFUSED(impel_for(i, 10, (), { best.kind++; }), ARGUMENT, "`best`");
  REFUSED(impel_for(i, 10, (),
                    {
                      if (i == 3) break;
                    }),
          ARGUMENT, "`break`");
  REFUSED(impel_for(i, 10, (impel_inout(nothing, 10)), { nothing[i] = 0; }), ARGUMENT, "`nothing`", "null pointer");
  REFUSED(impel_for_2d(r, 0, INT64_MAX, c, -5, INT64_MAX, (), {}), LIMIT, "2^60");
  REFUSED(impel_for(i, sizeof(char) - 2, (), {}), LIMIT, "2^60");
  REFUSED(impel_for_ragged(i, k, LIST(int, 1, -2), (), {}), BOUNDS, "length [1] is -2");
  REFUSED(impel_for(i, 10, (), (.descending = true), {}), ARGUMENT, "descending");
  int *short_array = ADDRESS(int, owned(impel_alloc(place, int, 5)));
  REFUSED(impel_for(i, 6, (impel_inout(short_array, 6)), { short_array[i] = 0; }), BOUNDS, "room for 5");
  EXPECT(total == 0 && j == 0 && best.kind == 0);
}

// A GPU reorders the reads and writes of arrays that lie apart, and of no others.
TEST(two_names_for_one_array) {
  enum { COUNT = 1000 };
  int *to = ADDRESS(int, owned(impel_clone(place, impel_constant(1, COUNT)))), total = 0;
  const int *other = ADDRESS(int, owned(impel_clone(place, impel_constant(1, COUNT))));
  for (int value = 2; value <= 3; value++) {
    const int *from = value == 2 ? other : to, *middle = from + 500;
    total = 0;
    OK(impel_for(i, COUNT, (to, middle, value), impel_sum_of(total), {
      to[i] = value;
      total += middle[i - 500];
    }));
    OK(impel_for(i, COUNT, (impel_inout(to, COUNT), impel_in(from, COUNT), value), impel_sum_of(total), {
      to[i] = 2 * value;
      total += from[i];
    }));
    EXPECT_EQ(total, from == to ? 3 * value * COUNT : 2 * COUNT);
  }
}

// Arrays of this size often touch. The start of one is then also the end of the other.
TEST(the_end_of_an_array_is_not_taken_for_the_next) {
  enum { COUNT = 1024, ARRAYS = 3 };
  int *arrays[ARRAYS];
  for (int k = 0; k < ARRAYS; k++) arrays[k] = ADDRESS(int, owned(impel_clone(place, impel_constant(1, COUNT))));
  for (int k = 0; k < ARRAYS; k++) {
    int *begin = arrays[k], total = 0;
    const int *end = begin + COUNT;
    OK(impel_for(i, COUNT, (begin, end), impel_sum_of(total), {
      begin[i] = 2;
      total += end[i - 1024];
    }));
    OK(impel_for(i, COUNT, (begin, end), impel_sum_of(total), {
      begin[i] = 3;
      if (i >= 24) total += end[i - 1024];
    }));
    EXPECT_EQ(total, 2 * COUNT + 3 * (COUNT - 24));
  }
}

// A GPU has a kernel for aligned pointers.
TEST(an_inner_loop_reads_from_any_address) {
  const int *numbers = ADDRESS(int, owned(impel_clone(place, impel_cast(int, impel_iota(100)))));
  for (int skipped = 0; skipped < 5; skipped++) {
    const int *from = numbers + skipped;
    int total = 0;
    OK(impel_for(i, 90, (from), impel_sum_of(total), {
      for (int k = 0; k < i; k++) total += from[k];
    }));
    EXPECT_EQ(total, 88 * 89 * 90 / 6 + skipped * 89 * 90 / 2);
  }
}

TEST(a_device_names_what_is_missing_from_the_list) {
  SKIP_IF(place.kind == IMPEL_PLACE_HOST, "the host reads any variable");
  int *out = ADDRESS(int, ROOM(int, 4)), forgotten = (int)random_below(5);
  REFUSED(impel_for(i, 4, (out), { out[i] = forgotten; }), COMPILE, "`forgotten`", "its list");
  int local[4] = {0};
  REFUSED(impel_for(i, 4, (out, local), { out[i] = local[i]; }), PLACE, "local", "impel_in");
}
