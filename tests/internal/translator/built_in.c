// NVRTC compiles Impel's own functions, which impel_compile_functions leaves out.
#include "check.h"

#include "algorithms/parts/steps.h"
#include "translator/units.h"

static bool compile_one(const user_function *user, void *count, failure *why) {
  enum { H100 = 90 };
  if (user->parameters[0] == type_of_kind(IMPEL_KIND_LONG_DOUBLE)) return true; // only the host has this type
  ++*(int *)count;
  return gpu_devices.compile_function(user, H100, why);
}

int main(void) {
  failure why = {.status = IMPEL_OK};
  int count = 0;
  EXPECT(each_user_function(compile_one, &count, &why) && count == 0);
  const bool has_compiled = each_built_in_function(compile_one, &count, &why);
  SKIP_IF(why.status == IMPEL_ERROR_NO_DEVICE, why.message);
  if (!has_compiled) puts(why.message);
  EXPECT(has_compiled && count > 0);
}
