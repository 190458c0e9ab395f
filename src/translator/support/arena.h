// Memory that is freed all at once. Code that runs under arena_run needs no error paths: a failure leaves it at once.
#ifndef IMPEL_TRANSLATOR_SUPPORT_ARENA_H
#define IMPEL_TRANSLATOR_SUPPORT_ARENA_H

#include "core/failure.h"

#include <setjmp.h>

// Starts as {0}.
typedef struct arena {
  struct arena_block *blocks;
  char *unused;
  size_t room, total;
  failure *why;
  jmp_buf *exit;
} arena;

// Runs `job`, and returns false if it was abandoned or ran out of memory. What it took stays until arena_free.
bool arena_run(arena *memory, failure *why, void (*job)(void *context), void *context);

// Leaves the running job, whose failure is already in `memory->why`.
_Noreturn void arena_abandon(arena *memory);
_Noreturn void arena_out_of_memory(arena *memory);

// Records the same failure outside a job, and returns null.
void *fail_for_memory(failure *why);

void arena_free(arena *memory);

// Zeroed memory for any type.
__attribute__((returns_nonnull)) void *arena_take(arena *memory, size_t bytes);
#define ARENA_NEW(memory, T) ((T *)arena_take(memory, sizeof(T)))

// Returns `items`, or a larger copy, with room for `needed` items of `size` bytes.
__attribute__((returns_nonnull)) void *arena_reserve(arena *memory, void *items, size_t *capacity, size_t needed,
                                                     size_t size);

char *arena_copy(arena *memory, const char *characters, size_t length);
PRINTF_LIKE(2) char *arena_format(arena *memory, const char *format, ...);

// A growing string in an arena. Starts as {0}.
typedef struct buffer {
  char *data;
  size_t length, capacity;
} buffer;

PRINTF_LIKE(3) void buffer_add(arena *memory, buffer *to, const char *format, ...);
static inline const char *buffer_text(const buffer *from) { return from->data ? from->data : ""; }

#endif
