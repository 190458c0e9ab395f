// The limits of control groups, read from made-up files. Each case runs in a new process, since they are read once.
#include "check.h"

#include "core/process/cgroup.h"
#include "core/process/threads.h"

#include <limits.h>
#include <omp.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MEGABYTE = 1 << 20 };

static const char V2_MOUNT[] = "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                               "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

// Pairs of a path and its text, and then a null.
static const char *const MACHINES[][24] = {
    // A container with a namespace of its own.
    {"/proc/self/cgroup", "0::/\n", "/proc/self/mountinfo", V2_MOUNT, "/sys/fs/cgroup/memory.max", "67108864\n",
     "/sys/fs/cgroup/cpu.max", "50000 100000\n"},
    // A batch job, whose limits lie above its own group.
    {"/proc/self/cgroup", "0::/slurm/job:7/step\n", "/proc/self/mountinfo", V2_MOUNT,
     "/sys/fs/cgroup/slurm/job:7/step/memory.max", "max\n", "/sys/fs/cgroup/slurm/job:7/step/cpu.max", "max 100000\n",
     "/sys/fs/cgroup/slurm/job:7/memory.max", "134217728\n", "/sys/fs/cgroup/slurm/memory.max", "268435456\n",
     "/sys/fs/cgroup/slurm/cpu.max", "250000 100000\n", "/sys/fs/cgroup/slurm/job:7/memory.stat",
     "anon 83886080\nfile 40000000\nshmem 20971520\nanon_thp 0\n"},
    // Version 1 in a container, where only its own part is mounted.
    {"/proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/a\n3:memory:/docker/a/b\n0::/\n",
     "/proc/self/mountinfo",
     ("1 0 0:1 /docker/a /cpu\\040set rw - cgroup cgroup rw,cpuset\n"
      "2 0 0:2 /docker/a /cpu\\040time rw - cgroup cgroup rw,cpu,cpuacct\n"
      "3 0 0:3 /docker/a /memory rw - cgroup cgroup rw,memory\n"),
     "/cpu time/cpu.cfs_quota_us", "400000\n", "/cpu time/cpu.cfs_period_us", "100000\n",
     "/memory/b/memory.limit_in_bytes", "9223372036854771712\n", "/memory/memory.limit_in_bytes", "33554432\n",
     "/memory/memory.stat", "rss 1\nshmem 2\ntotal_cache 4\ntotal_rss 8\ntotal_rss_huge 16\ntotal_shmem 32\n"},
    // No limits, and limits of a group that is not the process's.
    {"/proc/self/cgroup", "1:cpu:/\n2:memory:/ab\n", "/proc/self/mountinfo",
     "1 0 0:1 / /cpu rw - cgroup cgroup rw,cpu\n2 0 0:2 /a /memory rw - cgroup cgroup rw,memory\n",
     "/cpu/cpu.cfs_quota_us", "-1\n", "/cpu/cpu.cfs_period_us", "100000\n", "/memory/memory.limit_in_bytes", "4096\n"},
    {"/proc/self/cgroup", "nonsense\n:\n0::/\n", "/proc/self/mountinfo", " - cgroup2 \n"},
    {NULL},
};
enum { CONTAINER, BATCH_JOB, VERSION_1, UNLIMITED, GARBLED, NO_PROC };

static const char *const *machine(void) {
  return MACHINES[getenv("MACHINE") ? strtol(getenv("MACHINE"), NULL, 10) : NO_PROC];
}

FILE *__wrap_fopen(const char *path, const char *mode) {
  for (const char *const *file = machine(); *file; file += 2)
    if (strcmp(path, file[0]) == 0) return fmemopen((void *)file[1], strlen(file[1]), mode);
  return NULL;
}

int __wrap_sysinfo(struct sysinfo *about) {
  *about = (struct sysinfo){.totalram = ULONG_MAX, .mem_unit = 1};
  return 0;
}

// Returns true in a new process that runs this test on that machine. In the first process, it waits for that one.
static bool is_on(int wanted, const char *test) {
  if (getenv("MACHINE")) return machine() == MACHINES[wanted];
  const pid_t child = fork();
  if (child == 0) {
    setenv("MACHINE", (char[]){(char)('0' + wanted), '\0'}, true);
    execl("/proc/self/exe", "cgroups", test, NULL);
    _exit(EXIT_FAILURE);
  }
  int status;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
  return false;
}

TEST(limits_are_found) {
  const size_t all = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
  const size_t bytes[] = {(size_t)64 * MEGABYTE, (size_t)128 * MEGABYTE, (size_t)32 * MEGABYTE, all, all, all};
  const int cores[] = {1, 3, 4, INT_MAX, INT_MAX, INT_MAX};
  for (int k = CONTAINER; k <= NO_PROC; k++) {
    if (!is_on(k, __func__)) continue;
    note_case("machine %d", k);
    EXPECT_EQ(cgroup_memory_bytes(), bytes[k]);
    EXPECT_EQ(cgroup_used_bytes(), k == BATCH_JOB ? 100 * MEGABYTE : k == VERSION_1 ? 40 : 0);
    EXPECT_EQ(cgroup_cores(), cores[k]);
  }
}

TEST(the_quota_caps_threads_unless_the_user_chose) {
  if (is_on(UNLIMITED, __func__)) EXPECT_EQ(threads_offered(), omp_get_num_procs());
  if (!is_on(CONTAINER, __func__)) return;
  char about[4096];
  EXPECT(impel_describe(about, sizeof about) > 0 && strstr(about, "CPU threads: 1\n"));
  omp_set_num_threads(omp_get_num_procs() + 1);
  EXPECT_EQ(threads_offered(), omp_get_num_procs() + 1);
}

// A kept block still holds its mark, and a new one is all zeroes.
static bool is_kept(size_t bytes) {
  const impel_range first = impel_alloc(impel_host(), char, bytes);
  OK(impel_set(first, 0, 1));
  impel_free(first);
  char mark;
  OK(impel_get(&mark, owned(impel_alloc(impel_host(), char, bytes)), 0));
  return mark == 1;
}

TEST(the_memory_limit_caps_blocks_and_what_is_kept) {
  if (!is_on(CONTAINER, __func__)) return;
  EXPECT(is_kept((size_t)6 * MEGABYTE) && !is_kept((size_t)16 * MEGABYTE));
  REFUSED(impel_validate(impel_alloc(impel_host(), char, (size_t)70 * MEGABYTE)), MEMORY, "control group", "67108864");
}

// Untouched arrays count, and so does the memory of the job's other processes.
TEST(the_memory_limit_counts_what_is_in_use) {
  if (is_on(CONTAINER, __func__)) {
    const impel_range first = impel_alloc(impel_host(), char, (size_t)40 * MEGABYTE);
    REFUSED(impel_validate(impel_alloc_like(first, impel_length(first))), MEMORY, "control group",
            "41943040 are in use");
    OK(impel_free(first));
    OK(impel_validate(owned(impel_alloc(impel_host(), char, (size_t)60 * MEGABYTE))));
  }
  if (!is_on(BATCH_JOB, __func__)) return;
  OK(impel_validate(owned(impel_alloc(impel_host(), char, (size_t)20 * MEGABYTE))));
  REFUSED(impel_validate(impel_alloc(impel_host(), char, (size_t)30 * MEGABYTE)), MEMORY, "104857600 are in use");
}
