// Usage: TEST_PROGRAM [PART_OF_A_NAME...]
#include "check.h"

enum { MAX_TESTS = 256 };

typedef struct test {
  const char *name;
  int line;
  void (*run)(void);
} test;

typedef struct holding {
  struct holding *next;
  void *memory;
  impel_range array;
} holding;

impel_place place;
static test tests[MAX_TESTS];
static int test_count;
static uint64_t random_state;
static holding *holdings;

void add_test(const char *name, int line, void (*run)(void)) {
  if (test_count == MAX_TESTS) abort();
  tests[test_count++] = (test){name, line, run};
}

uint64_t random_bits(void) {
  random_state = random_state * 6364136223846793005U + 1442695040888963407U;
  const uint64_t mixed = (random_state ^ random_state >> 32) * 0xd6e8feb86659fd93U;
  return mixed ^ mixed >> 32;
}

size_t random_below(size_t limit) { return limit ? random_bits() % limit : 0; }

static holding *hold(void) {
  holding *added = calloc(1, sizeof *added);
  if (!added) abort();
  added->next = holdings;
  return holdings = added;
}

void *host_bytes(size_t bytes) {
  void *memory = hold()->memory = calloc(bytes + 1, 1);
  if (!memory) abort();
  return memory;
}

impel_range owned(impel_range array) { return hold()->array = array; }

void end_case(void) {
  for (holding *next; holdings; holdings = next) {
    next = holdings->next;
    free(holdings->memory);
    impel_free(holdings->array);
    free(holdings);
  }
}

static test_outcome run_seeded(const test *each) {
  const char *seed = getenv("IMPEL_TEST_SEED");
  random_state = seed ? strtoull(seed, NULL, 10) : 0;
  for (const char *letter = each->name; *letter; letter++) random_state = random_state * 131 + (uint64_t)*letter;
  return run_test(each->run);
}

static bool is_chosen(const test *each, int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    if (strstr(each->name, argv[i])) return true;
  return argc == 1;
}

static int by_line(const void *a, const void *b) { return ((const test *)a)->line - ((const test *)b)->line; }

// IMPEL_TEST_NEEDS names what a run is meant for, so that it cannot pass on something else.
static int check_needs(void) {
  const char *needs = getenv("IMPEL_TEST_NEEDS");
  if (!needs) return 0;
  if (strcmp(needs, "device") == 0 || strcmp(needs, "gpu") == 0) {
    if (impel_validate(impel_alloc(impel_device(0), char, 0)) == IMPEL_OK) return 0;
    printf("No usable device: %s\n", impel_last_error());
    return strcmp(needs, "gpu") == 0 ? TEST_SKIPPED : EXIT_FAILURE;
  }
#ifdef __x86_64__
  if (strcmp(needs, "avx2") == 0 ? __builtin_cpu_supports("avx2") : __builtin_cpu_supports("avx512vl")) return 0;
#endif
  printf("This CPU has no %s.\n", needs);
  return TEST_SKIPPED;
}

int main(int argc, char **argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  const int lacking = check_needs();
  if (lacking) return lacking;
  place = impel_best();
  impel_queue *queue = NULL;
  if (getenv("IMPEL_TEST_QUEUE")) IMPEL_CHECK(impel_queue_create(&queue, place));
  qsort(tests, (size_t)test_count, sizeof tests[0], by_line);
  int passed = 0, failed = 0, skipped = 0;
  for (const test *each = tests; each < tests + test_count; each++) {
    if (!is_chosen(each, argc, argv)) continue;
    queue_under_test = queue;
    const test_outcome outcome = run_seeded(each);
    if (outcome != TEST_PASSED) printf("%s %s\n", outcome == TEST_FAILED ? "FAILED" : "SKIPPED", each->name);
    ++*(outcome == TEST_PASSED ? &passed : outcome == TEST_FAILED ? &failed : &skipped);
    end_case();
  }
  printf("On %s, %d passed, %d failed and %d were skipped.\n", impel_place_name(place), passed, failed, skipped);
  return failed > 0 || passed + skipped == 0 ? TEST_FAILED : passed > 0 ? TEST_PASSED : TEST_SKIPPED;
}
