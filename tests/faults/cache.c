// A kernel cache that is damaged, full, read-only or raced for never costs more than a compile.
#include "holdings.h"
#include "host.h"
#include "scenarios.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PROGRAMS = 2, RACERS = 8 }; // require_working compiles two programs

// The argument is how many programs it must compile.
SCENARIO(work_and_count_compiles) {
  require_working(impel_device(0));
  EXPECT(driver_census().compiles == strtol(argument, NULL, 10));
}

static void require_compiles_in_new_process(int count) {
  char number[16];
  snprintf(number, sizeof number, "%d", count);
  EXPECT(succeeds(start_self((const char *[]){"scenarios", "work_and_count_compiles", number, NULL}, STDOUT_FILENO)));
}

static off_t size_of(const char *path) {
  struct stat status;
  EXPECT(stat(path, &status) == 0);
  return status.st_size;
}

static void flip_byte(const char *path, off_t offset) {
  const int file = open(path, O_RDWR);
  char byte;
  EXPECT(pread(file, &byte, 1, offset) == 1);
  byte ^= 1;
  EXPECT(pwrite(file, &byte, 1, offset) == 1 && close(file) == 0);
}

static void make_empty(const char *path) { EXPECT(truncate(path, 0) == 0); }
static void cut_in_half(const char *path) { EXPECT(truncate(path, size_of(path) / 2) == 0); }
static void cut_last_byte(const char *path) { EXPECT(truncate(path, size_of(path) - 1) == 0); }
static void lengthen(const char *path) { EXPECT(truncate(path, size_of(path) + 1) == 0); }
static void flip_first_byte(const char *path) { flip_byte(path, 0); }
static void flip_middle_byte(const char *path) { flip_byte(path, size_of(path) / 2); }
static void flip_last_byte(const char *path) { flip_byte(path, size_of(path) - 1); }
static void let_anyone_write(const char *path) { EXPECT(chmod(path, 0666) == 0); }
static void replace_by_pipe(const char *path) { EXPECT(unlink(path) == 0 && mkfifo(path, 0600) == 0); }

// Each of the two entries is whole, but is the other program's.
static void swap_entries(const char *path) {
  static char first[PATH_MAX];
  if (first[0]) EXPECT(renameat2(AT_FDCWD, first, AT_FDCWD, path, RENAME_EXCHANGE) == 0);
  snprintf(first, sizeof first, "%s", path);
}

// The entry is whole, by its sizes and its FNV-1a checksum, but its image is one byte that no driver takes.
static void replace_image(const char *path) {
  struct {
    char format[8];
    uint64_t key_size, image_size, image_checksum;
  } header;
  const int file = open(path, O_RDWR);
  EXPECT(read(file, &header, sizeof header) == sizeof header);
  header.image_size = 1;
  header.image_checksum = UINT64_C(0xcbf29ce484222325) * UINT64_C(0x100000001b3);
  const off_t image_start = (off_t)(sizeof header + header.key_size);
  EXPECT(pwrite(file, &header, sizeof header, 0) == sizeof header && pwrite(file, "", 1, image_start) == 1);
  EXPECT(ftruncate(file, image_start + 1) == 0 && close(file) == 0);
}

SCENARIO(damaged_cache) {
  void (*const damages[])(const char *) = {make_empty,      cut_in_half,      cut_last_byte,  lengthen,
                                           flip_first_byte, flip_middle_byte, flip_last_byte, let_anyone_write,
                                           replace_by_pipe, swap_entries,     replace_image};
  use_new_cache();
  require_compiles_in_new_process(PROGRAMS);
  for (size_t i = 0; i < COUNT_OF(damages); i++) {
    EXPECT(each_cache_file(damages[i]) == PROGRAMS);
    require_compiles_in_new_process(PROGRAMS);
    require_compiles_in_new_process(0); // the entries were mended
  }
}

// One cache serves machines with other GPUs and other NVRTCs.
SCENARIO(shared_cache) {
  use_new_cache();
  require_compiles_in_new_process(PROGRAMS);
  setenv("IMPEL_EMULATOR_CAPABILITY", "80", true);
  require_compiles_in_new_process(PROGRAMS);
  setenv("IMPEL_EMULATOR_NVRTC", "12", true);
  require_compiles_in_new_process(PROGRAMS);
  unsetenv("IMPEL_EMULATOR_CAPABILITY");
  unsetenv("IMPEL_EMULATOR_NVRTC");
  require_compiles_in_new_process(0);
}

SCENARIO(full_cache) {
  use_new_cache();
  host_limit_disk(1000); // the first entry is cut short, and the second gets nothing
  require_working(impel_device(0));
  EXPECT(each_cache_file(NULL) == 0);
}

// File permissions do not bind root unless it gives up its privilege.
static void obey_permissions(void) {
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
  EXPECT(syscall(SYS_capget, &header, sets) == 0);
  sets[0].effective &= ~CAP_TO_MASK(CAP_DAC_OVERRIDE);
  EXPECT(syscall(SYS_capset, &header, sets) == 0);
}

SCENARIO(read_only_cache) {
  const char *folder = use_new_cache();
  require_compiles_in_new_process(PROGRAMS);
  obey_permissions();
  EXPECT(chmod(folder, 0500) == 0);
  require_working(impel_device(0));
  EXPECT(driver_census().compiles == 0);
  require_exercise(exercise_named("gather"), impel_device(0), DEVICE_LENGTH);
  EXPECT(each_cache_file(NULL) == PROGRAMS && chmod(folder, 0700) == 0);
}

SCENARIO(cache_below_a_file) {
  setenv("IMPEL_CACHE_DIR", "/proc/self/exe/cache", true);
  require_working(impel_device(0));
}

static void *race(void *start) {
  pthread_barrier_wait(start);
  require_working(impel_device(0));
  return NULL;
}

SCENARIO(racing_threads) {
  pthread_barrier_t start;
  pthread_barrier_init(&start, NULL, RACERS);
  pthread_t threads[RACERS];
  for (int i = 0; i < RACERS; i++) EXPECT(pthread_create(&threads[i], NULL, race, &start) == 0);
  for (int i = 0; i < RACERS; i++) EXPECT(pthread_join(threads[i], NULL) == 0);
  EXPECT(driver_census().compiles <= PROGRAMS && driver_census().modules == PROGRAMS);
}

// Eight processes with eight threads each.
SCENARIO(cold_cache_race) {
  use_new_cache();
  pid_t children[RACERS];
  for (int i = 0; i < RACERS; i++)
    children[i] = start_self((const char *[]){"scenarios", "racing_threads", NULL}, STDOUT_FILENO);
  for (int i = 0; i < RACERS; i++) EXPECT(succeeds(children[i]));
  EXPECT(each_cache_file(NULL) == PROGRAMS);
  require_compiles_in_new_process(0);
}
