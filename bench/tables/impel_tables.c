// Makes the inputs of the rows on tables, and runs Impel on them. The queries are those of the example.
#define QUERIES_ONLY
#include "../../examples/query.c" // NOLINT(bugprone-suspicious-include)
#include "problem.h"

#include <string.h>

static impel_range inputs[INPUTS], outputs[2];
static impel_table table;
static database db;

static void release(void) {
  for (int k = 0; k < INPUTS; k++) impel_free(inputs[k]);
  impel_free(outputs[0], outputs[1]);
  impel_table_free(table);
  memset(inputs, 0, sizeof inputs);
  outputs[0] = outputs[1] = (impel_range){0};
  table = (impel_table){0};
}

static void publish(problem *job, size_t room) {
  for (int k = 0; k < 2; k++) job->out[k] = impel_address(outputs[k] = impel_alloc(impel_best(), int32_t, room));
  for (int k = 0; k < INPUTS; k++) {
    job->in[k] = impel_address(inputs[k]);
    job->lengths[k] = (int64_t)impel_length(inputs[k]);
  }
}

// One to one, and never the -1 that the peer's table reserves.
IMPEL_MAP(int32_t, scattered, (int64_t number), {
  uint32_t bits = (uint32_t)number * 0x2e3779b1U & INT32_MAX;
  bits = (bits ^ bits >> 15) * 0x05ebca6bU & INT32_MAX;
  return (int32_t)(bits ^ bits >> 13);
});

// The keys are distinct. The queries are drawn from the first `choices` of such keys.
EXPORT void make_keys(problem *job, int64_t keys, int64_t queries, int64_t choices) {
  release();
  inputs[KEYS] = impel_clone(impel_best(), impel_map(scattered, impel_iota(keys)));
  inputs[QUERIES] = impel_clone(impel_best(), impel_map(scattered, impel_random_integers(1, 0, choices - 1, queries)));
  publish(job, queries);
}

// The totals take the place of the second output, and may be twice as wide.
EXPORT void make_groups(problem *job, int64_t rows, int64_t groups, int64_t has_floats) {
  release();
  const impel_range terms = impel_random_integers(2, 1, 1000, rows);
  inputs[LABELS] = impel_clone(impel_best(), impel_map(scattered, impel_random_integers(1, 0, groups - 1, rows)));
  inputs[TERMS] = impel_clone(impel_best(), has_floats ? impel_cast(float, terms) : impel_cast(int32_t, terms));
  publish(job, groups);
  impel_free(outputs[1]);
  outputs[1] = has_floats ? impel_alloc(impel_best(), float, groups) : impel_alloc(impel_best(), int64_t, groups);
  job->out[1] = impel_address(outputs[1]);
  job->groups = groups;
}

EXPORT void group_sum(problem *job) {
  size_t count;
  IMPEL_CHECK(impel_reduce_by_unsorted_key(outputs[0], outputs[1], &count, inputs[LABELS], inputs[TERMS]));
  job->count = (int64_t)count;
}

EXPORT void group_sum_f32(problem *job) { group_sum(job); }

static char *add_word(char *end, int64_t number) {
  impel_random letters = impel_random_stream(2, number);
  for (int64_t k = impel_next_integer(&letters, 3, 10); k > 0; k--)
    *end++ = (char)impel_next_integer(&letters, 'a', 'z');
  return end;
}

// Half are words from a vocabulary. The others are URLs, with one of fewer hosts and a path of such words.
EXPORT void make_strings(problem *job, int64_t count) {
  enum { LONGEST = 80, WORDS = 200000, HOSTS = 2000, DEEPEST = 4 };
  release();
  IMPEL_SCOPED const impel_range text = impel_alloc(impel_host(), char, count *LONGEST),
                                 ends = impel_alloc(impel_host(), int64_t, count + 1);
  char *bytes;
  int64_t *offsets;
  IMPEL_CHECK(impel_host_pointer(&bytes, text));
  IMPEL_CHECK(impel_host_pointer(&offsets, ends));
  impel_random choices = impel_random_stream(1, 0);
  offsets[0] = 0;
  for (int64_t i = 0; i < count; i++) {
    char *end = bytes + offsets[i];
    if (impel_next_bits(&choices) % 2) {
      end = stpcpy(add_word(stpcpy(end, "https://www."), impel_next_integer(&choices, 1, HOSTS)), ".com/");
      for (int64_t k = impel_next_integer(&choices, 0, DEEPEST); k > 0; k--)
        end = stpcpy(add_word(end, impel_next_integer(&choices, 1, WORDS)), "/");
    }
    offsets[i + 1] = add_word(end, impel_next_integer(&choices, 1, WORDS)) - bytes;
  }
  inputs[BYTES] = impel_clone(impel_best(), impel_slice(text, 0, offsets[count]));
  inputs[OFFSETS] = impel_clone(impel_best(), ends);
  publish(job, count);
}

EXPORT void make_database(problem *job, int64_t lines) {
  release();
  db = generate(impel_best(), lines);
  _Static_assert(sizeof db == sizeof inputs, "the columns have the order of the inputs");
  memcpy(inputs, &db, sizeof db);
  publish(job, 0);
}

EXPORT void table_build(problem *job IMPEL_UNUSED) {
  impel_table_free(table);
  IMPEL_CHECK(impel_table_create(&table, inputs[KEYS]));
}

EXPORT void table_find(problem *job) {
  IMPEL_CHECK(impel_copy(outputs[0], impel_lookup(table, inputs[QUERIES])));
  job->count = job->lengths[QUERIES];
}

IMPEL_MAP(bool, is_found, (int64_t position), { return position >= 0; });

EXPORT void semi_join(problem *job) {
  size_t count;
  table_build(job);
  IMPEL_CHECK(
      impel_copy_if(outputs[0], &count, inputs[QUERIES], is_found, .keys = impel_lookup(table, inputs[QUERIES])));
  job->count = (int64_t)count;
}

EXPORT void join_unsorted(problem *job) {
  size_t count;
  IMPEL_CHECK(impel_join(outputs[0], outputs[1], &count, inputs[QUERIES], inputs[KEYS]));
  job->count = (int64_t)count;
}

EXPORT void argsort_strings(problem *job) {
  IMPEL_CHECK(impel_argsort(outputs[0], impel_segments(inputs[BYTES], inputs[OFFSETS])));
  job->count = job->lengths[OFFSETS] - 1;
}

EXPORT void tpch_q1(problem *job) {
  IMPEL_SCOPED impel_range groups = {0}, sums = {0};
  uint16_t keys[GROUPS + 1];
  totals found[GROUPS + 1];
  IMPEL_CHECK(pricing_summary(&groups, &sums, &db));
  IMPEL_CHECK(impel_copy(impel_wrap(uint16_t, keys, GROUPS + 1), groups));
  IMPEL_CHECK(impel_copy(impel_wrap(totals, found, GROUPS + 1), sums));
  memset(job->answers, 0, sizeof job->answers);
  for (size_t i = 0; i < impel_length(groups) && keys[i] != NOT_SHIPPED; i++) {
    const int flag = keys[i] >> 8, group = 2 * ((flag > 'A') + (flag > 'N')) + ((keys[i] & UINT8_MAX) == 'O');
    memcpy(job->answers + (ptrdiff_t)group * TOTALS, &found[i], sizeof *found);
  }
  job->count = ANSWERS;
}

EXPORT void tpch_q3(problem *job) {
  IMPEL_SCOPED impel_range best = {0};
  open_order found[SHOWN_ORDERS];
  IMPEL_CHECK(shipping_priority(&best, &db));
  IMPEL_CHECK(impel_copy(impel_wrap(open_order, found, SHOWN_ORDERS), best));
  job->count = 0;
  for (size_t i = 0; i < impel_length(best); i++) {
    job->answers[job->count++] = found[i].key;
    job->answers[job->count++] = found[i].revenue;
    job->answers[job->count++] = found[i].day;
  }
}

EXPORT void tpch_q6(problem *job) {
  IMPEL_CHECK(revenue_change(job->answers, &db));
  job->count = 1;
}
