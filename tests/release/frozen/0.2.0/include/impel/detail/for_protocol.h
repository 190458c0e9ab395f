// What a loop in place and the library say to each other. A GPU runs the whole loop within impel_for_begin. On the CPU
// the body is part of the caller, so the caller's threads run it, on the tiles that the library hands out.
#ifndef IMPEL_DETAIL_FOR_PROTOCOL_H
#define IMPEL_DETAIL_FOR_PROTOCOL_H

#include <impel/options.h>

enum { IMPEL_MAX_INDICES = 3, IMPEL_MAX_LISTED = 24, IMPEL_MAX_REDUCTIONS = 4, IMPEL_MAX_LISTED_BYTES = 1024 };

// What an entry of the list is, and what it puts among the captures.
typedef enum impel_listed_role {
  impel_listed_as_nothing,  // a char
  impel_listed_as_value,    // the value
  impel_listed_as_pointer,  // the same
  impel_listed_as_in,       // an impel_span, which the library has yet to check
  impel_listed_as_inout,    // an impel_writable_span, likewise
  impel_listed_as_appended, // the members of an impel_appended
  impel_listed_as_sum,      // these three: the value, which the library replaces by the result
  impel_listed_as_min,
  impel_listed_as_max,
  impel_listed_as_grid = impel_listed_as_value,
  impel_listed_as_fast = impel_listed_as_nothing,
} impel_listed_role;

typedef struct impel_appended {
  struct impel_writable_span room, counter; // the counter is one int64_t of the library's
  size_t count;
} impel_appended;

typedef struct impel_listed {
  impel_listed_role role;
  impel_kind kind;
  const char *name, *type;
  size_t offset; // among the captures
} impel_listed;

// One loop in a source file.
typedef struct impel_for_source {
  const char *text; // of the body
  const char *indices[IMPEL_MAX_INDICES];
  const impel_listed *listed;
  int32_t index_count, listed_count;
  bool folds_extremes;     // of each row, into the first value of their slots
  impel_spelling captures; // without its text
  impel_unit *unit;
  void *state; // this and the next are the library's
  uint64_t picoseconds;
} impel_for_source;

// One run of a loop. If `threads` is not 0, at most so many join the team, and then the caller ends the run.
typedef struct impel_for_run {
  impel_status status;
  int32_t threads;
  struct impel_for_team *team;
  struct impel_for_call *call;
  bool may_fuse; // if the body is vectorised; see IMPEL_UNFUSED_LEVELS
} impel_for_run;

// Elements that one thread has pushed, and the library has yet to append.
typedef struct impel_pushed {
  char *next, *end;
} impel_pushed;

// What one thread does next: the indices from `begin` to `end`.
typedef struct impel_for_tile {
  int64_t begin[IMPEL_MAX_INDICES], end[IMPEL_MAX_INDICES];

  // A ragged loop counts its pairs on the first axis. Those of position i end at ends[i], and the tile starts within
  // those of `position`.
  const int64_t *ends;
  int64_t position;

  const void *captures;
  void *way_out; // a jmp_buf, for a fault in the body

  // By entry, from the last at 1: an impel_pushed, or a value for each iteration. An iteration sets its value of a sum,
  // and improves that of an extreme.
  void *slots[IMPEL_MAX_LISTED + 1];
} impel_for_tile;

// `bounds` has a begin and an end for each index, unless there are `lengths`. `facts` are those of facts.h.
IMPEL_API void impel_for_begin(impel_for_run *run, impel_for_source *source, uint32_t facts, void *captures,
                               const int64_t *bounds, const impel_range *lengths, const impel_options *options);
IMPEL_API impel_status impel_for_end(impel_for_run *run);

// Each thread joins, takes tiles until there are no more, and leaves. A thread that is not needed gets null.
IMPEL_API impel_for_tile *impel_for_join(struct impel_for_team *team, int thread);
IMPEL_API bool impel_for_next(impel_for_tile *tile);
IMPEL_API void impel_for_leave(impel_for_tile *tile);

// Empties a full buffer.
IMPEL_API void impel_for_flush(impel_pushed *pushed);

#endif
