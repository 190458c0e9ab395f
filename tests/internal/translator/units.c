// The registry of source files: plugins, threads, fork, exit, and every allocation failing in turn.
#include "check.h"

#include "translator/translate.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

IMPEL_STRUCT(point, { float x, y; });
IMPEL_STRUCT(late, { point where; });
IMPEL_MAP_WITH(float, scarce, (impel_span in; point shift;), (point p),
               { return impel_at(float, env.in, 0) + p.x * 1.5F; });
IMPEL_MAP(float, contended, (point p), { return p.y; });
IMPEL_MAP(float, at_exit, (late l), { return l.where.y; });

// clang-format off
IMPEL_SHARED(
  static int is_odd(int x);
  static int is_even(int x) { return x == 0 || is_odd(x - 1); }
  static int is_odd(int x) { return x != 0 && is_even(x - 1); }
  static int once(int x) { return abs(x); }
  static int twice(int x) { return once(once(x)); }
);
// clang-format on
IMPEL_MAP(int, in_a_circle, (int x), { return is_even(x); });
IMPEL_MAP(int, in_a_diamond, (int x), { return twice(x) + once(x); });

// The linker sends the library's allocations here. The one at which this reaches 0 fails.
static _Thread_local long allocations_left;
static bool allocation_fails(void) { return --allocations_left == 0; }

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__real_malloc(size_t bytes), *__real_calloc(size_t count, size_t size), *__real_realloc(void *old, size_t bytes);
void *__wrap_malloc(size_t bytes) { return allocation_fails() ? NULL : __real_malloc(bytes); }
void *__wrap_calloc(size_t count, size_t size) { return allocation_fails() ? NULL : __real_calloc(count, size); }
void *__wrap_realloc(void *old, size_t bytes) { return allocation_fails() ? NULL : __real_realloc(old, bytes); }
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static const translation *translated(impel_function mapped, failure *why) {
  why->status = IMPEL_OK;
  const user_function *known = user_function_of(mapped.declaration, why);
  return known ? translate(known, why) : NULL;
}

static void test_recursion(void) {
  failure why;
  EXPECT(translated(in_a_circle, &why)->stack_slack && !translated(in_a_diamond, &why)->stack_slack);
}

// Each try is a fresh child, so that no success is remembered from the try before.
static void test_scarce_memory(void) {
  enum { SURVIVED = 3, NOTHING_FAILED = 4 };
  int status = 0;
  for (long failing = 1; WEXITSTATUS(status) != NOTHING_FAILED; failing++) {
    if (fork() == 0) {
      failure why;
      allocations_left = failing;
      if (translated(scarce, &why)) _exit(allocations_left > 0 ? NOTHING_FAILED : EXIT_FAILURE);
      EXPECT(why.status == IMPEL_ERROR_MEMORY && translated(scarce, &why));
      EXPECT(user_function_of(scarce.declaration, &why)->captures->fields[1].type->class == TYPE_STRUCT);
      _exit(SURVIVED);
    }
    EXPECT(wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) >= SURVIVED);
  }
}

static bool count_plugins(const user_function *function, void *count, failure *why) {
  *(int *)count += strcmp(function->declaration->name, "from_plugin") == 0;
  return translate(function, why);
}

static int plugins_known(void) {
  int count = 0;
  EXPECT(each_user_function(count_plugins, &count, &(failure){.status = IMPEL_OK}));
  return count;
}

static void test_plugin(void) {
  uint32_t last_id = 0;
  for (int round = 0; round < 3; round++) {
    void *plugin = dlopen(PLUGIN, RTLD_NOW);
    EXPECT(plugin != NULL && plugins_known() == 1);
    const impel_function *const *exported = dlsym(plugin, "plugin_function");
    const user_function *known = user_function_of((*exported)->declaration, &(failure){.status = IMPEL_OK});
    EXPECT(known->id > last_id && known->parameters[0]->field_count == 2);
    last_id = known->id;
    EXPECT(dlclose(plugin) == 0 && !user_function_at(last_id) && plugins_known() == 0);
  }
}

static atomic_bool forks_are_done;

static void *keep_asking(void *unused) {
  (void)unused;
  failure why;
  const translation *made = translated(contended, &why);
  while (!forks_are_done) EXPECT(impel_type_of(point)->field_count == 2 && IMPEL_NAMELESS_TYPE((point){0}));
  return (void *)made;
}

static void test_threads_and_fork(void) {
  enum { THREADS = 3, FORKS = 20 };
  pthread_t threads[THREADS];
  void *made[THREADS];
  for (int i = 0; i < THREADS; i++) EXPECT(pthread_create(&threads[i], NULL, keep_asking, NULL) == 0);
  for (int i = 0, status; i < FORKS; i++) {
    if (fork() == 0) _exit(impel_type_of(point)->field_count == 2 ? EXIT_SUCCESS : EXIT_FAILURE);
    EXPECT(wait(&status) > 0 && status == 0);
  }
  forks_are_done = true;
  for (int i = 0; i < THREADS; i++) EXPECT(pthread_join(threads[i], &made[i]) == 0 && made[i] && made[i] == made[0]);
}

static void use_at_exit(void) {
  failure why;
  if (impel_type_of(const late)->field_count != 1 || !translated(at_exit, &why)) _exit(EXIT_FAILURE);
}

// This one runs beside the declarations' own destructors, before or after them.
__attribute__((destructor(101))) static void use_in_last_destructor(void) { use_at_exit(); }

int main(void) {
  test_scarce_memory();
  test_threads_and_fork();
  test_plugin();
  test_recursion();
  EXPECT(atexit(use_at_exit) == 0);
}
