#include "machine/support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

void give_up(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("emulator: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  abort();
}

void *resize_array(void *array, size_t count, size_t item_bytes) {
  void *resized = reallocarray(array, count ? count : 1, item_bytes);
  if (!resized) give_up("no memory for %zu items of %zu bytes.", count, item_bytes);
  return resized;
}

void *map_memory(size_t bytes) {
  void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) give_up("cannot map %zu bytes.", bytes);
  return memory;
}

char *new_string(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *string;
  if (vasprintf(&string, format, arguments) < 0) give_up("no memory for a string.");
  va_end(arguments);
  return string;
}

long setting(const char *name, long otherwise) {
  const char *text = getenv(name);
  if (!text || !*text) return otherwise;
  char *end;
  const long value = strtol(text, &end, 0);
  if (*end) give_up("%s is \"%s\", which is not a number.", name, text);
  return value;
}

uint32_t random_below(uint32_t limit) {
  static uint64_t state;
  if (!state) state = 2 * (uint64_t)setting("IMPEL_EMULATOR_SEED", 1) + 1;
  state *= 6364136223846793005u; // it stays odd
  return (uint32_t)((state >> 32) * limit >> 32);
}
