// Generated C++ numbers its names, as in `sum_7`, so that none can clash. A debugger should show the user's own.
#ifndef IMPEL_TRANSLATOR_OWN_NAMES_H
#define IMPEL_TRANSLATOR_OWN_NAMES_H

#include "translator/support/arena.h"

// Joins the two pieces of code, and takes the number off each variable and member that can do without it.
const char *with_own_names(arena *memory, const char *declarations, const char *functions);

#endif
