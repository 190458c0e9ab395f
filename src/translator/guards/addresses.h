// What a translation tells the host about the addresses that its function uses.
#ifndef IMPEL_TRANSLATOR_GUARDS_ADDRESSES_H
#define IMPEL_TRANSLATOR_GUARDS_ADDRESSES_H

#include <stdbool.h>
#include <stddef.h>

// Further captured addresses are looked up, and further fields go unlisted.
enum { MAX_CAPTURED_ADDRESSES = 32, MAX_FOLLOWED_FIELDS = 32 };

// A pointer or a span among a function's captures.
typedef struct captured_address {
  size_t offset;
  size_t size, alignment; // of the elements that proofs count in, or 0
  bool is_span;
} captured_address;

// A pointer or a span in a parameter, which the function may follow.
typedef struct followed_field {
  int parameter;
  size_t offset;
  bool is_span;
} followed_field;

typedef struct used_addresses {
  int captured_count, followed_count;
  captured_address captured[MAX_CAPTURED_ADDRESSES];
  followed_field followed[MAX_FOLLOWED_FIELDS];
} used_addresses;

#endif
