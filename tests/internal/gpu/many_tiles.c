// Look-back works in groups of 32 tiles, and the conformance suite is too short on the emulator to fill one.
#include "exercises.h"
#include "harness.h"

int main(void) {
  enum { LENGTH = 1500007 };
  const char *const names[] = {"scan", "select", "reduce_runs"};
  for (size_t i = 0; i < COUNT_OF(names); i++) require_exercise(exercise_named(names[i]), impel_device(0), LENGTH);
  return 0;
}
