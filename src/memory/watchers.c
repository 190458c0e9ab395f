#include "memory/watchers.h"

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#define KNOWS_VALGRIND
#endif

// Null unless the program was linked with AddressSanitizer.
__attribute__((weak)) void poison(const void *begin, size_t bytes) __asm__("__asan_poison_memory_region");
__attribute__((weak)) void unpoison(const void *begin, size_t bytes) __asm__("__asan_unpoison_memory_region");
__attribute__((weak)) void *own_fake_stack(void) __asm__("__asan_get_current_fake_stack");
__attribute__((weak)) void *fake_frame_of(void *stack, const void *address, void **begin,
                                          void **end) __asm__("__asan_addr_is_in_fake_stack");

bool memory_is_watched;

__attribute__((constructor(101))) static void look_for_watchers(void) {
  memory_is_watched = poison != NULL;
#ifdef KNOWS_VALGRIND
  // Only memcheck answers this, so Valgrind's profilers see the library as it runs alone.
  char probe = 0, validity;
  memory_is_watched |= VALGRIND_GET_VBITS(&probe, &validity, 1) == 1;
#endif
}

void watcher_forbid(const void *begin, size_t bytes) {
  if (poison) poison(begin, bytes);
#ifdef KNOWS_VALGRIND
  VALGRIND_MAKE_MEM_NOACCESS(begin, bytes);
#endif
}

void watcher_allow(const void *begin, size_t bytes, bool have_values) {
  if (unpoison) unpoison(begin, bytes);
#ifdef KNOWS_VALGRIND
  if (have_values)
    VALGRIND_MAKE_MEM_DEFINED(begin, bytes);
  else
    VALGRIND_MAKE_MEM_UNDEFINED(begin, bytes);
#else
  (void)have_values;
#endif
}

bool watcher_holds_local(const void *address) {
  return own_fake_stack && fake_frame_of && fake_frame_of(own_fake_stack(), address, NULL, NULL);
}
