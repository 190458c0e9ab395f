// Uses the names for accumulators that release 0.2 added. It must keep working, so never edit it.
#include <impel.h>

int main(void) {
  const impel_options options = {.size = sizeof options, .op = impel_min};
  return impel_accumulator_type(impel_type_of(int64_t), impel_type_of(int32_t), &options) != impel_type_of(int64_t);
}
