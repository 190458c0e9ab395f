#include "harness.h"

#include <glob.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t start_self(const char *const *arguments, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  pid_t child;
  EXPECT(posix_spawn(&child, "/proc/self/exe", &actions, NULL, (char *const *)arguments, environ) == 0);
  posix_spawn_file_actions_destroy(&actions);
  return child;
}

bool succeeds(pid_t child) {
  int status;
  EXPECT(child > 0 && waitpid(child, &status, 0) == child);
  if (WIFSIGNALED(status)) fprintf(stderr, "A child was killed: %s.\n", strsignal(WTERMSIG(status)));
  return status == 0;
}

static int each_file(const char *folder, void (*visit)(const char *path)) {
  char pattern[PATH_MAX];
  snprintf(pattern, sizeof pattern, "%s/*", folder);
  glob_t found = {0};
  glob(pattern, 0, NULL, &found);
  const int count = (int)found.gl_pathc;
  for (int i = 0; i < count && visit; i++) visit(found.gl_pathv[i]);
  globfree(&found);
  return count;
}

static char cache[] = "/tmp/impel-cache-XXXXXX";
static pid_t cache_owner;

int each_cache_file(void (*visit)(const char *path)) { return each_file(getenv("IMPEL_CACHE_DIR"), visit); }

void remove_file(const char *path) { EXPECT(remove(path) == 0); }

static void remove_cache(void) {
  if (getpid() != cache_owner) return;
  each_file(cache, remove_file);
  remove_file(cache);
}

const char *use_new_cache(void) {
  cache_owner = getpid();
  EXPECT(mkdtemp(cache) && setenv("IMPEL_CACHE_DIR", cache, true) == 0 && atexit(remove_cache) == 0);
  return cache;
}

int count_open_files(void) { return each_file("/proc/self/fd", NULL); }
