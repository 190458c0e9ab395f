#include "kits.h"

#include <math.h>

// Appends the elements whose keys are odd, or even.
static size_t plain_filter(const kit *k, void *out, size_t count, const void *in, size_t n, bool odd) {
  for (size_t i = 0; i < n; i++)
    if ((key_at(k, in, i) & 1) == odd) put_element(k, out, count++, in, i);
  return count;
}

IMPEL_MAP_WITH(bool, is_below, (int32_t limit;), (int32_t x), { return x < env.limit; });

TEST(any_share_is_kept) {
  EACH_LENGTH_DENSELY(n, sizeof(int32_t)) {
    const int32_t limit = (const int32_t[]){500, 10, 990, 0, 500, 1000, 500}[turn % 7];
    int32_t *in = HOST(int32_t, n), *expected = HOST(int32_t, n);
    size_t kept = 0, count = 77;
    for (size_t i = 0; i < n; i++)
      if ((in[i] = (int32_t)random_below(1000)) < limit) expected[kept++] = in[i];
    const impel_range out = ROOM(int32_t, n);
    OK(impel_copy_if(out, &count, PUT(int32_t, in, n), impel_bind(is_below, limit)));
    EXPECT_EQ(count, kept);
    EXPECT_ELEMENTS(out, expected, kept);
    EXPECT_UNTOUCHED(out, kept);
  }
}

TEST(elements_of_any_size) {
  EACH_KIT(k) EACH_LENGTH(n, k->size) {
    const void *in = random_elements(k, n);
    void *expected = host_bytes(n * k->size);
    size_t kept = plain_filter(k, expected, 0, in, n, true), count = 77;
    const impel_range source = placed(k->type, in, n), out = turn % 2 ? source : placed(k->type, NULL, kept);
    OK(impel_copy_if(out, &count, source, k->has_odd_key));
    EXPECT_EQ(count, kept);
    EXPECT_ELEMENTS(out, expected, kept);
  }
}

TEST(a_short_output_is_never_overrun) {
  EACH_KIT(k) {
    const size_t n = long_length(k->size) / 4;
    const void *in = random_elements(k, n);
    size_t kept = plain_filter(k, host_bytes(n * k->size), 0, in, n, true), count = 0;
    const impel_range source = placed(k->type, in, n), out = placed(k->type, NULL, kept - 1 - random_below(kept / 2));
    REFUSED(impel_copy_if(out, &count, source, k->has_odd_key), BOUNDS, "`out`", "needs");
    EXPECT_EQ(count, kept);
    EXPECT_ELEMENTS(source, in, n);
  }
}

TEST(partitions_are_stable) {
  EACH_KIT(k) EACH_LENGTH(n, k->size) {
    const void *in = random_elements(k, n);
    void *expected = host_bytes(n * k->size);
    size_t kept = plain_filter(k, expected, 0, in, n, true), count = 77;
    plain_filter(k, expected, kept, in, n, false);
    const impel_range source = placed(k->type, in, n), first = placed(k->type, NULL, kept),
                      second = placed(k->type, NULL, n - kept);
    OK(impel_partition_copy(first, second, &count, source, k->has_odd_key));
    EXPECT_EQ(count, kept);
    EXPECT_ELEMENTS(first, expected, kept);
    EXPECT_ELEMENTS(second, element(k, expected, kept), n - kept);
    OK(impel_partition(source, &count, source, k->has_odd_key));
    EXPECT_EQ(count, kept);
    EXPECT_ELEMENTS(source, expected, n);
  }
}

TEST(removing_by_a_stencil_or_a_value) {
  const kit *k = kit_of_size(3);
  EACH_LENGTH(n, sizeof(int32_t)) {
    const void *stencil = random_elements(k, n);
    int32_t *in = HOST(int32_t, n), *even = HOST(int32_t, n), *others = HOST(int32_t, n);
    size_t even_count = 0, other_count = 0, count = 77;
    for (size_t i = 0; i < n; i++) {
      in[i] = (int32_t)random_below(5);
      if (key_at(k, stencil, i) % 2 == 0) even[even_count++] = in[i];
      if (in[i] != 3) others[other_count++] = in[i];
    }
    const impel_range source = PUT(int32_t, in, n), out = ROOM(int32_t, n);
    OK(impel_remove_if(out, &count, source, k->has_odd_key, .keys = placed(k->type, stencil, n)));
    EXPECT_EQ(count, even_count);
    EXPECT_ELEMENTS(out, even, count);
    OK(impel_remove(source, &count, source, 3));
    EXPECT_EQ(count, other_count);
    EXPECT_ELEMENTS(source, others, count);
  }
}

TEST(unique_keeps_the_first_of_each_run) {
  EACH_KIT(k) EACH_LENGTH(n, k->size) {
    const void *in = random_runs(k, n, (size_t[]){3, 1, n / 2 + 1}[turn % 3]);
    void *expected = host_bytes(n * k->size);
    size_t runs = 0, count = 77;
    for (size_t i = 0; i < n; i++)
      if (i == 0 || key_at(k, in, i) != key_at(k, in, i - 1)) put_element(k, expected, runs++, in, i);
    const impel_range source = placed(k->type, in, n), out = turn % 2 ? source : placed(k->type, NULL, runs);
    OK(impel_unique(out, &count, source, .equal = k->same_key));
    EXPECT_EQ(count, runs);
    EXPECT_ELEMENTS(out, expected, runs);
  }
}

TEST(run_lengths_go_there_and_back) {
  EACH_LENGTH(n, 8) {
    float *in = HOST(float, n), *values = HOST(float, n);
    int32_t *lengths = HOST(int32_t, n);
    size_t runs = 0, count = 77;
    for (size_t i = 0; i < n; i++) {
      if (i == 0 || random_below(turn % 2 ? 4 : 3000) == 0) runs++;
      values[runs - 1] = in[i] = (float)(runs % 100);
      lengths[runs - 1]++;
    }
    const impel_range out_values = ROOM(float, runs), out_lengths = ROOM(int32_t, runs), decoded = ROOM(float, n + 1);
    OK(impel_run_length_encode(out_values, out_lengths, &count, PUT(float, in, n)));
    EXPECT_EQ(count, runs);
    EXPECT_ELEMENTS(out_values, values, runs);
    EXPECT_ELEMENTS(out_lengths, lengths, runs);
    OK(impel_run_length_decode(decoded, &count, out_values, out_lengths));
    EXPECT_EQ(count, n);
    EXPECT_ELEMENTS(decoded, in, n);
    EXPECT_UNTOUCHED(decoded, n);
  }
}

TEST(runs_at_the_edges) {
  const impel_range values = ROOM(float, 3), lengths = ROOM(int32_t, 3);
  size_t count = 77;
  OK(impel_run_length_encode(values, lengths, &count, LIST(float, NAN)));
  EXPECT_EQ(count, 1);
  EXPECT_LIST(int32_t, lengths, 1);
  OK(impel_run_length_decode(values, &count, LIST(float, 1, 2, 3), LIST(int32_t, 0, 2, 1)));
  EXPECT_LIST(float, values, 2, 2, 3);
  REFUSED(impel_run_length_decode(values, &count, LIST(float, 1), LIST(int32_t, 4)), BOUNDS, "needs 4, has 3");
}

TEST(a_filter_lists_positions) {
  EACH_LENGTH(n, sizeof(int64_t)) {
    uint8_t *flags = HOST(uint8_t, n);
    int64_t *expected = HOST(int64_t, n);
    size_t kept = 0, count;
    for (size_t i = 0; i < n; i++) {
      flags[i] = random_below(turn % 2 ? 100 : 2) == 0;
      if (flags[i]) expected[kept++] = (int64_t)i - 5;
    }
    const impel_range out = ROOM(int64_t, kept);
    OK(impel_copy_if(out, &count, impel_sequence(INT64_C(-5), 1, n), impel_is_true, .keys = PUT(uint8_t, flags, n)));
    EXPECT_EQ(count, kept);
    EXPECT_ELEMENTS(out, expected, kept);
  }
}
