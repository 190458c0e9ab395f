#include "scenarios.h"

#include <stdio.h>
#include <string.h>

enum { MOST_SCENARIOS = 64 };

static struct {
  const char *name;
  void (*run)(const char *argument);
} scenarios[MOST_SCENARIOS];
static int scenario_count;

void add_scenario(const char *name, void (*run)(const char *argument)) {
  EXPECT(scenario_count < MOST_SCENARIOS);
  scenarios[scenario_count].name = name;
  scenarios[scenario_count++].run = run;
}

void require_working(impel_place place) {
  require_exercise(exercise_named("reduce"), place, DEVICE_LENGTH);
  require_exercise(exercise_named("scan"), place, DEVICE_LENGTH);
}

impel_place place_named(const char *name) { return strcmp(name, "host") == 0 ? impel_host() : impel_device(0); }

int main(int count, char **arguments) {
  for (int i = 0; i < scenario_count && count >= 2; i++) {
    if (strcmp(scenarios[i].name, arguments[1]) != 0) continue;
    scenarios[i].run(count > 2 ? arguments[2] : "");
    return 0;
  }
  fputs("Name one of these scenarios:\n", stderr);
  for (int i = 0; i < scenario_count; i++) fprintf(stderr, "  %s\n", scenarios[i].name);
  return 1;
}
