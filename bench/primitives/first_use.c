#include "first_use.h"

#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// The child sends its tally back through a pipe; one that dies sends none.
static bool run_child(tally *counts, first_use_work *work, const void *context, const char *state, const char *cache) {
  int ends[2];
  if (pipe(ends) != 0) return false;
  fflush(NULL);
  const pid_t child = fork();
  if (child == 0) {
    setenv("IMPEL_CACHE_DIR", cache, 1);
    work(counts, state, context);
    exit(write(ends[1], counts, sizeof *counts) == sizeof *counts ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  close(ends[1]);
  const bool has_answered = child > 0 && read(ends[0], counts, sizeof *counts) == sizeof *counts;
  close(ends[0]);
  return child > 0 && waitpid(child, NULL, 0) == child && has_answered;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position) {
  (void)status, (void)kind, (void)position;
  return remove(path);
}

void run_first_uses(tally *counts, first_use_work *work, const void *context) {
  char cache[] = P_tmpdir "/impel-bench-XXXXXX";
  if (mkdtemp(cache) == NULL) {
    perror("FAILED: cannot make a folder for the kernel cache");
    counts->failures++;
    return;
  }
  const int rows_before = counts->rows;
  if (!run_child(counts, work, context, "cold", cache) ||
      (counts->rows > rows_before && !run_child(counts, work, context, "from_disk", cache))) {
    puts("FAILED: the process that times first use did not finish");
    counts->failures++;
  }
  nftw(cache, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
}
