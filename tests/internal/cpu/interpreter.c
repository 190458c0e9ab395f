// Views that the interpreter must get right: shared nodes, huge elements, outputs that are inputs, masks and faults.
#include "harness.h"

enum { LENGTH = 200003, THREADS = 5 };

IMPEL_STRUCT(pair, { int32_t x, y; });
IMPEL_STRUCT(huge, {
  int64_t id;
  char filling[MAX_ELEMENT_BYTES - 8];
});

static _Atomic int64_t calls;
IMPEL_MAP(int64_t, counted, (int64_t i), {
  calls++;
  return i;
});
IMPEL_MAP(bool, is_odd, (int64_t i), { return i % 2; });
IMPEL_MAP(int64_t, thousand_over, (int64_t divisor), { return 1000 / divisor; });
IMPEL_MAP_WITH(int64_t, next_zero, (impel_span table;), (int64_t i), {
  while (impel_at(int64_t, env.table, i) != 0) i++;
  return i + 1;
});

IMPEL_MAP_WITH(int64_t, padded, (impel_span table;), (int64_t i),
               { return i < env.table.length ? impel_at(int64_t, env.table, i) : -1; });
IMPEL_EFFECT_WITH(add_index, (impel_writable_span table;), (size_t i), { impel_at(int64_t, env.table, i) += i; });
static int64_t visits;
IMPEL_EFFECT_WITH(number_visits, (impel_writable_span table;), (int64_t i),
                  { impel_at(int64_t, env.table, i) = visits++; });

static int64_t numbers[LENGTH], indices[LENGTH];

static view iota(int64_t length) {
  return (view){.kind = VIEW_SEQUENCE, .type = impel_type_of(int64_t), .length = length, .step = 1};
}

static view stored_numbers(int64_t *data) { return stored(impel_type_of(int64_t), data, LENGTH); }

static void test_view_that_stands_twice(void) {
  const function count_calls = users(counted, NULL), odd = users(is_odd, NULL);
  const function plus = builtin(FUNCTION_PLUS, impel_type_of(int64_t));
  view positions = iota(LENGTH), in = mapped(&count_calls, &positions, NULL), keep = mapped(&odd, &in, NULL);
  const view out = stored_numbers(numbers), doubled = mapped(&plus, &in, &in);
  int64_t count;
  RUN(select, THREADS, .out = &out, .count = COUNT(count), .in = &in, .keep = &keep);
  EXPECT(calls == LENGTH && count == LENGTH / 2 && numbers[count - 1] == LENGTH - 2);
  RUN(copy, THREADS, .out = &out, .in = &doubled);
  EXPECT(calls == 2 * (int64_t)LENGTH && numbers[LENGTH - 1] == 2 * (int64_t)(LENGTH - 1));
}

static void test_field_of_huge_elements(void) {
  enum { COUNT = 3, READS = 7 };
  huge *records = new_array(COUNT, sizeof *records);
  for (int64_t i = 0; i < COUNT; i++) records[i].id = 10 + i;
  view source = stored(impel_type_of(huge), records, COUNT);
  view picks = stored(impel_type_of(int64_t), (int64_t[READS]){2, 0, 1, 1, 2, 2, 0}, READS);
  view picked = over(VIEW_PERMUTE, source.type, &source, &picks);
  const view ids = over(VIEW_FIELD, picks.type, &picked, NULL);
  const function plus = builtin(FUNCTION_PLUS, ids.type);
  int64_t total;
  RUN(reduce, THREADS, .result = SCALAR(ids.type, &total), .in = &ids, .op = &plus);
  EXPECT(total == 78);
  free(records);
}

static void test_structs_by_fields(void) {
  static pair pairs[LENGTH];
  for (int32_t i = 0; i < LENGTH; i++) pairs[i] = (pair){i, -i};
  view x = stored(impel_type_of(int32_t), &pairs->x, LENGTH), y = stored(x.type, &pairs->y, LENGTH);
  x.step = y.step = sizeof(pair);
  const view whole = stored(impel_type_of(pair), pairs, LENGTH), swapped = over(VIEW_ZIP, whole.type, &y, &x);
  RUN(copy, THREADS, .out = &whole, .in = &swapped);
  for (int32_t i = 0; i < LENGTH; i++) EXPECT(pairs[i].x == -i && pairs[i].y == i);
  RUN(copy, THREADS, .out = &swapped, .in = &whole);
  for (int32_t i = 0; i < LENGTH; i++) EXPECT(pairs[i].x == i && pairs[i].y == -i);

  const function less = builtin(FUNCTION_LESS, whole.type), max = builtin(FUNCTION_MAX, whole.type);
  pairs[777] = pairs[150000] = (pair){LENGTH - 1, 0};
  int64_t position;
  pair largest;
  RUN(extreme, THREADS, .position = COUNT(position), .in = &whole, .less = &less, .largest = true);
  RUN(reduce, THREADS, .result = SCALAR(whole.type, &largest), .in = &whole, .op = &max);
  EXPECT(position == 777 && largest.x == LENGTH - 1 && largest.y == 0);

  const function equal = builtin(FUNCTION_EQUAL, whole.type);
  pairs[1] = pairs[0];
  pairs[3] = (pair){pairs[2].x, 9};
  pairs[5] = (pair){9, pairs[4].y};
  int64_t run_count;
  RUN(reduce_runs, THREADS, .out_keys = &whole, .count = COUNT(run_count), .runs = {&whole, &equal});
  EXPECT(run_count == LENGTH - 1 && pairs[1].x == 2);
}

static void test_mask_hides_bad_indices(void) {
  for (int64_t i = 0; i < LENGTH; i++) indices[i] = i % 2 ? LENGTH - 1 - i : -1;
  memset(numbers, 0, sizeof numbers);
  const function odd = users(is_odd, NULL);
  view positions = iota(LENGTH), target = stored_numbers(numbers), picks = stored_numbers(indices);
  const view mask = mapped(&odd, &positions, NULL), out = over(VIEW_PERMUTE, target.type, &target, &picks);
  RUN(copy, THREADS, .out = &out, .in = &positions, .mask = &mask);
  for (int64_t i = 0; i < LENGTH; i++) EXPECT(numbers[LENGTH - 1 - i] == (i % 2 ? i : 0));
}

// `in` faults, and gives no zero before that. Each engine ends, and nothing divides by what the fault left behind.
static fault fault_in_every_engine(view *in) {
  static int64_t results[LENGTH];
  const function divide = users(thousand_over, NULL), odd = users(is_odd, NULL);
  const function plus = builtin(FUNCTION_PLUS, in->type), less = builtin(FUNCTION_LESS, in->type);
  const function equal = builtin(FUNCTION_EQUAL, in->type);
  view quotients = mapped(&divide, in, NULL);
  const view out = stored_numbers(results), keep = mapped(&odd, &quotients, NULL), cuts = iota(LENGTH + 1);
  int64_t result;
  struct work runs_of[7];
  for (size_t k = 0; k < COUNT_OF(runs_of); k++) runs_of[k] = work_on(THREADS);
  EXPECT(cpu_backend.copy(&runs_of[0], &(copy_job){.out = &out, .in = &quotients}));
  EXPECT(cpu_backend.reduce(&runs_of[1],
                            &(reduce_job){.result = SCALAR(quotients.type, &result), .in = &quotients, .op = &plus}));
  EXPECT(cpu_backend.extreme(&runs_of[2], &(extreme_job){.position = COUNT(result), .in = &quotients, .less = &less}));
  EXPECT(cpu_backend.scan(&runs_of[3], &(scan_job){.out = &out, .in = &quotients, .op = &plus}));
  EXPECT(cpu_backend.select(&runs_of[4], &(select_job){.out = &out, .count = COUNT(result), .in = in, .keep = &keep}));
  EXPECT(cpu_backend.reduce_runs(&runs_of[5],
                                 &(reduce_runs_job){&out, NULL, COUNT(result), {&quotients, &equal}, NULL, NULL}));
  EXPECT(cpu_backend.reduce_segments(
      &runs_of[6], &(reduce_segments_job){.out = &out, .in = &quotients, .offsets = &cuts, .op = &plus}));
  for (size_t k = 1; k < COUNT_OF(runs_of); k++)
    EXPECT(memcmp(&runs_of[k].fault, &runs_of[0].fault, sizeof(fault)) == 0);
  return runs_of[0].fault;
}

static void test_faults(void) {
  for (int64_t i = 0; i < LENGTH; i++) {
    numbers[i] = 1;
    indices[i] = i == 123456 ? LENGTH : i;
  }
  view source = stored_numbers(numbers), picks = stored_numbers(indices), positions = iota(LENGTH);
  view gathered = over(VIEW_PERMUTE, source.type, &source, &picks);
  gathered.argument = 3;
  fault seen = fault_in_every_engine(&gathered);
  EXPECT(seen.kind == FAULT_INDEX && seen.subject == 3 && seen.position == 123456);
  EXPECT(seen.value == LENGTH && seen.limit == LENGTH);

  memset(numbers, 0, sizeof numbers - sizeof numbers[0]);
  _Alignas(16) impel_span table = impel_span_of(impel_wrap(int64_t, numbers, LENGTH));
  const function search = users(next_zero, &table);
  view searched = mapped(&search, &positions, NULL);
  seen = fault_in_every_engine(&searched);
  EXPECT(seen.kind == FAULT_SPAN_INDEX && seen.subject == search.user->id && seen.value == LENGTH);

  EXPECT(impel_at(int64_t, table, -1) == 0 && strstr(impel_last_error(), "Index -1 is outside a span of 200003"));
}

// The loop that lifts a span's checks must run each index once, and let no bad one through.
static void test_spans_by_index(void) {
  enum { SPAN = LENGTH - 1000, FIRST = 3 };
  const impel_range table = impel_wrap(int64_t, numbers, SPAN), results = impel_wrap(int64_t, indices, LENGTH);
  const impel_function add = impel_bind(add_index, impel_writable_span_of(table));
  memset(numbers, 0, sizeof numbers);
  EXPECT(impel_for_each(add, impel_slice(impel_iota(SPAN), FIRST, SPAN), .threads = THREADS) == IMPEL_OK);
  EXPECT(impel_transform(results, impel_bind(padded, impel_span_of(table)), impel_iota(LENGTH)) == IMPEL_OK);
  for (int64_t i = 0; i < LENGTH; i++) EXPECT(indices[i] == (i < FIRST ? 0 : i < SPAN ? i : -1));

  EXPECT(impel_for_each(add, impel_iota(SPAN + 1), .threads = THREADS) == IMPEL_ERROR_BOUNDS && numbers[SPAN] == 0);
  const impel_writable_span narrow = impel_writable_span_of(impel_wrap(int32_t, (int32_t *)numbers, SPAN));
  EXPECT(impel_for_each(impel_bind(add_index, narrow), impel_iota(SPAN), .threads = THREADS) == IMPEL_ERROR_TYPE);

  const impel_function in_turn = impel_bind(number_visits, impel_writable_span_of(table));
  visits = 0;
  EXPECT(impel_for_each(in_turn, impel_iota(SPAN), .threads = 1) == IMPEL_OK);
  for (int64_t i = 0; i < SPAN; i++) EXPECT(numbers[i] == i);
}

static void test_find_and_histogram(void) {
  static bool flags[10 * LENGTH];
  const view in = stored(impel_type_of(bool), flags, COUNT_OF(flags));
  for (int64_t hit = COUNT_OF(flags), found; hit > 0; flags[hit /= 3] = true) {
    RUN(find, THREADS, .position = COUNT(found), .in = &in);
    EXPECT(found == hit);
  }

  static int32_t bins[LENGTH];
  for (int64_t bin_count = 1; bin_count < LENGTH; bin_count *= 7) {
    uint64_t *counts = memset(numbers, -1, sizeof numbers);
    for (int64_t i = 0; i < LENGTH; i++) bins[i] = (int32_t)(random_word() % (bin_count + 2)) - 1;
    const view out = stored(impel_type_of(uint64_t), counts, bin_count),
               values = stored(impel_type_of(int32_t), bins, LENGTH);
    RUN(histogram, THREADS, .counts = &out, .bins = &values);
    for (int64_t i = 0; i < LENGTH; i++)
      if (bins[i] >= 0 && bins[i] < bin_count) counts[bins[i]]--;
    for (int64_t bin = 0; bin <= bin_count; bin++) EXPECT(counts[bin] == (bin < bin_count ? 0 : UINT64_MAX));
  }
}

int main(void) {
  test_view_that_stands_twice();
  test_field_of_huge_elements();
  test_structs_by_fields();
  test_mask_hides_bad_indices();
  test_faults();
  EACH_SIMD_LEVEL test_spans_by_index();
  test_find_and_histogram();
  return 0;
}
