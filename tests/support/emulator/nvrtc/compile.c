#include "nvrtc/compile.h"

#include "nvrtc/rewrite.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// One compilation's files, which share a stem.
typedef struct files {
  char *source, *expanded, *rewritten, *log, *unfinished, *image;
} files;

// Null data if there is no such file.
static blob read_file(const char *path) {
  FILE *file = fopen(path, "rbe");
  struct stat status;
  if (!file || fstat(fileno(file), &status) != 0) return (blob){0};
  blob contents = {.data = resize_array(NULL, (size_t)status.st_size + 1, 1)};
  contents.bytes = fread(contents.data, 1, (size_t)status.st_size, file);
  contents.data[contents.bytes] = '\0';
  fclose(file);
  return contents;
}

static FILE *create_file(const char *path) {
  FILE *file = fopen(path, "we");
  if (!file) give_up("cannot write %s.", path);
  return file;
}

// The compiler gets none of the test's environment, which may preload a sanitizer or name a folder that is full.
static bool run_compiler(const char *const *arguments, const char *log) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC, 0666);
  char *const environment[] = {"PATH=" EMULATOR_COMPILER_PATH, NULL};
  pid_t child;
  if (posix_spawn(&child, arguments[0], &actions, NULL, (char *const *)arguments, environment) != 0)
    give_up("cannot run %s.", arguments[0]);
  posix_spawn_file_actions_destroy(&actions);
  int status;
  return TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

static bool preprocess(const compilation *job, const files *paths) {
  FILE *source = create_file(paths->source);
  fputs(job->source, source);
  fclose(source);
  char architecture[32];
  snprintf(architecture, sizeof architecture, "-D__CUDA_ARCH__=%d0", job->compute_capability);
  return run_compiler((const char *[]){EMULATOR_COMPILER, "-E", "-w", "-nostdinc", job->standard, architecture,
                                       "-DIMPEL_EMULATED", "-D__CUDACC__", "-D__CUDACC_RTC__", "-include",
                                       EMULATOR_HEADER, "-x", "c++", paths->source, "-o", paths->expanded, NULL},
                      paths->log);
}

static bool build(const compilation *job, const files *paths) {
  if (!preprocess(job, paths)) return false;
  blob expanded = read_file(paths->expanded);
  FILE *rewritten = create_file(paths->rewritten);
  rewrite_keywords(expanded.data, rewritten);
  fclose(rewritten);
  free(expanded.data);

  const bool debugs = setting("IMPEL_EMULATOR_DEBUG", false);
  const bool ok = run_compiler((const char *[]){EMULATOR_COMPILER, job->standard, debugs ? "-g" : "-s",
                                                paths->rewritten, EMULATOR_OPTIONS, "-o", paths->unfinished, NULL},
                               paths->log);
  unlink(paths->expanded);
  unlink(paths->rewritten);
  return ok && rename(paths->unfinished, paths->image) == 0;
}

// FNV-1a.
static uint64_t hash_of(const char *text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (; *text; text++) hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
  return hash;
}

// Modules stay in a folder of the emulator's own, so tests that start with the library's cache cold are quick too.
void compile(compilation *job) {
  const char *folder = getenv("IMPEL_EMULATOR_KERNELS");
  if (!folder) give_up("IMPEL_EMULATOR_KERNELS is not set. Start the program with the script `emulate`.");
  mkdir(folder, 0777);
  char *stem = new_string("%s/%016llx-%d%s", folder, (unsigned long long)hash_of(job->source), job->compute_capability,
                          setting("IMPEL_EMULATOR_DEBUG", false) ? "-debug" : "");
  const files paths = {new_string("%s.cu", stem),  new_string("%s.i", stem),          new_string("%s.ii", stem),
                       new_string("%s.log", stem), new_string("%s.unfinished", stem), new_string("%s.so", stem)};

  // Whoever comes second waits, and then finds the image.
  const int lock = open(paths.log, O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
  if (lock < 0 || TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) != 0) give_up("cannot lock %s.", paths.log);
  if (access(paths.image, F_OK) == 0 || build(job, &paths)) job->image = read_file(paths.image);
  job->log = read_file(paths.log);
  flock(lock, LOCK_UN); // a forked child may hold the descriptor too
  close(lock);

  char *const strings[] = {stem,      paths.source,     paths.expanded, paths.rewritten,
                           paths.log, paths.unfinished, paths.image};
  for (size_t i = 0; i < sizeof strings / sizeof *strings; i++) free(strings[i]);
}
