#ifndef IMPEL_ALGORITHMS_COPY_H
#define IMPEL_ALGORITHMS_COPY_H

#include "algorithms/parts/steps.h"

// impel_copy, as a part of the call `name`.
impel_status copy_as(const char *name, const impel_range *out, const impel_range *in, const impel_options *options);

#endif
