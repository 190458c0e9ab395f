#include "core/process/cgroup.h"

#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static size_t memory_bytes;
static char statistics[PATH_MAX]; // the file of the group that sets the memory limit, or ""
static int cores = INT_MAX;

// Reads number `position` of a file. Returns 0 if there is no such file, or it says "max" or -1 for no limit.
static uint64_t read_number(const char *folder, const char *name, int position) {
  char text[PATH_MAX], *next = text;
  FILE *file = snprintf(text, sizeof text, "%s/%s", folder, name) < PATH_MAX ? fopen(text, "re") : NULL;
  if (!file) return 0;
  long long number = 0;
  if (fgets(text, sizeof text, file))
    for (int skipped = 0; skipped <= position; skipped++) number = strtoll(next, &next, 10);
  fclose(file);
  return number > 0 ? (uint64_t)number : 0;
}

static void limit_memory(const char *folder, const char *name) {
  const uint64_t bytes = read_number(folder, name, 0);
  if (bytes == 0 || bytes >= memory_bytes) return;
  memory_bytes = bytes;
  snprintf(statistics, sizeof statistics, "%s/memory.stat", folder);
}

static void limit_cores(uint64_t quota, uint64_t period) {
  if (quota > 0 && period > 0 && (quota - 1) / period < (uint64_t)cores) cores = (int)((quota - 1) / period + 1);
}

// The files of versions 1 and 2 have different names, so no folder answers for both.
static void read_group(const char *folder) {
  limit_memory(folder, "memory.max");
  limit_memory(folder, "memory.limit_in_bytes");
  limit_cores(read_number(folder, "cpu.max", 0), read_number(folder, "cpu.max", 1));
  limit_cores(read_number(folder, "cpu.cfs_quota_us", 0), read_number(folder, "cpu.cfs_period_us", 0));
}

// `root` is the part of the hierarchy that is mounted. The limits of a group's ancestors hold for it too.
static void read_groups(const char *mount_point, const char *root, const char *group) {
  const size_t hidden = strcmp(root, "/") == 0 ? 0 : strlen(root);
  if (strncmp(group, root, hidden) != 0 || (group[hidden] && group[hidden] != '/') || strstr(group, "/..")) return;
  char folder[PATH_MAX];
  if (snprintf(folder, sizeof folder, "%s%s", mount_point, group + hidden) >= PATH_MAX) return;
  for (char *slash = strchr(folder, '\0'); slash; slash = strrchr(folder + strlen(mount_point), '/')) {
    *slash = '\0';
    read_group(folder);
  }
}

static bool lists(const char *list, const char *word) {
  for (const char *found = list; (found = strstr(found, word)); found++)
    if ((found == list || found[-1] == ',') && strchr(",\n", found[strlen(word)])) return true;
  return false;
}

// The kernel writes a space or a backslash in a mount's paths as an octal escape.
static char *unescaped(char *path) {
  for (char *slash = path; (slash = strchr(slash, '\\')) && strspn(slash + 1, "01234567") >= 3; slash++) {
    *slash = (char)((slash[1] - '0') * 64 + (slash[2] - '0') * 8 + slash[3] - '0');
    memmove(slash + 1, slash + 4, strlen(slash + 4) + 1);
  }
  return path;
}

// Finds where a hierarchy is mounted. `controller` is null for version 2, which has one hierarchy for all.
static void read_hierarchy(const char *controller, const char *group) {
  FILE *mounts = fopen("/proc/self/mountinfo", "re");
  if (!mounts) return;
  // A line is "ID PARENT DEVICE ROOT MOUNT_POINT ... - TYPE SOURCE OPTIONS".
  for (char line[PATH_MAX]; fgets(line, sizeof line, mounts);) {
    if (controller ? !strstr(line, " - cgroup ") || !lists(strrchr(line, ' ') + 1, controller)
                   : !strstr(line, " - cgroup2 "))
      continue;
    char *rest = line, *fields[5];
    for (int k = 0; k < 5; k++) fields[k] = strsep(&rest, " ");
    if (rest) read_groups(unescaped(fields[4]), unescaped(fields[3]), group);
  }
  fclose(mounts);
}

static void read_limits(void) {
  memory_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
  FILE *groups = fopen("/proc/self/cgroup", "re");
  if (!groups) return;
  // A line is "ID:CONTROLLERS:GROUP".
  for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
    char *rest = line;
    strsep(&rest, ":");
    const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
    if (!group) continue;
    if (!*controllers) read_hierarchy(NULL, group);
    if (lists(controllers, "memory")) read_hierarchy("memory", group);
    if (lists(controllers, "cpu")) read_hierarchy("cpu", group);
  }
  fclose(groups);
}

size_t cgroup_memory_bytes(void) {
  pthread_once(&once, read_limits);
  return memory_bytes;
}

// Version 2 has the first two names. In version 1 they are the last two, and "shmem" leaves out the groups below.
size_t cgroup_used_bytes(void) {
  pthread_once(&once, read_limits);
  FILE *file = *statistics ? fopen(statistics, "re") : NULL;
  if (!file) return 0;
  size_t own = 0, shared = 0;
  for (char line[128], *number; fgets(line, sizeof line, file);) {
    number = line;
    const char *name = strsep(&number, " ");
    if (number && lists("anon,total_rss", name)) own = strtoull(number, NULL, 10);
    if (number && lists("shmem,total_shmem", name)) shared = strtoull(number, NULL, 10);
  }
  fclose(file);
  return own + shared;
}

int cgroup_cores(void) {
  pthread_once(&once, read_limits);
  return cores;
}
