// impel-bench: times Impel beside its peers. docs/performance.md describes the method.
#include "../table.h"
#include "first_use.h"
#include "guards.h"

#include <errno.h>
#include <getopt.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: impel-bench [OPTION]... [gpu] [cpu] [GROUP]... [TEXT]...\n"
    "Runs the rows whose \"case/log2n\" holds any TEXT, as in `impel-bench gpu scan sort_u32/28`.\n"
    "The groups are targets (the default), families, sweep, overhead, streamed, queued, scaling and checking.\n"
    "  --out FILE    also write the results as CSV\n"
    "  --log2n N     run each case once, on 2^N elements\n"
    "  --threads N   CPU threads for Impel and the peers\n"
    "  --runs N      timed runs of each; by default 3 to 201, by their length\n"
    "  --seed N      of the inputs\n"
    "  --peers TEXT  time only the peers whose name holds TEXT\n"
    "  --no-peers    time none; one still runs, to check the results\n"
    "  --verbose     print the times of every peer\n";

enum { EXIT_USAGE = 2, MOST_THREADS = 4096, LONGEST_LABEL = 64 };

typedef struct request {
  measure_settings settings;
  FILE *csv;
  int log2n, threads;
  bool has_threads;
  unsigned backends, groups; // Bit sets; none means the default.
  char **texts;
  int text_count;
  const char *cache_state; // Set in the processes that time first use.
} request;

static long long number(const char *option, long long least, long long most) {
  char *end = NULL;
  errno = 0;
  const long long value = strtoll(optarg, &end, 10);
  if (errno == 0 && end != optarg && *end == '\0' && value >= least && value <= most) return value;
  fprintf(stderr, "impel-bench: --%s takes a number from %lld to %lld, not `%s`.\n", option, least, most, optarg);
  exit(EXIT_USAGE);
}

static FILE *create(const char *path) {
  FILE *file = fopen(path, "w");
  if (file != NULL) return file;
  fprintf(stderr, "impel-bench: cannot write %s: %s\n", path, strerror(errno));
  exit(EXIT_USAGE);
}

static void read_word(request *self, char *word) {
  unsigned backends = 0, named_groups = 0;
  for (int k = 0; k < BACKEND_COUNT; k++) backends |= (unsigned)(strcmp(word, backend_names[k]) == 0) << k;
  for (int k = 0; groups[k].name != NULL; k++) named_groups |= (unsigned)(strcmp(word, groups[k].name) == 0) << k;
  self->backends |= backends;
  self->groups |= named_groups;
  if (backends == 0 && named_groups == 0) self->texts[self->text_count++] = word;
}

static request read_request(int count, char **words) {
  static const struct option options[] = {
      {"out", required_argument, NULL, 'o'},     {"log2n", required_argument, NULL, 'l'},
      {"threads", required_argument, NULL, 't'}, {"runs", required_argument, NULL, 'r'},
      {"seed", required_argument, NULL, 's'},    {"peers", required_argument, NULL, 'p'},
      {"no-peers", no_argument, NULL, 'n'},      {"verbose", no_argument, NULL, 'v'},
      {"help", no_argument, NULL, 'h'},          {0},
  };
  request self = {.settings = {.seed = 1, .peers = ""}};
  const char *path = NULL;
  for (int option; (option = getopt_long(count, words, "", options, NULL)) != -1;) {
    switch (option) {
    case 'o': path = optarg; break;
    case 'l': self.log2n = (int)number("log2n", SMALLEST_LOG2N, LARGEST_LOG2N); break;
    case 't': self.threads = (int)number("threads", 1, MOST_THREADS); break;
    case 'r': self.settings.runs = (int)number("runs", 1, MOST_RUNS); break;
    case 's': self.settings.seed = (uint64_t)number("seed", 0, INT64_MAX); break;
    case 'p': self.settings.peers = optarg; break;
    case 'n': self.settings.peers = NULL; break;
    case 'v': self.settings.is_verbose = true; break;
    case 'h': fputs(usage, stdout); exit(EXIT_SUCCESS);
    default: fputs(usage, stderr); exit(EXIT_USAGE);
    }
  }
  self.texts = words + optind;
  for (int k = optind; k < count; k++) read_word(&self, words[k]);
  if (self.groups == 0) self.groups = 1;
  self.has_threads = self.threads != 0;
  if (!self.has_threads) self.threads = omp_get_max_threads();
  if (path != NULL) self.csv = create(path);
  return self;
}

// The CPU's peers sort pairs and positions by integer keys only.
static bool needs_a_gpu(const bench_case *what) {
  const bool sorts_values = what->kind == SORT_PAIRS || what->kind == ARGSORT;
  return what->kind == UPLOAD || what->is_streamed || (sorts_values && what->type == F32);
}

static bool is_asked_for(const request *self, const bench_case *what, int backend, int log2n) {
  const bool has_size = self->log2n == 0 ? what->sizes[backend] >> log2n & 1 : log2n == self->log2n;
  if (!has_size || (backend == CPU && needs_a_gpu(what))) return false;
  char label[LONGEST_LABEL];
  snprintf(label, sizeof label, "%s/%d", what->name, log2n);
  for (int k = 0; k < self->text_count; k++)
    if (strstr(label, self->texts[k]) != NULL) return true;
  return self->text_count == 0;
}

static void run_row(tally *counts, const request *self, arena *where, const case_group *group, const bench_case *what,
                    int log2n) {
  const int64_t power = INT64_C(1) << log2n;
  table_row row = {group->name,
                   backend_names[where->backend],
                   what->name,
                   log2n,
                   .threads = where->backend == CPU ? where->threads : 0,
                   .length = group->is_ragged && log2n % 2 == 1 ? (power - power / 5) | 1 : power};
  counts->rows++;
  if (!measure(&row.figures, where, what, row.length, &self->settings)) {
    counts->failures++;
    return;
  }
  counts->failures += row.figures.has_too_much_scratch;
  char name[LONGEST_LABEL];
  if (self->cache_state != NULL) {
    snprintf(name, sizeof name, "%s_%s", what->name, self->cache_state);
    row.name = name;
    row.figures.ours_us = row.figures.first_use_us;
  }
  table_add(self->csv, &row);
}

static void run_group(tally *counts, const request *self, arena *where, const case_group *group) {
  const bool varies_threads = group->varies_threads && !self->has_threads && where->backend == CPU;
  const int last = varies_threads ? 2 * omp_get_num_procs() : self->threads; // Up to more threads than cores.
  for (int threads = varies_threads ? 1 : self->threads; threads <= last; threads *= 2) {
    arena_use_threads(where, threads);
    for (const bench_case *what = group->cases; what->name != NULL; what++)
      for (int log2n = LARGEST_LOG2N; log2n >= SMALLEST_LOG2N; log2n--)
        if (is_asked_for(self, what, where->backend, log2n)) run_row(counts, self, where, group, what, log2n);
  }
}

// Guards by default are among the targets, and the other ways are in the group `checking`.
static void run_guard_rows(tally *counts, const request *self, const case_group *group) {
  for (const guard_case *what = guard_cases; what->log2n != 0; what++)
    for (guard_way way = 0; way < GUARD_WAY_COUNT; way++) {
      const int log2n = self->log2n != 0 ? self->log2n : what->log2n;
      table_row row = {group->name, backend_names[GPU], what->names[way], log2n, .length = INT64_C(1) << log2n};
      if (row.name == NULL || strcmp(group->name, way == BY_DEFAULT ? "targets" : "checking") != 0 ||
          !is_asked_for(self, &(bench_case){row.name, .sizes = {1U << log2n}}, GPU, log2n))
        continue;
      counts->rows++;
      if (measure_guards(&row.figures, what, way, log2n, self->settings.runs, self->settings.seed))
        table_add(self->csv, &row);
      else
        counts->failures++;
    }
}

// Runs the groups in the bit set `chosen`. A back end that is missing is a failure only if it was asked for by name.
static void run_backend(tally *counts, const request *self, int backend, unsigned chosen) {
  arena where;
  if (chosen == 0 || (self->backends != 0 && !(self->backends >> backend & 1))) return;
  if (!arena_open(&where, backend)) {
    counts->failures += self->backends != 0;
    return;
  }
  for (int k = 0; groups[k].name != NULL; k++) {
    if (!(chosen >> k & 1)) continue;
    run_group(counts, self, &where, &groups[k]);
    if (backend == GPU) run_guard_rows(counts, self, &groups[k]);
  }
}

static unsigned first_use_groups(const request *self) {
  unsigned found = 0;
  for (int k = 0; groups[k].name != NULL; k++) found |= (unsigned)groups[k].times_first_use << k;
  return found & self->groups;
}

static void time_first_uses(tally *counts, const char *state, const void *context) {
  request self = *(const request *)context;
  self.cache_state = state;
  self.settings.peers = NULL;
  self.settings.runs = 1;
  run_backend(counts, &self, GPU, first_use_groups(&self));
}

int main(int count, char **words) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  const request self = read_request(count, words);
  const double start = now_us();
  tally counts = {0};
  table_begin(self.csv);
  if (first_use_groups(&self) != 0) run_first_uses(&counts, time_first_uses, &self);
  run_backend(&counts, &self, GPU, self.groups & ~first_use_groups(&self));
  run_backend(&counts, &self, CPU, self.groups);
  printf("%d rows in %.1f s, %d failed\n", counts.rows, (now_us() - start) / 1e6, counts.failures);

  if (self.csv != NULL && (ferror(self.csv) || fclose(self.csv) != 0)) {
    perror("impel-bench: cannot write the CSV");
    return EXIT_FAILURE;
  }
  if (counts.rows == 0 && counts.failures == 0) fputs("impel-bench: no row matches. See --help.\n", stderr);
  return counts.rows > 0 && counts.failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
