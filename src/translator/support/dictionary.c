#include "translator/support/dictionary.h"

#include <string.h>

enum { FIRST_CAPACITY = 8 };

typedef struct dictionary_slot {
  const char *key;
  void *value;
} dictionary_slot;

// FNV-1a, folded so that the low bits depend on all others.
uint64_t string_hash(const char *string) {
  uint64_t hash = 0xcbf29ce484222325U;
  for (; *string; string++) hash = (hash ^ (unsigned char)*string) * 0x100000001b3U;
  return hash ^ hash >> 32;
}

static dictionary_slot *slot_for(const dictionary *in, const char *key) {
  for (size_t probe = string_hash(key);; probe++) {
    dictionary_slot *slot = &in->slots[probe & (in->capacity - 1)];
    if (!slot->key || strcmp(slot->key, key) == 0) return slot;
  }
}

void *dictionary_get(const dictionary *from, const char *key) {
  return from->count > 0 ? slot_for(from, key)->value : NULL;
}

static void grow(arena *memory, dictionary *full) {
  dictionary grown = {.count = full->count, .capacity = full->capacity ? 2 * full->capacity : FIRST_CAPACITY};
  grown.slots = arena_take(memory, grown.capacity * sizeof *grown.slots);
  for (size_t i = 0; i < full->capacity; i++)
    if (full->slots[i].key) *slot_for(&grown, full->slots[i].key) = full->slots[i];
  *full = grown;
}

void dictionary_set(arena *memory, dictionary *to, const char *key, void *value) {
  if (2 * to->count >= to->capacity) grow(memory, to);
  dictionary_slot *slot = slot_for(to, key);
  to->count += !slot->key;
  *slot = (dictionary_slot){key, value};
}
