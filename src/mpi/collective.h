// One call on all the ranks of a communicator:
//
//   collective_begin, check arguments and state terms (mpi/terms.h), collective_start, work, collective_end.
//
// A rank's first failure sticks, and its later LOCAL steps do nothing. It still sends and receives all that the others
// expect, until the next `agree` tells everyone. So whatever a message needs is allocated before an agreement.
#ifndef IMPEL_MPI_COLLECTIVE_H
#define IMPEL_MPI_COLLECTIVE_H

#include <impel_mpi.h>

enum { ROOT = 0, MAX_TERMS = 8, MAX_SCRATCH = 40, MESSAGE_BYTES = 2000 };

// Something that must be the same on all ranks.
typedef struct term {
  uint64_t digest;
  char text[88]; // for the message; it may be cut short
} term;

typedef struct verdict {
  impel_status status;
  char message[MESSAGE_BYTES];
} verdict;

typedef struct collective {
  const char *name;
  impel_site site;
  MPI_Comm comm; // a duplicate, so that no message meets the application's
  int rank, ranks;

  impel_range in;
  const impel_type *type; // of its elements
  size_t length;
  size_t *offsets; // where each rank's part starts in the whole, and then the total; set by collective_start

  impel_place place;   // where this rank works
  impel_options given; // the caller's, for the local steps

  term terms[MAX_TERMS];
  const char *subjects[MAX_TERMS];
  impel_status if_different[MAX_TERMS];
  int term_count;

  impel_range scratch[MAX_SCRATCH];
  int scratch_count;

  verdict why;
  bool is_over; // all ranks know of a failure, or this one cannot reach them
} collective;

// `in` is the call's second argument.
void collective_begin(collective *c, const char *name, const impel_range *in, MPI_Comm comm,
                      const impel_options *options);

// Compares the terms, agrees, and shares the lengths. Returns whether all ranks are well.
bool collective_start(collective *c);

// Returns whether all ranks are well. If not, each takes on the failure of the first that is not.
bool agree(collective *c);

// Agrees for the last time, frees the scratch, and publishes any failure.
impel_status collective_end(collective *c);

// The same for a call that makes arrays: if all is well, those pieces of scratch go to the outputs.
impel_status collective_end_with(collective *c, impel_range *const *outputs, impel_range *const *arrays, int count);

static inline bool is_ok(const collective *c) { return c->why.status == IMPEL_OK; }

// Returns false.
__attribute__((format(printf, 3, 4))) bool refuse(collective *c, impel_status status, const char *format, ...);

// Makes a call of Impel, unless this rank has failed. Returns whether this rank is well.
#define LOCAL(c, call) local_succeeded(c, is_ok(c) ? (call) : IMPEL_OK)
bool local_succeeded(collective *c, impel_status status);

// Makes a call of MPI, unless the collective is over. Returns whether it goes on.
#define SHARED(c, call) shared_succeeded(c, #call, (c)->is_over ? MPI_SUCCESS : (call))
bool shared_succeeded(collective *c, const char *call, int code);

// An array that lasts until the end of the call, or until it is released. After a failure it is a range never set.
impel_range *scratch_on(collective *c, impel_place place, const impel_type *type, size_t length);
void release(impel_range *scratch);

// Zeroed host memory that lasts as long. Null after a failure.
size_t *scratch_sizes(collective *c, size_t count);

// Copies between any two places. A message names the ranges as the call's first and second argument.
bool deliver(collective *c, const impel_range *out, const impel_range *in);

// Sets `offsets` from each rank's length.
bool share_lengths(collective *c, size_t length);

// For a step on host scratch, whose functions may need memory on the place of the work.
static inline impel_options given_on_place(const collective *c) {
  impel_options options = c->given;
  options.on = c->place;
  return options;
}

// For a step that takes none of the caller's functions.
static inline impel_options plain_on_place(const collective *c) {
  return (impel_options){
      .size = sizeof(impel_options), .on = c->place, .threads = c->given.threads, .check = c->given.check};
}

static inline size_t least(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t most(size_t a, size_t b) { return a > b ? a : b; }
static inline size_t clamped(size_t value, size_t low, size_t high) { return least(most(value, low), high); }
static inline size_t parts_in(size_t length, size_t part) { return (length + part - 1) / part; }

static inline size_t total_length(const collective *c) { return c->offsets[c->ranks]; }
static inline size_t length_on(const collective *c, int rank) { return c->offsets[rank + 1] - c->offsets[rank]; }

// Counts travel as this.
#define SIZE_DATATYPE MPI_UINT64_T
_Static_assert(sizeof(size_t) == sizeof(uint64_t), "lengths are 64-bit");

#endif
