#include "translator/support/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 8 << 10, MAX_ARENA_MEBIBYTES = 256 };

typedef struct arena_block {
  struct arena_block *next;
  max_align_t bytes[];
} arena_block;

bool arena_run(arena *memory, failure *why, void (*job)(void *context), void *context) {
  jmp_buf exit;
  memory->why = why;
  memory->exit = &exit;
  if (setjmp(exit)) return false;
  job(context);
  return true;
}

void arena_abandon(arena *memory) { longjmp(*memory->exit, 1); }

void *fail_for_memory(failure *why) {
  fail(why, IMPEL_ERROR_MEMORY, "The host ran out of memory while Impel read the source of a function or type.");
  return NULL;
}

void arena_out_of_memory(arena *memory) {
  fail_for_memory(memory->why);
  arena_abandon(memory);
}

void arena_free(arena *memory) {
  for (arena_block *block = memory->blocks, *next; block; block = next) {
    next = block->next;
    free(block);
  }
  *memory = (arena){0};
}

static void add_block(arena *memory, size_t bytes) {
  if (bytes > ((size_t)MAX_ARENA_MEBIBYTES << 20) - memory->total) {
    fail(memory->why, IMPEL_ERROR_LIMIT,
         "Reading this file's shared source takes more than %d MiB. Put large tables in ranges and capture spans.",
         MAX_ARENA_MEBIBYTES);
    arena_abandon(memory);
  }
  arena_block *block = calloc(1, sizeof *block + bytes);
  if (!block) arena_out_of_memory(memory);
  block->next = memory->blocks;
  memory->blocks = block;
  memory->unused = (char *)block->bytes;
  memory->room = bytes;
  memory->total += bytes;
}

void *arena_take(arena *memory, size_t bytes) {
  bytes = (bytes + alignof(max_align_t) - 1) & -alignof(max_align_t);
  if (bytes >= memory->room) add_block(memory, bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES);
  void *taken = memory->unused;
  memory->unused += bytes;
  memory->room -= bytes;
  return taken;
}

void *arena_reserve(arena *memory, void *items, size_t *capacity, size_t needed, size_t size) {
  if (items && needed <= *capacity) return items;
  const size_t grown = needed > 2 * *capacity ? needed : 2 * *capacity;
  void *copy = arena_take(memory, grown * size);
  if (items) memcpy(copy, items, *capacity * size);
  *capacity = grown;
  return copy;
}

char *arena_copy(arena *memory, const char *characters, size_t length) {
  return memcpy(arena_take(memory, length + 1), characters, length);
}

static void add_formatted(arena *memory, buffer *to, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  const size_t length = (size_t)vsnprintf(NULL, 0, format, again);
  va_end(again);
  to->data = arena_reserve(memory, to->data, &to->capacity, to->length + length + 1, 1);
  vsnprintf(to->data + to->length, length + 1, format, arguments);
  to->length += length;
}

char *arena_format(arena *memory, const char *format, ...) {
  buffer made = {0};
  va_list arguments;
  va_start(arguments, format);
  add_formatted(memory, &made, format, arguments);
  va_end(arguments);
  return made.data;
}

void buffer_add(arena *memory, buffer *to, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add_formatted(memory, to, format, arguments);
  va_end(arguments);
}
