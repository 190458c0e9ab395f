// Follows the pragmas that change how structs are laid out.
#ifndef IMPEL_TRANSLATOR_PREPROCESSOR_PRAGMAS_H
#define IMPEL_TRANSLATOR_PREPROCESSOR_PRAGMAS_H

#include <impel/detail/facts.h>

// A packing is the largest alignment that a member may have, or IMPEL_UNPACKED, or one of these.
enum {
  PACK_INHERITED = 0, // what was in force where the text starts
  PACK_UNKNOWN = 0xff,
};

// Starts as {0}.
typedef struct pack_stack {
  uint8_t current, depth, saved[32];
} pack_stack;

// `pragma` is the string literal of a _Pragma.
void follow_pragma(pack_stack *packs, const char *pragma);

#endif
