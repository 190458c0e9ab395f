// What the parser keeps for the checks that it writes: guards on pointers, and the bounds of spans.
#ifndef IMPEL_TRANSLATOR_GUARDS_STATE_H
#define IMPEL_TRANSLATOR_GUARDS_STATE_H

#include "translator/guards/addresses.h"
#include "translator/support/dictionary.h"

// How the functions are written out.
typedef enum copy_kind {
  COPY_WHOLE,   // a region whose proof fails runs with all its checks
  COPY_QUICK,   // any doubt stops the thread, which then starts over in the careful copy
  COPY_CAREFUL, // with all checks, and no proofs
} copy_kind;

typedef struct check_state {
  copy_kind copy;
  void **marked; // what the markers in the code refer to; see markers.h
  size_t marked_count, marked_capacity;

  struct region *region;          // the innermost loop or statement that is being read
  int branch_depth;               // how many conditions the code that is being read depends on
  struct provenance *provenances; // all of them
  dictionary fields;              // of provenance, for the members of structs that hold addresses
  struct symbol *env;             // the captures of the function that the kernel calls
  captured_address captured[MAX_CAPTURED_ADDRESSES];
  int captured_count;

  // Statements and objects are numbered in the code. Their words are made only for the one that a fault names.
  int label_count, wanted_label;
  const char *label;

  bool entry_is_called; // by a function too, not only by the kernel
  bool has_local_arrays, points_to_functions;
  bool stores_objects;        // the address of a variable or a constant may get into memory
  bool has_effects;           // it may print, or write to more than its own variables
  bool has_checks;            // of pointers or spans
  bool uses_guards, looks_up; // known once markers are settled
  bool has_stretch;           // see open_stretch
  bool has_loose_guards;      // see translate.h
  size_t stack_slack;         // not 0 if functions may recurse
} check_state;

#endif
