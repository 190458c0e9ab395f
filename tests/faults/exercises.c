#include "exercises.h"

#include "harness.h"

#include <string.h>

enum { RUN_LENGTH = 7, SEGMENTS = 40, RECORD_COUNT = 300 };

IMPEL_STRUCT(record, { int32_t key, rest[24]; });

IMPEL_MAP_WITH(int32_t, plus_entry, (impel_span table;), (int32_t x, int32_t index),
               { return x + impel_at(int32_t, env.table, index); });
IMPEL_MAP(bool, is_odd, (int32_t x), { return x % 2 != 0; });
IMPEL_LESS(by_last_digits, (int32_t a, int32_t b), { return a % 1000 < b % 1000; });
IMPEL_LESS(by_key, (record a, record b), { return a.key < b.key; });
IMPEL_OP(record, larger_key, (record a, record b), { return b.key > a.key ? b : a; });

// Associative, but its operands cannot be swapped.
IMPEL_OP(int32_t, latest_odd, (int32_t a, int32_t b), { return b % 2 != 0 ? b : a; });

#define ARRAY(name) data->arrays[name]
#define OUTPUT(name) impel_slice(data->arrays[name], 0, data->length)

static impel_status transform(workload *data) {
  return impel_transform(OUTPUT(FIRST_OUTPUT), impel_bind(plus_entry, .table = impel_span_of(ARRAY(ASCENDING))),
                         ARRAY(SCRAMBLED), ARRAY(INDICES), .on = data->on);
}

static impel_status gather(workload *data) {
  return impel_copy(OUTPUT(FIRST_OUTPUT), impel_permute(ARRAY(SCRAMBLED), ARRAY(INDICES)), .on = data->on);
}

static impel_status reduce(workload *data) { return impel_reduce(&data->total, ARRAY(SCRAMBLED), .on = data->on); }

static impel_status scan(workload *data) {
  return impel_inclusive_scan(OUTPUT(FIRST_OUTPUT), ARRAY(SCRAMBLED), .op = latest_odd, .on = data->on);
}

static impel_status scan_runs(workload *data) {
  return impel_exclusive_scan(OUTPUT(FIRST_OUTPUT), ARRAY(SCRAMBLED), .keys = ARRAY(ASCENDING), .on = data->on);
}

static impel_status scan_segments(workload *data) {
  return impel_inclusive_scan(OUTPUT(FIRST_OUTPUT), ARRAY(SCRAMBLED), .segments = ARRAY(OFFSETS), .on = data->on);
}

static impel_status scan_records(workload *data) {
  return impel_inclusive_scan(ARRAY(RECORDS), ARRAY(RECORDS), .op = larger_key, .on = data->on);
}

static impel_status select_odd(workload *data) {
  return impel_copy_if(OUTPUT(FIRST_OUTPUT), &data->count, ARRAY(SCRAMBLED), is_odd, .on = data->on);
}

static impel_status reduce_runs(workload *data) {
  return impel_reduce_by_key(OUTPUT(FIRST_OUTPUT), OUTPUT(SECOND_OUTPUT), &data->count, ARRAY(ASCENDING),
                             ARRAY(SCRAMBLED), .on = data->on);
}

// An emulated GPU would sort fewer rows at once.
static impel_status fold_groups(workload *data) {
  const impel_range rows = impel_iota(3 << 13);
  return impel_reduce_by_unsorted_key(OUTPUT(FIRST_OUTPUT), OUTPUT(SECOND_OUTPUT), &data->count,
                                      impel_cast(int32_t, impel_map(is_odd, rows)), rows, .op = latest_odd,
                                      .on = data->on.kind ? data->on : impel_place_of(ARRAY(SCRAMBLED)));
}

static impel_status reduce_segments(workload *data) {
  return impel_reduce(impel_slice(ARRAY(FIRST_OUTPUT), 0, SEGMENTS), ARRAY(SCRAMBLED), .segments = ARRAY(OFFSETS),
                      .on = data->on);
}

static impel_status exact_sum(workload *data) {
  double sum = 0;
  IMPEL_TRY(impel_reduce(&sum, ARRAY(SCRAMBLED), .op = impel_exact_plus, .on = data->on));
  data->total = (int64_t)sum;
  return IMPEL_OK;
}

static impel_status exact_segments(workload *data) {
  return impel_reduce(impel_cast(double, impel_slice(ARRAY(FIRST_OUTPUT), 0, SEGMENTS)), ARRAY(INDICES),
                      .segments = ARRAY(OFFSETS), .op = impel_exact_plus, .on = data->on);
}

static impel_status sort_keys(workload *data) { return impel_sort(OUTPUT(FIRST_OUTPUT), .on = data->on); }

static impel_status sort_pairs(workload *data) {
  return impel_sort(OUTPUT(FIRST_OUTPUT), .values = OUTPUT(SECOND_OUTPUT), .on = data->on);
}

static impel_status sort_by_function(workload *data) {
  return impel_sort(OUTPUT(FIRST_OUTPUT), .less = by_last_digits, .on = data->on);
}

static impel_status sort_segments(workload *data) {
  return impel_sort(OUTPUT(FIRST_OUTPUT), .values = OUTPUT(SECOND_OUTPUT), .segments = ARRAY(OFFSETS), .on = data->on);
}

static impel_status sort_records(workload *data) { return impel_sort(ARRAY(RECORDS), .less = by_key, .on = data->on); }

static impel_status find(workload *data) {
  return impel_find(&data->count, ARRAY(ASCENDING), data->length / 2 / RUN_LENGTH, .on = data->on);
}

static impel_status extreme(workload *data) {
  return impel_max_element(&data->count, ARRAY(SCRAMBLED), .on = data->on);
}

static impel_status partition(workload *data) {
  return impel_partition(OUTPUT(FIRST_OUTPUT), &data->count, OUTPUT(FIRST_OUTPUT), is_odd, .on = data->on);
}

static impel_status rotate(workload *data) {
  return impel_rotate(OUTPUT(FIRST_OUTPUT), data->length / 3, .on = data->on);
}

static impel_status top_k(workload *data) {
  return impel_top_k(impel_slice(ARRAY(FIRST_OUTPUT), 0, 5), ARRAY(SCRAMBLED), .on = data->on);
}

static impel_status merge(workload *data) {
  return impel_merge(ARRAY(FIRST_OUTPUT), ARRAY(ASCENDING), ARRAY(ASCENDING), .on = data->on);
}

static impel_status set_union(workload *data) {
  return impel_set_union(ARRAY(FIRST_OUTPUT), &data->count, ARRAY(ASCENDING), ARRAY(OFFSETS), .on = data->on);
}

static impel_status search(workload *data) {
  return impel_lower_bound(OUTPUT(FIRST_OUTPUT), ARRAY(ASCENDING), ARRAY(INDICES), .on = data->on);
}

// The first rows of an array, as a matrix.
static impel_range matrix(impel_range array, size_t length) {
  enum { COLUMNS = 40 };
  return impel_shaped(impel_slice(array, 0, length / COLUMNS * COLUMNS), length / COLUMNS, COLUMNS);
}

static impel_status transpose(workload *data) {
  return impel_copy(OUTPUT(FIRST_OUTPUT), impel_transposed(matrix(ARRAY(SCRAMBLED), data->length)), .on = data->on);
}

static impel_status reduce_rows(workload *data) {
  return impel_reduce(OUTPUT(FIRST_OUTPUT), matrix(ARRAY(SCRAMBLED), data->length), .axis = 1, .on = data->on);
}

static impel_status scan_columns(workload *data) {
  return impel_inclusive_scan(OUTPUT(FIRST_OUTPUT), matrix(ARRAY(SCRAMBLED), data->length), .axis = 0, .op = latest_odd,
                              .on = data->on);
}

static impel_status loop(workload *data) {
  const impel_range in = ARRAY(SCRAMBLED), out = OUTPUT(FIRST_OUTPUT);
  int64_t total = 0;
  IMPEL_TRY(impel_for(i, data->length, (impel_grid_in(int32_t, in), impel_grid_inout(int32_t, out)),
                      impel_sum_of(total), (.on = data->on), { total += impel_cell(out, i) = impel_cell(in, i) / 2; }));
  data->total = total;
  return IMPEL_OK;
}

static impel_status histogram(workload *data) {
  return impel_histogram(impel_slice(ARRAY(FIRST_OUTPUT), 0, 10), ARRAY(SCRAMBLED), 0, 1 << 29, .on = data->on);
}

static impel_status weighted_histogram(workload *data) {
  return impel_histogram(impel_slice(ARRAY(FIRST_OUTPUT), 0, 10), ARRAY(SCRAMBLED), 0, 1 << 29,
                         .values = ARRAY(INDICES), .on = data->on);
}

static impel_status distinct(workload *data) {
  return impel_distinct(OUTPUT(FIRST_OUTPUT), &data->count, ARRAY(INDICES), .on = data->on);
}

static impel_status join(workload *data) {
  IMPEL_SCOPED impel_range firsts = {0}, seconds = {0};
  size_t count;
  IMPEL_TRY(impel_join(&firsts, &seconds, &count, ARRAY(OFFSETS), ARRAY(INDICES), .on = data->on));
  return impel_reduce(&data->total, impel_map(impel_times, firsts, seconds));
}

static impel_status table_of_strings(workload *data) {
  const impel_range bytes = impel_wrap(char, impel_address(ARRAY(ASCENDING)), data->length);
  const impel_range strings = impel_segments(bytes, ARRAY(OFFSETS));
  IMPEL_SCOPED impel_table table = {0};
  IMPEL_TRY(impel_table_create(&table, impel_slice(strings, 0, SEGMENTS / 2), .on = data->on));
  const impel_status status = impel_table_append(&table, strings);
  EXPECT(table.length == SEGMENTS / 2 + (status == IMPEL_OK ? SEGMENTS : 0));
  return status ? status : impel_reduce(&data->total, impel_lookup(table, strings), .on = data->on);
}

// Neighbouring strings are equal, and too long for one round of their sort.
IMPEL_MAP_WITH(impel_span, window_at, (impel_span bytes;), (int64_t i),
               { return impel_subspan(env.bytes, i / 8 * 4, i / 8 * 4 + 16); });

static impel_range windows(const workload *data) {
  const impel_range bytes = impel_wrap(char, impel_address(ARRAY(ASCENDING)), data->length);
  return impel_map(impel_bind(window_at, impel_span_of(bytes)), impel_iota(5000));
}

static impel_status group_strings(workload *data) {
  IMPEL_SCOPED impel_range distinct = {0}, order = {0}, bytes = {0}, offsets = {0};
  IMPEL_TRY(impel_distinct(&distinct, &data->count, windows(data)));
  IMPEL_TRY(impel_argsort(&order, windows(data)));
  IMPEL_TRY(impel_flatten(&bytes, &offsets, char, impel_permute(windows(data), order)));
  return impel_reduce(&data->total,
                      impel_map(impel_times, impel_cast(int64_t, bytes), impel_iota(impel_length(bytes))));
}

static impel_status best_of_segments(workload *data) {
  IMPEL_SCOPED impel_range best = {0}, winners = {0};
  IMPEL_TRY(impel_top_k(&best, ARRAY(SCRAMBLED), .k = 3, .values = ARRAY(INDICES), .segments = ARRAY(OFFSETS),
                        .on = data->on));
  IMPEL_TRY(impel_max_element(&winners, ARRAY(SCRAMBLED), .segments = ARRAY(OFFSETS), .on = data->on));
  IMPEL_TRY(impel_max_element(&data->count, winners));
  return impel_reduce(&data->total, best);
}

static impel_status sort_odd_on(impel_queue *queue, impel_range odd, impel_range count, workload *data) {
  impel_event sorted;
  IMPEL_TRY(impel_copy_if(odd, count, impel_slice(ARRAY(SCRAMBLED), 0, impel_length(odd)), is_odd, .queue = queue));
  IMPEL_TRY(impel_sort(impel_take(odd, count), .less = by_last_digits, .queue = queue));
  IMPEL_TRY(impel_event_record(&sorted, queue));
  IMPEL_TRY(impel_event_wait(sorted));
  IMPEL_TRY(impel_reduce(&data->total, impel_take(odd, count), .op = latest_odd, .init = impel_value(int32_t, 1),
                         .queue = queue));
  return impel_queue_wait(queue);
}

static impel_status queued(workload *data) {
  const impel_place place = impel_place_of(ARRAY(SCRAMBLED));
  impel_queue *queue;
  IMPEL_TRY(impel_queue_create(&queue, place));
  const impel_range odd = impel_alloc(place, int32_t, RECORD_COUNT), count = impel_alloc(place, size_t, 1);
  const impel_status status = sort_odd_on(queue, odd, count, data);
  impel_free(odd, count);
  const impel_status last = impel_queue_free(queue);
  return last ? last : status;
}

// clang-format off
const exercise exercises[] = {
    {"transform", transform, true},
    {"reduce", reduce, true},
    {"find", find, true},
    {"extreme", extreme, true},
    {"scan", scan, true},
    {"scan_runs", scan_runs, true},
    {"scan_segments", scan_segments, true},
    {"scan_records", scan_records, true},
    {"select", select_odd, true},
    {"reduce_runs", reduce_runs, true},
    {"fold_groups", fold_groups, true},
    {"reduce_segments", reduce_segments, true},
    {"exact_sum", exact_sum, true},
    {"exact_segments", exact_segments, true},
    {"sort_pairs", sort_pairs, true},
    {"sort_by_function", sort_by_function, true},
    {"sort_segments", sort_segments, true},
    {"merge", merge, true},
    {"set_union", set_union, true},
    {"search", search, true},
    {"histogram", histogram, true},
    {"transpose", transpose, true},
    {"reduce_rows", reduce_rows, true},
    {"scan_columns", scan_columns, true},
    {"loop", loop, true},
    {"queued", queued, true},
    {"gather", gather, false},
    {"partition", partition, false},
    {"rotate", rotate, false},
    {"sort_keys", sort_keys, false},
    {"sort_records", sort_records, false},
    {"top_k", top_k, false},
    {0},
};
// clang-format on

// These take hundreds of steps, so they run only when they are named.
static const exercise long_exercises[] = {{"weighted_histogram", weighted_histogram, false},
                                          {"distinct", distinct, false},
                                          {"join", join, false},

                                          {"group_strings", group_strings, false},
                                          {"best_of_segments", best_of_segments, false},
                                          {"table_of_strings", table_of_strings, false}};

const exercise *exercise_named(const char *name) {
  for (size_t k = 0; k < COUNT_OF(long_exercises); k++)
    if (strcmp(long_exercises[k].name, name) == 0) return &long_exercises[k];
  const exercise *found = exercises;
  while (found->name && strcmp(found->name, name) != 0) found++;
  EXPECT(found->name);
  return found;
}

static int32_t starting_word(array_name name, size_t i, size_t length) {
  const uint32_t scrambled = (uint32_t)((i + 1) * (name + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 33);
  switch (name) {
  case ASCENDING: return (int32_t)(i / RUN_LENGTH);
  case INDICES: return (int32_t)(scrambled % length);
  case OFFSETS: return (int32_t)(length * i * i * i / SEGMENTS / SEGMENTS / SEGMENTS); // from empty to long
  default: return (int32_t)(scrambled / 2);
  }
}

static size_t word_count(impel_range array) {
  return impel_length(array) * (impel_element_type(array) == impel_type_of(record) ? sizeof(record) / 4 : 1);
}

// The caller frees the copy.
static int32_t *words_on_host(impel_range array, impel_range *copy) {
  *copy = impel_clone(impel_host(), array);
  IMPEL_CHECK(impel_validate(*copy));
  return impel_address(*copy);
}

void workload_refill(workload *data) {
  for (array_name name = 0; name < ARRAY_COUNT; name++) {
    impel_range copy;
    int32_t *words = words_on_host(ARRAY(name), &copy);
    for (size_t i = 0, count = word_count(copy); i < count; i++) words[i] = starting_word(name, i, data->length);
    IMPEL_CHECK(impel_copy(ARRAY(name), copy));
    IMPEL_CHECK(impel_free(copy));
  }
  data->count = 0;
  data->total = 0;
}

workload workload_make(impel_place place, impel_place on, size_t length) {
  workload data = {.length = length, .on = on};
  for (array_name name = 0; name < RECORDS; name++)
    data.arrays[name] = impel_alloc(place, int32_t,
                                    name == OFFSETS  ? SEGMENTS + 1
                                    : name < OFFSETS ? length
                                                     : 2 * length);
  data.arrays[RECORDS] = impel_alloc(place, record, RECORD_COUNT);
  workload_refill(&data);
  return data;
}

void workload_free(workload *data) {
  for (array_name name = 0; name < ARRAY_COUNT; name++) IMPEL_CHECK(impel_free(ARRAY(name)));
}

// Compares with the exercise done on the host, or with nothing done if it is null.
static bool matches(const workload *data, const exercise *done, int array_count) {
  workload model = workload_make(impel_host(), impel_host(), data->length);
  if (done) IMPEL_CHECK(done->run(&model));
  bool is_same = !done || (data->count == model.count && data->total == model.total);
  for (int name = 0; name < array_count; name++) {
    impel_range copy;
    const int32_t *words = words_on_host(ARRAY(name), &copy);
    is_same &= memcmp(words, impel_address(model.arrays[name]), word_count(copy) * sizeof *words) == 0;
    IMPEL_CHECK(impel_free(copy));
  }
  workload_free(&model);
  return is_same;
}

bool workload_is_untouched(const workload *data, int count) { return matches(data, NULL, count); }
bool workload_is_right(const workload *data, const exercise *done) { return matches(data, done, ARRAY_COUNT); }

void require_exercise(const exercise *chosen, impel_place place, size_t length) {
  workload data = workload_make(place, (impel_place){0}, length);
  IMPEL_CHECK(chosen->run(&data));
  EXPECT(workload_is_right(&data, chosen));
  workload_free(&data);
}
