// The IMPEL_CHECK setting, which sets the level of checking for the whole process. It is read once, at its first use.
#ifndef IMPEL_CORE_PROCESS_CHECKING_H
#define IMPEL_CORE_PROCESS_CHECKING_H

#include "core/failure.h"

#include <stdatomic.h>

// The host checks alike under the last two.
typedef enum check_setting {
  CHECKS_UNREAD,
  CHECKS_FULL,
  CHECKS_MISSPELLED,
  CHECKS_DEFAULT,
  CHECKS_UNGUARDED
} check_setting;

extern _Atomic check_setting known_check_setting;
check_setting read_check_setting(void);

static inline check_setting current_check_setting(void) {
  const check_setting known = atomic_load_explicit(&known_check_setting, memory_order_relaxed);
  return known == CHECKS_UNREAD ? read_check_setting() : known;
}

// For what outlasts a call, such as allocations. Within a call, ask `work->checks_fully`, which also knows `.check`.
static inline bool process_checks_fully(void) { return current_check_setting() == CHECKS_FULL; }

static inline bool process_skips_guards(void) { return current_check_setting() == CHECKS_UNGUARDED; }

// Fails if the setting is misspelled.
bool check_setting_is_valid(failure *why);

#endif
