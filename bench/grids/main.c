// impel-bench-grids: times the rows on grids and graphs beside their peers. docs/performance.md describes the method.
#include "../table.h"
#include "problem.h"

#include <impel.h>

#include <dlfcn.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] = "usage: impel-bench-grids gpu|cpu [--small] [--out FILE] [ROW]...\n";

typedef enum input_kind { SQUARE, CUBE, BODIES, GRAPH, BASES } input_kind;

typedef struct row {
  const char *name;
  input_kind input;
  int gpu_log2n, cpu_log2n; // 0 leaves the row out
  double floor_bytes;       // that must move for each element; 0 if memory is not the limit
  float tolerance;          // of the largest result; with 0 the bits must agree
} row;

static const row rows[] = {
    {"column_sums", SQUARE, 26, 22, 4, 1e-4F},
    {"row_sums_16", SQUARE, 28, 24, 4.25, 1e-5F},
    {"column_scan", SQUARE, 26, 22, 8, 1e-4F},
    {"transpose", SQUARE, 26, 22, 8, 0},
    {"jacobi", SQUARE, 26, 22, 8 * SWEEPS, 1e-5F},
    {"stencil_3d", CUBE, 27, 24, 8, 1e-5F},
    {"stencil_3d_pointers", CUBE, 27, 24, 8, 1e-5F},
    {"nbody", BODIES, 17, 13, 0, 1e-3F},
    {"bfs", GRAPH, 22, 20, 0, 0},
    {"pagerank", GRAPH, 22, 20, 0, 1e-3F},
    {"kmers", BASES, 0, 24, 9, 0},
};

enum { SMALL_LOG2N = 12, MOST_PLAYERS = 5, FEWEST_TIMED = 9, MOST_TIMED = 51, ROW_US = 300000 };

IMPEL_STRUCT(edge, { int32_t from, to; });

// R-MAT with Graph500's probabilities. Edges 2k and 2k + 1 are each other's reverse. A bijection scatters the vertices.
IMPEL_MAP_WITH(edge, random_edge, (int bits;), (int64_t i), {
  impel_random stream = impel_random_stream(1, i / 2);
  uint32_t ends[2] = {0, 0};
  for (int bit = 0; bit < env.bits; bit++) {
    const double draw = impel_next_uniform(&stream);
    ends[0] = 2 * ends[0] + (draw >= 0.76);
    ends[1] = 2 * ends[1] + ((draw >= 0.57 && draw < 0.76) || draw >= 0.95);
  }
  for (int k = 0; k < 2; k++) ends[k] = (ends[k] ^ ends[k] >> env.bits / 2) * 0x9e3779b1U & ((1U << env.bits) - 1);
  return (edge){(int32_t)ends[i % 2], (int32_t)ends[1 - i % 2]};
});

typedef struct stage {
  problem job;
  impel_range in, out, spare, starts;
} stage;

static void make_graph(stage *made, impel_place place, int log2n) {
  const size_t n = (size_t)1 << log2n;
  const impel_range edges =
      impel_clone(place, impel_map(impel_bind(random_edge, log2n), impel_iota(n * EDGES_FOR_A_VERTEX)));
  IMPEL_CHECK(impel_sort(edges));
  made->in = impel_clone(place, impel_field(edges, to));
  made->starts = impel_alloc(place, int32_t, n + 1);
  IMPEL_CHECK(impel_lower_bound(made->starts, impel_field(edges, from), impel_iota(n + 1)));
  made->job.starts = impel_address(made->starts);
  made->job.targets = impel_address(made->in);
  impel_free(edges);
}

static stage stage_for(const row *what, impel_place place, int log2n) {
  const size_t n = (size_t)1 << log2n, words = n * (what->input == BODIES ? 4 : what->input == BASES ? 2 : 1);
  stage made = {.job = {.length = (int64_t)n, .side = INT64_C(1) << log2n / (what->input == CUBE ? 3 : 2)},
                .out = impel_alloc(place, float, words),
                .spare = impel_alloc(place, float, what->input == CUBE ? 1 : n)};
  if (what->input == GRAPH)
    make_graph(&made, place, log2n);
  else
    made.in = impel_clone(place, impel_cast(float, impel_random_uniform(1, 0, 1, words)));
  IMPEL_CHECK(impel_validate(made.in));
  made.job.in = impel_address(made.in);
  made.job.out = impel_address(made.out);
  made.job.spare = impel_address(made.spare);
  return made;
}

static double time_us(const contender *player, problem *job) {
  const double start = omp_get_wtime();
  player->run(job);
  return 1e6 * (omp_get_wtime() - start);
}

// Runs a contender on cleared arrays, and gives its result in host memory.
static impel_range result_of(const contender *player, stage *where) {
  IMPEL_CHECK(impel_fill(where->out, 0));
  IMPEL_CHECK(impel_fill(where->spare, 0));
  where->job.residual = 0;
  player->run(&where->job);
  impel_range copy = impel_clone(impel_host(), where->out);
  IMPEL_CHECK(impel_append(&copy, impel_constant(where->job.residual, 1)));
  return copy;
}

static bool agree(impel_range first, impel_range second, float tolerance) {
  const float *a = impel_address(first), *b = impel_address(second);
  const size_t n = impel_length(first);
  if (tolerance == 0) return memcmp(a, b, n * sizeof *a) == 0;
  float largest = 0;
  size_t strays = 0;
#pragma omp parallel for reduction(max : largest)
  for (size_t i = 0; i < n; i++) largest = fabsf(a[i]) > largest ? fabsf(a[i]) : largest;
#pragma omp parallel for reduction(+ : strays)
  for (size_t i = 0; i < n; i++) strays += !(fabsf(a[i] - b[i]) <= tolerance * largest);
  return strays == 0 && largest > 0;
}

static int by_value(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The contenders take turns, and each timed run follows an untimed one of its own.
static void median_times(double *medians, const contender *const *players, int count, problem *job) {
  double times[MOST_PLAYERS][MOST_TIMED], total = 0;
  int runs = 0;
  for (; runs < FEWEST_TIMED || (runs < MOST_TIMED && total < ROW_US); runs++)
    for (int k = 0; k < count; k++)
      total += time_us(players[k], job), total += times[k][runs] = time_us(players[k], job);
  for (int k = 0; k < count; k++) {
    qsort(times[k], (size_t)runs, sizeof **times, by_value);
    medians[k] = times[k][runs / 2];
  }
}

static int add_players(const contender **players, int count, const contender *list, const char *name) {
  for (; list && list->row; list++)
    if (strcmp(list->row, name) == 0) players[count++] = list;
  return count;
}

// The time to move the row's bytes at the speed of a copy of its input.
static double floor_us(const row *what, const contender *peers, problem job) {
  const contender *copy;
  double copy_us = NAN;
  job.length *= (int64_t)sizeof(float);
  if (what->floor_bytes > 0 && add_players(&copy, 0, peers, "floor") == 1) median_times(&copy_us, &copy, 1, &job);
  return copy_us * what->floor_bytes / (2 * sizeof(float));
}

static bool run_row(table_row *line, const row *what, const contender *peers, const contender *more_peers,
                    impel_place place) {
  const contender *players[MOST_PLAYERS];
  int count = add_players(players, 0, impel_contenders, what->name);
  count = add_players(players, count, peers, what->name);
  count = add_players(players, count, more_peers, what->name);
  stage where = stage_for(what, place, line->log2n);
  const impel_range ours = result_of(players[0], &where);
  bool is_right = count > 1;
  if (!is_right) printf("FAILED: %s has no peer to check it\n", what->name);
  for (int k = 1; k < count; k++) {
    const impel_range theirs = result_of(players[k], &where);
    if (!agree(theirs, ours, what->tolerance)) {
      printf("FAILED: %s differs from %s\n", what->name, players[k]->name);
      is_right = false;
    }
    impel_free(theirs);
  }
  double medians[MOST_PLAYERS];
  median_times(medians, players, count, &where.job);
  line->figures = (measurement){medians[0], INFINITY, NAN, floor_us(what, peers, where.job), .peer = ""};
  for (int k = 1; k < count; k++)
    if (medians[k] < line->figures.peer_us) line->figures.peer_us = medians[k], line->figures.peer = players[k]->name;
  for (int k = 1; count > 2 && k < count; k++)
    printf("    %s: %s takes %.1f us\n", what->name, players[k]->name, medians[k]);
  impel_free(ours, where.in, where.out, where.spare, where.starts);
  return is_right;
}

__attribute__((noreturn)) static void quit(const char *message) {
  fprintf(stderr, "%s\n", message);
  exit(EXIT_FAILURE);
}

static const contender *cuda_peers(void) {
  void *module = dlopen("peer_grids.so", RTLD_NOW);
  const contender *list = module ? dlsym(module, "cuda_contenders") : NULL;
  if (!list) quit(dlerror());
  return list;
}

int run_rows(int count, char **words, const contender *more_peers) {
  const bool on_gpu = count > 1 && strcmp(words[1], "gpu") == 0;
  if (count < 2 || (!on_gpu && strcmp(words[1], "cpu") != 0)) quit(usage);
  int next = 2, failures = 0, done = 0;
  const bool is_small = next < count && strcmp(words[next], "--small") == 0;
  next += is_small;
  FILE *csv = NULL;
  if (next + 1 < count && strcmp(words[next], "--out") == 0) {
    if (!(csv = fopen(words[next + 1], "w"))) quit("The CSV file cannot be written.");
    next += 2;
  }
  const contender *peers = on_gpu ? cuda_peers() : openmp_contenders;
  setvbuf(stdout, NULL, _IOLBF, 0);
  table_begin(csv);
  for (const row *what = rows; what < rows + sizeof rows / sizeof *rows; what++) {
    const int log2n = on_gpu ? what->gpu_log2n : what->cpu_log2n;
    bool is_wanted = next == count;
    for (int k = next; k < count; k++) is_wanted |= strcmp(words[k], what->name) == 0;
    if (!is_wanted || log2n == 0) continue;
    table_row line = {"grids", words[1], what->name, is_small ? SMALL_LOG2N : log2n,
                      .threads = on_gpu ? 0 : omp_get_max_threads()};
    line.length = INT64_C(1) << line.log2n;
    done++;
    if (run_row(&line, what, peers, more_peers, on_gpu ? impel_device(0) : impel_host()))
      table_add(csv, &line);
    else
      failures++;
  }
  if (csv && fclose(csv) != 0) quit("The CSV file cannot be written.");
  if (done == 0) quit(usage);
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int count, char **words) { return run_rows(count, words, NULL); }
