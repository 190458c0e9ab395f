// What is settled before the work: that this rank's arguments are sound, and that all ranks mean the same call.
#ifndef IMPEL_MPI_TERMS_H
#define IMPEL_MPI_TERMS_H

#include "mpi/collective.h"

// Each of these adds a term, unless this rank has failed. `subject` completes "the ranks disagree about".
__attribute__((format(printf, 3, 4))) void state_term(collective *c, const char *subject, const char *format, ...);
void state_type(collective *c, const char *subject, const impel_type *type);
void state_function(collective *c, const char *subject, impel_function given, const char *if_left_out);
void state_order(collective *c);
void state_init(collective *c);

// Makes these bytes a part of the latest term, though they do not show in its text.
void extend_term(collective *c, const void *bytes, size_t count);

// Fails on each rank whose terms are not the root's.
void compare_terms(collective *c);

// Copies no element of `in` to `out`, which checks both, as the call's first and second argument.
bool check_copy(collective *c, const impel_range *out, const impel_range *in);

// The call's first argument can take `length` elements of this type.
void check_output(collective *c, const impel_range *out, const impel_type *type, size_t length);

// The call's first argument can take a new array.
void check_new_array(collective *c, const impel_range *part);

#endif
