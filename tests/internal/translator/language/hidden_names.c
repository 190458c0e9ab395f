// A name means on a GPU what it means to the compiler, or is refused. No header may declare abs or conj here.
#include <math.h>
#include <string.h>

#include "hidden_names.h"

static int abs(int x) { return x + 1; }
static double conj(double x) { return x + 1; }
static int toupper(int x) { return x + 1; }

IMPEL_SHARED(typedef int whole; static inline long labs(long x) { return x + 2; });
#ifndef NEVER_DEFINED
#define whole char
#endif
#ifndef NEVER_DEFINED
IMPEL_SHARED(static inline int either(int x) { return x + 3; });
#else
#define either(x) 0
#endif

IMPEL_BEGIN_SHARED();
static inline int by_function(int x) { return twice(x); }
static inline int by_constant(int x) { return x + STEP; }
static inline int by_type(int x) { return (whole)x; }
static inline int by_own(int x) { return toupper(x); }
static inline int unhidden(int x) { return y0(x) + j1 + KEPT + either(x); }
IMPEL_END_SHARED();

IMPEL_BEGIN_SHARED(twice(x), STEP, whole);
static inline int listed(int x) { return twice(x) + STEP + (int)sizeof(whole); }
IMPEL_END_SHARED();

IMPEL_SHARED(enum {DEPTH = 2};);
#include "hidden_names_later.h"

IMPEL_BEGIN_SHARED();
static inline int plus_depth(int x) { return x + DEPTH; }
IMPEL_END_SHARED();

double erf(double x) { return x + 1; }

IMPEL_MAP(int, after_header, (int x), { return plus_depth(x); });
IMPEL_MAP(int, replaced, (int x), { return (int)erf(x); });
IMPEL_MAP(int, hidden_function, (int x), { return by_function(x); });
IMPEL_MAP(int, hidden_constant, (int x), { return by_constant(x); });
IMPEL_MAP(int, hidden_type, (int x), { return by_type(x); });
IMPEL_MAP(int, own_in_helper, (int x), { return by_own(x); });
IMPEL_MAP(int, own_abs, (int x), { return abs(x); });
IMPEL_MAP(int, own_conj, (int x), { return (int)conj(x); });
IMPEL_MAP(int, valid, (int x),
          { return unhidden(x) + listed(x) + (int)labs(x) + __builtin_abs(-x) + (int)fabs(-2.0 * x); });

static int failures;

static void expect_refusal(impel_status status, const char *cause) {
  if (status == IMPEL_ERROR_COMPILE && strstr(impel_last_error(), cause)) return;
  printf("expected a refusal with \"%s\", got: %s\n", cause, status ? impel_last_error() : "success");
  failures++;
}

static impel_status run(impel_function mapped, int *x) {
  return impel_transform(impel_wrap(int, x, 1), mapped, impel_wrap(int, x, 1), .on = impel_best());
}

int main(void) {
  int x = 1;
  IMPEL_CHECK(run(valid, &x));
  if (x != impel_call(valid, 1)) return 1;
  if (impel_device_count() == 0) return 0;
  expect_refusal(run(hidden_function, &x), "`twice`, which is shared but may also be a macro");
  expect_refusal(run(hidden_constant, &x), "`STEP`, which is shared but may also be a macro");
  expect_refusal(run(hidden_type, &x), "`whole`, which is shared but may also be a macro");
  x = 1;
  IMPEL_CHECK(run(after_header, &x));
  if (x != 3) return 1;
  expect_refusal(run(replaced, &x), "`erf`, which the program defines");
  expect_refusal(run(own_in_helper, &x), "`toupper`, which is not shared");
  expect_refusal(run(own_abs, &x), "`abs`, which is not shared");
  expect_refusal(run(own_conj, &x), "`conj`, which is not shared");
  return failures;
}
