#include "algorithms/parts/steps.h"
#include "translator/units.h"

static bool compile_one(const user_function *user, void *compute_capability, failure *why) {
  return gpu_devices.compile_function(user, *(const int *)compute_capability, why);
}

impel_status impel_compile_functions(int compute_capability) {
  failure why;
  why.status = IMPEL_OK;
  each_user_function(compile_one, &compute_capability, &why);
  return failure_publish(&why, "impel_compile_functions", NULL);
}
