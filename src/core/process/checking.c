#include "core/process/checking.h"

#include <stdlib.h>
#include <strings.h>

_Atomic check_setting known_check_setting;

static check_setting parse_setting(const char *value) {
  if (!value || !*value || strcasecmp(value, "default") == 0) return CHECKS_DEFAULT;
  if (strcasecmp(value, "unguarded") == 0) return CHECKS_UNGUARDED;
  return strcasecmp(value, "full") == 0 ? CHECKS_FULL : CHECKS_MISSPELLED;
}

check_setting read_check_setting(void) {
  const check_setting setting = parse_setting(getenv("IMPEL_CHECK"));
  known_check_setting = setting;
  return setting;
}

bool check_setting_is_valid(failure *why) {
  if (current_check_setting() != CHECKS_MISSPELLED) return true;
  const char *value = getenv("IMPEL_CHECK");
  return fail(why, IMPEL_ERROR_ARGUMENT, "IMPEL_CHECK is \"%.100s\". Set it to full, default or unguarded.",
              value ? value : "");
}
