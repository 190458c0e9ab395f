// A request is `impel-bundle --background DIGEST CAPABILITY NVRTC`, with the recipe on its standard input. The tool
// forks and exits at once, so the application is left with no child. Its standard output is a pipe, which closes when
// the compile ends.
#include "gpu/jit/background.h"

#include "core/process/debugging.h"
#include "core/process/threads.h"
#include "gpu/jit/compile.h"
#include "gpu/jit/embedded.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <omp.h>
#include <poll.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char OPTION[] = "--background";
enum { MAX_COMPILES = 32, NO_PIPE = -1 };

// ---- The tool

static char tool[PATH_MAX]; // empty if there is none

static bool is_as_safe_as(const struct stat *library, const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && status.st_uid == library->st_uid && !(status.st_mode & S_IWOTH);
}

// The tool lies where the build or the installation put it, as seen from the shared library. It must be the library's
// owner's, since a library that was copied may have a stranger's folder beside it.
static void find_tool(void) {
  static const char *const folders[] = {IMPEL_TOOL_FOLDERS};
  Dl_info unused;
  struct link_map *own = NULL;
  struct stat library;
  char home[PATH_MAX], wanted[PATH_MAX], folder[PATH_MAX];
  if (getauxval(AT_SECURE) || !dladdr1(tool, &unused, (void **)&own, RTLD_DL_LINKMAP) || !realpath(own->l_name, home) ||
      stat(home, &library) != 0)
    return;
  *strrchr(home, '/') = '\0';
  for (size_t k = 0; k < sizeof folders / sizeof *folders; k++)
    if (snprintf(wanted, PATH_MAX, "%s/%s", home, folders[k]) < PATH_MAX && realpath(wanted, folder) &&
        snprintf(tool, PATH_MAX, "%s/impel-bundle", folder) < PATH_MAX && is_as_safe_as(&library, folder) &&
        is_as_safe_as(&library, tool))
      return;
  tool[0] = '\0';
}

static atomic_bool has_failed;

bool background_is_available(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!wants_background_compiles() || !nvrtc_is_loaded() || has_failed || threads_offered() < 2) return false;
  pthread_once(&once, find_tool);
  return tool[0] && disk_cache_prepare();
}

// The tool holds none of the application's streams open, since whoever reads those waits for their end.
static bool run_tool(int input, int output, int compute_capability) {
  char capability[16];
  snprintf(capability, sizeof capability, "%d", compute_capability);
  char *const arguments[] = {tool, (char *)OPTION, (char *)embedded_digest, capability, (char *)nvrtc.path, NULL};
  posix_spawn_file_actions_t streams;
  if (posix_spawn_file_actions_init(&streams) != 0) return false;
  const cpu_set_t cores = unbind_thread();
  pid_t child;
  const bool has_started = posix_spawn_file_actions_adddup2(&streams, input, STDIN_FILENO) == 0 &&
                           posix_spawn_file_actions_adddup2(&streams, output, STDOUT_FILENO) == 0 &&
                           posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
                           posix_spawn(&child, tool, &streams, NULL, arguments, environ) == 0;
  rebind_thread(&cores);
  posix_spawn_file_actions_destroy(&streams);
  int status = 0; // and so it stays if the application takes it
  while (has_started && waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return has_started && status == 0;
}

// Returns the pipe. The input is made first, so the pipe is not file 0 even if the application has closed that.
static int send_request(const char *recipe, int compute_capability) {
  const size_t size = strlen(recipe) + 1;
  const int input = memfd_create("impel-recipe", MFD_CLOEXEC);
  int ends[2];
  const bool has_pipe = input >= 0 && write(input, recipe, size) == (ssize_t)size && pipe2(ends, O_CLOEXEC) == 0;
  const bool ok = has_pipe && run_tool(input, ends[1], compute_capability);
  if (input >= 0) close(input);
  if (has_pipe) close(ends[1]);
  if (ok) return ends[0];
  if (has_pipe) close(ends[0]);
  log_line("cannot compile in the background with %s", tool);
  has_failed = true;
  return NO_PIPE;
}

// ---- What is under way. A compile that failed keeps its slot, so that it is not tried again.

typedef struct slot {
  char *recipe; // null if it is free
  int compute_capability, uses;
  int pipe; // until the compile is seen to have ended
  double start;
} slot;

static slot slots[MAX_COMPILES];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool ends_within(int pipe, int milliseconds) {
  return poll(&(struct pollfd){pipe, POLLIN, 0}, 1, milliseconds) > 0;
}

// Returns how many go on.
static int note_ended_compiles(void) {
  int running = 0;
  for (slot *each = slots; each < slots + MAX_COMPILES; each++) {
    if (!each->recipe || each->pipe == NO_PIPE) continue;
    if (!ends_within(each->pipe, 0)) {
      running++;
      continue;
    }
    close(each->pipe);
    each->pipe = NO_PIPE;
    if (!recipe_is_cached(each->recipe, each->compute_capability)) continue;
    free(each->recipe);
    each->recipe = NULL;
  }
  return running;
}

// A null recipe finds a free slot.
static slot *find_slot(const char *recipe, int compute_capability) {
  for (slot *each = slots; each < slots + MAX_COMPILES; each++)
    if (recipe ? each->recipe && each->compute_capability == compute_capability && strcmp(each->recipe, recipe) == 0
               : !each->recipe)
      return each;
  return NULL;
}

bool background_compile(const char *recipe, int compute_capability, bool is_needed) {
  pthread_mutex_lock(&lock);
  const bool has_core = note_ended_compiles() < smaller(threads_offered(), MAX_COMPILES / 2) * (is_needed ? 2 : 1);
  slot *own = find_slot(recipe, compute_capability);
  if (!own && has_core && !has_failed && (own = find_slot(NULL, 0))) {
    *own = (slot){strdup(recipe), compute_capability, .pipe = NO_PIPE};
    if (own->recipe) own->pipe = send_request(recipe, compute_capability);
    own->start = omp_get_wtime();
  }
  const bool is_under_way = own && own->pipe != NO_PIPE;
  pthread_mutex_unlock(&lock);
  return is_under_way;
}

int background_count_use(const char *recipe, int compute_capability) {
  pthread_mutex_lock(&lock);
  slot *own = find_slot(recipe, compute_capability);
  const int uses = own ? ++own->uses : 0;
  pthread_mutex_unlock(&lock);
  return uses;
}

bool background_is_new(const char *recipe, int compute_capability) {
  static const double NEW_SECONDS = 0.1;
  pthread_mutex_lock(&lock);
  const slot *own = find_slot(recipe, compute_capability);
  const bool is_new = own && own->uses == 0 && omp_get_wtime() - own->start < NEW_SECONDS;
  pthread_mutex_unlock(&lock);
  return is_new;
}

// It also looks in the cache, since a fork by another thread may have kept the pipe open.
void background_await(const char *recipe, int compute_capability) {
  enum { MILLISECONDS_BETWEEN_LOOKS = 200 };
  pthread_mutex_lock(&lock);
  note_ended_compiles();
  const slot *own = find_slot(recipe, compute_capability);
  const int pipe = own && own->pipe != NO_PIPE ? fcntl(own->pipe, F_DUPFD_CLOEXEC, 0) : NO_PIPE;
  pthread_mutex_unlock(&lock);
  if (pipe < 0) return;
  const double start = omp_get_wtime();
  while (!ends_within(pipe, MILLISECONDS_BETWEEN_LOOKS) && !recipe_is_cached(recipe, compute_capability)) continue;
  close(pipe);
  log_line("waited for a compile in the background for %.1f ms", 1e3 * (omp_get_wtime() - start));
}

// ---- The tool's side

static void close_inherited_files(void) {
  DIR *listing = opendir("/proc/self/fd");
  if (!listing) _exit(EXIT_FAILURE);
  for (const struct dirent *entry; (entry = readdir(listing));) {
    const int file = (int)strtol(entry->d_name, NULL, 10);
    if (file > STDERR_FILENO && file != dirfd(listing)) close(file);
  }
  closedir(listing);
}

void background_serve(int argc, char **argv) {
  if (argc != 5 || strcmp(argv[1], OPTION) != 0) return;
  const off_t size = lseek(STDIN_FILENO, 0, SEEK_END);
  const char *recipe = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, STDIN_FILENO, 0) : MAP_FAILED;
  if (strcmp(argv[2], embedded_digest) != 0 || recipe == MAP_FAILED || recipe[size - 1] != '\0' ||
      setenv("IMPEL_NVRTC", argv[4], true) != 0)
    _exit(EXIT_FAILURE);
  close_inherited_files();
  unbind_thread();
  const pid_t child = fork();
  if (child != 0) _exit(child < 0 ? EXIT_FAILURE : EXIT_SUCCESS);

  failure why = {.status = IMPEL_OK};
  if (nvrtc_load(&why)) compile_recipe(recipe, "a program", (int)strtol(argv[3], NULL, 10), FILL_CACHE, &why);
  _exit(EXIT_SUCCESS);
}
