// Even an ordinary call takes some 25 ns to open and close. So the commonest ones first try a short cut, for plain
// arrays and no options. One that returns false has changed nothing. One that returns true has set `*status`.
#ifndef IMPEL_ALGORITHMS_SHORT_CALLS_H
#define IMPEL_ALGORITHMS_SHORT_CALLS_H

#include <impel.h>

bool try_short_transform(impel_status *status, const impel_range *out, const impel_function *mapped,
                         const impel_range *inputs, size_t input_count, const impel_options *options);
bool try_short_copy_if(impel_status *status, const impel_range *out, size_t *count, const impel_range *in,
                       const impel_function *predicate, const impel_options *options);

// These run no user's function, so they cannot fault.
bool try_short_reduce(const impel_range *result, const impel_range *in, const impel_options *options);
bool try_short_scan(bool exclusive, const impel_range *out, const impel_range *in, const impel_options *options);
bool try_short_sort(const impel_range *keys, const impel_options *options);

#endif
