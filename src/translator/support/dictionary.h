// A hash table from strings to pointers, in an arena.
#ifndef IMPEL_TRANSLATOR_SUPPORT_DICTIONARY_H
#define IMPEL_TRANSLATOR_SUPPORT_DICTIONARY_H

#include "translator/support/arena.h"

// Starts as {0}.
typedef struct dictionary {
  struct dictionary_slot *slots;
  size_t count, capacity;
} dictionary;

// Null if the key is absent.
void *dictionary_get(const dictionary *from, const char *key);

// Adds or replaces. The key is not copied.
void dictionary_set(arena *memory, dictionary *to, const char *key, void *value);

uint64_t string_hash(const char *string);

#endif
