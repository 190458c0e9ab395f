// checker_planted [WHICH]          tests programs at the level of IMPEL_CHECK, each in a process of its own. WHICH is a
//                                  name, or --guards or --no-guards for those that need guards or do not
// checker_planted --together       tests all in one process, since a real GPU takes long to start
// checker_planted --observe NAME   runs a twin and then its fault, with any checks, and prints what came of them
// checker_planted --list           prints each program's name and description
#include "planted.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_PROGRAMS = 128, MOST_KEPT = 16, MOST_NUMBERS = 1 << 12, EXIT_SKIPPED = 77 };

static const planted *programs[MOST_PROGRAMS];
static int program_count;
static impel_range kept_arrays[MOST_KEPT];
static int kept_count;

void add_program(const planted *program) {
  if (program_count == MOST_PROGRAMS) abort();
  programs[program_count++] = program;
}

impel_range kept(impel_range array) {
  if (kept_count == MOST_KEPT) abort();
  return kept_arrays[kept_count++] = array;
}

impel_range counting(impel_place place, size_t length) {
  static int numbers[MOST_NUMBERS];
  if (length > MOST_NUMBERS) abort();
  for (size_t i = 0; i < length; i++) numbers[i] = (int)i;
  return impel_clone(place, impel_wrap(int, numbers, length));
}

#define DRIVER(name, ...) (__extension__(int (*)(__VA_ARGS__)) dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))

int *cuda_allocate(size_t length) {
  static void *context;
  int *memory = NULL;
  if (!context && (DRIVER("cuDevicePrimaryCtxRetain", void **, int)(&context, 0) != 0 ||
                   DRIVER("cuCtxPushCurrent_v2", void *)(context) != 0))
    abort();
  if (DRIVER("cuMemAlloc_v2", int **, size_t)(&memory, length * sizeof *memory) != 0) abort();
  return memory;
}

void cuda_free(int *memory) { DRIVER("cuMemFree_v2", int *)(memory); }

static impel_status run(const planted *program, bool is_faulty) {
  const impel_status status = program->run(is_faulty);
  printf("%s %s: %s%s%s\n", program->name, is_faulty ? "fault" : "twin", impel_status_name(status), status ? ": " : "",
         status ? impel_last_error() : "");
  return status;
}

static void free_kept(void) {
  while (kept_count > 0) impel_free(kept_arrays[--kept_count]);
}

static bool has_devices(const planted *program) {
  const int needed = program->least_devices > 1 ? program->least_devices : 1;
  if (impel_device_count() < needed) printf("%s is skipped: it needs %d devices\n", program->name, needed);
  return impel_device_count() >= needed;
}

static int observe(const planted *program) {
  if (!has_devices(program)) return EXIT_SKIPPED;
  const impel_status twin = run(program, false);
  free_kept();
  impel_release_scratch(); // or the twin's larger blocks would hide an overrun from other tools
  run(program, true);
  free_kept();
  return twin == IMPEL_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

// The twin runs after the fault too, which shows that the device is still usable.
static int test(const planted *program) {
  if (!has_devices(program)) return EXIT_SKIPPED;
  const char *level = getenv("IMPEL_CHECK");
  const bool must_name = !program->needs_full_checking || (level && strcmp(level, "full") == 0);
  bool passes = run(program, true) == program->status || !must_name;
  for (const char *const *phrase = program->phrases; must_name && phrase < program->phrases + MOST_PHRASES && *phrase;
       phrase++) {
    if (strstr(impel_last_error(), *phrase)) continue;
    printf("The message lacks \"%s\".\n", *phrase);
    passes = false;
  }
  free_kept();
  passes &= run(program, false) == IMPEL_OK;
  free_kept();
  return passes ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int test_in_child(const planted *program) {
  const pid_t child = fork();
  if (child == 0) exit(test(program));
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child || !WIFEXITED(status)) return EXIT_FAILURE;
  return WEXITSTATUS(status);
}

static bool is_chosen(const planted *program, const char *which) {
  return !*which || strcmp(which, "--together") == 0 || strcmp(which, program->name) == 0 ||
         strcmp(which, program->needs_no_guards ? "--no-guards" : "--guards") == 0;
}

static int test_chosen(const char *which) {
  int passed = 0, failed = 0;
  for (int i = 0; i < program_count; i++) {
    if (!is_chosen(programs[i], which)) continue;
    const int outcome = (strcmp(which, "--together") == 0 ? test : test_in_child)(programs[i]);
    passed += outcome == EXIT_SUCCESS;
    if (outcome == EXIT_SUCCESS || outcome == EXIT_SKIPPED) continue;
    printf("FAILED %s\n", programs[i]->name);
    failed++;
  }
  printf("%d passed, %d failed\n", passed, failed);
  return failed > 0 ? EXIT_FAILURE : passed > 0 ? EXIT_SUCCESS : EXIT_SKIPPED;
}

int main(int argc, char **argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  const char *wanted = argc > 1 ? argv[1] : "";
  if (strcmp(wanted, "--list") == 0) {
    for (int i = 0; i < program_count; i++) printf("%s %s\n", programs[i]->name, programs[i]->description);
    return EXIT_SUCCESS;
  }
  if (strcmp(wanted, "--observe") != 0) return test_chosen(wanted);
  for (int i = 0; argc > 2 && i < program_count; i++)
    if (strcmp(argv[2], programs[i]->name) == 0) return observe(programs[i]);
  puts("There is no such program. See --list.");
  return EXIT_FAILURE;
}
