// AddressSanitizer and Valgrind's memcheck, when one of them watches the program. Both are found at run time, so one
// build of the library serves with and without them.
#ifndef IMPEL_MEMORY_WATCHERS_H
#define IMPEL_MEMORY_WATCHERS_H

#include <stdbool.h>
#include <stddef.h>

// It is set before the program's own constructors run, and never changes.
extern bool memory_is_watched;

// The watcher, if there is one, reports any access to these bytes from now on.
void watcher_forbid(const void *begin, size_t bytes);

// Undoes that. Reading bytes that have no value is a mistake to Valgrind.
void watcher_allow(const void *begin, size_t bytes, bool have_values);

// AddressSanitizer may keep a thread's local variables away from its stack. This tells whether an address is in one.
bool watcher_holds_local(const void *address);

#endif
