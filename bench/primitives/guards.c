#include "guards.h"

#include <impel.h>

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { DIMENSIONS = 16, CENTRES = 64, BASES = 31, SEARCHES_FOR_A_NODE = 16, USUAL_RUNS = 21 };

// ---- The functions

IMPEL_MAP_WITH(double, add_pair, (const double *x, *y;), (int64_t i), { return env.x[i] + env.y[i]; });
IMPEL_MAP_WITH(double, add_pair_of_spans, (impel_span x, y;), (int64_t i),
               { return impel_at(double, env.x, i) + impel_at(double, env.y, i); });

// `AT(type, array, index)` reads a captured array.
#define BY_POINTER(type, array, index) env.array[index]
#define BY_SPAN(type, array, index) impel_at(type, env.array, index)

#define FIVE_POINTS(AT)                                                                                        \
  {                                                                                                            \
    const int row = (int)i / env.width, column = (int)i % env.width, last = env.width - 1;                     \
    if (row == 0 || column == 0 || row == last || column == last) return AT(float, x, i);                      \
    return 0.2F * (AT(float, x, i) + AT(float, x, i - 1) + AT(float, x, i + 1) + AT(float, x, i - env.width) + \
                   AT(float, x, i + env.width));                                                               \
  }
IMPEL_MAP_WITH(float, smooth, (const float *x; int width;), (int64_t i), FIVE_POINTS(BY_POINTER));
IMPEL_MAP_WITH(float, smooth_span, (impel_span x; int width;), (int64_t i), FIVE_POINTS(BY_SPAN));

#define NEAREST_CENTRE(AT)                                                 \
  {                                                                        \
    float point[16], least = INFINITY;                                     \
    for (int d = 0; d < 16; d++) point[d] = AT(float, points, i * 16 + d); \
    int nearest = 0;                                                       \
    for (int k = 0; k < env.count; k++) {                                  \
      float sum = 0;                                                       \
      for (int d = 0; d < 16; d++) {                                       \
        const float gap = point[d] - AT(float, centres, k * 16 + d);       \
        sum += gap * gap;                                                  \
      }                                                                    \
      if (sum < least) least = sum, nearest = k;                           \
    }                                                                      \
    return nearest;                                                        \
  }
IMPEL_MAP_WITH(int, assign, (const float *points, *centres; int count;), (int64_t i), NEAREST_CENTRE(BY_POINTER));
IMPEL_MAP_WITH(int, assign_spans, (impel_span points, centres; int count;), (int64_t i), NEAREST_CENTRE(BY_SPAN));

#define CANONICAL_KMER(AT)                                        \
  {                                                               \
    uint64_t forward = 0, backward = 0;                           \
    for (int k = 0; k < 31; k++) {                                \
      const uint64_t base = AT(uint8_t, letters, i + k) >> 1 & 3; \
      forward = forward << 2 | base;                              \
      backward = backward >> 2 | (base ^ 2) << 60;                \
    }                                                             \
    return forward < backward ? forward : backward;               \
  }
IMPEL_MAP_WITH(uint64_t, kmer, (const uint8_t *letters;), (int64_t i), CANONICAL_KMER(BY_POINTER));
IMPEL_MAP_WITH(uint64_t, kmer_of_span, (impel_span letters;), (int64_t i), CANONICAL_KMER(BY_SPAN));

IMPEL_STRUCT(tree_node, {
  const struct tree_node *left, *right;
  int64_t key;
});

IMPEL_MAP_WITH(int, depth_of, (const tree_node *root;), (int64_t key), {
  int depth = 0;
  for (const tree_node *at = env.root; at && at->key != key; at = key < at->key ? at->left : at->right) depth++;
  return depth;
});

// ---- Their inputs

typedef struct guard_job {
  impel_function by_pointers, by_spans;
  impel_range input, arrays[2]; // The job owns the arrays.
} guard_job;

#define RANDOM_ARRAY(type, seed, length) \
  impel_clone(impel_device(0), impel_cast(type, impel_random_uniform(seed, 0, 256, length)))

static guard_job prepare_stream(size_t length, uint64_t seed) {
  const impel_range x = RANDOM_ARRAY(double, seed, length), y = RANDOM_ARRAY(double, seed + 1, length);
  return (guard_job){impel_bind(add_pair, impel_address(x), impel_address(y)),
                     impel_bind(add_pair_of_spans, impel_span_of(x), impel_span_of(y)),
                     impel_iota(length),
                     {x, y}};
}

static guard_job prepare_stencil(size_t length, uint64_t seed) {
  int width = 1;
  while (4 * (size_t)width * (size_t)width <= length) width *= 2;
  const impel_range x = RANDOM_ARRAY(float, seed, length);
  return (guard_job){impel_bind(smooth, impel_address(x), width),
                     impel_bind(smooth_span, impel_span_of(x), width),
                     impel_iota((size_t)width * (size_t)width),
                     {x}};
}

static guard_job prepare_nearest(size_t length, uint64_t seed) {
  const impel_range points = RANDOM_ARRAY(float, seed, length *DIMENSIONS);
  const impel_range centres = RANDOM_ARRAY(float, seed + 1, (size_t)CENTRES * DIMENSIONS);
  return (guard_job){impel_bind(assign, impel_address(points), impel_address(centres), CENTRES),
                     impel_bind(assign_spans, impel_span_of(points), impel_span_of(centres), CENTRES),
                     impel_iota(length),
                     {points, centres}};
}

static guard_job prepare_kmers(size_t length, uint64_t seed) {
  const impel_range letters = RANDOM_ARRAY(uint8_t, seed, length + BASES - 1);
  return (guard_job){impel_bind(kmer, impel_address(letters)),
                     impel_bind(kmer_of_span, impel_span_of(letters)),
                     impel_iota(length),
                     {letters}};
}

// Writes a balanced tree of the even keys from 2 * `low` up to 2 * `high`, each node before its subtrees.
static const tree_node *plant(tree_node *to, const tree_node *on_device, int64_t low, int64_t high) {
  if (low == high) return NULL;
  const int64_t middle = (low + high) / 2, right = 1 + middle - low;
  *to = (tree_node){plant(to + 1, on_device + 1, low, middle), plant(to + right, on_device + right, middle + 1, high),
                    2 * middle};
  return on_device;
}

static guard_job prepare_tree(size_t length, uint64_t seed) {
  const size_t count = (length + SEARCHES_FOR_A_NODE - 1) / SEARCHES_FOR_A_NODE;
  const impel_range nodes = impel_alloc(impel_device(0), tree_node, count);
  const impel_range planned = impel_alloc(impel_host(), tree_node, count);
  IMPEL_CHECK(impel_validate(planned));
  plant(impel_address(planned), impel_address(nodes), 0, (int64_t)count);
  IMPEL_CHECK(impel_copy(nodes, planned));
  impel_free(planned);
  const impel_range keys =
      impel_clone(impel_device(0), impel_cast(int64_t, impel_random_uniform(seed, 0, 2 * (double)count, length)));
  return (guard_job){impel_bind(depth_of, impel_address(nodes)), .input = keys, .arrays = {nodes, keys}};
}

const guard_case guard_cases[] = {
    {{"guarded_stream", "span_stream", "checked_stream"}, 28, prepare_stream},
    {{"guarded_stencil", "span_stencil", "checked_stencil"}, 26, prepare_stencil},
    {{"guarded_nearest", "span_nearest", "checked_nearest"}, 22, prepare_nearest},
    {{"guarded_kmers", "span_kmers", "checked_kmers"}, 26, prepare_kmers},
    {{"guarded_tree_search", NULL, "checked_tree_search"}, 24, prepare_tree},
    {.log2n = 0},
};

// ---- Timing

static double time_us(impel_range out, const impel_function *mapped, impel_range input, impel_check_level check) {
  const double start = omp_get_wtime();
  IMPEL_CHECK(impel_transform(out, *mapped, input, .check = check));
  return 1e6 * (omp_get_wtime() - start);
}

static int by_value(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *times, int count) {
  qsort(times, (size_t)count, sizeof *times, by_value);
  return times[count / 2];
}

bool measure_guards(measurement *result, const guard_case *what, guard_way way, int log2n, int runs, uint64_t seed) {
  const guard_job job = what->prepare((size_t)1 << log2n, seed);
  const impel_function *mapped = way == WITH_SPANS ? &job.by_spans : &job.by_pointers;
  const impel_check_level check = way == WITH_FULL_CHECKING ? IMPEL_CHECK_FULL : IMPEL_CHECK_DEFAULT;
  const impel_range ours = impel_clone(impel_device(0), impel_map(*mapped, job.input));
  const impel_range theirs = impel_alloc_like(ours, impel_length(ours));
  IMPEL_CHECK(impel_fill(ours, 0));
  IMPEL_CHECK(impel_fill(theirs, 1));

  double our_times[MOST_RUNS], their_times[MOST_RUNS];
  if (runs == 0) runs = USUAL_RUNS;
  for (int k = 0; k < 2 * runs; k++) { // The even rounds only warm up.
    our_times[k / 2] = time_us(ours, mapped, job.input, check);
    their_times[k / 2] = time_us(theirs, &job.by_pointers, job.input, IMPEL_CHECK_UNGUARDED);
  }
  *result = (measurement){median(our_times, runs), median(their_times, runs), NAN, NAN, NAN, .peer = "no guards"};

  bool agree = false;
  IMPEL_CHECK(impel_equal(&agree, ours, theirs));
  if (!agree) printf("FAILED: %s differs from its peer\n", what->names[way]);
  impel_free(ours, theirs, job.arrays[0], job.arrays[1]);
  return agree;
}
