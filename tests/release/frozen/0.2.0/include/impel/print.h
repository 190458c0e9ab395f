// Printing a range.
#ifndef IMPEL_PRINT_H
#define IMPEL_PRINT_H

#include <impel/range.h>

#include <stdio.h>

/// Writes any range from any place as one line, such as `[{.x = 1, .y = 2.5}, {.x = 3, .y = 4}]`.
/// Floats get as many digits as it takes to read them back, and opaque types are shown as bytes.
#define impel_print(file, range) (impel_print)(file, IMPEL_RANGE(range), IMPEL_SITE(#file ", " #range))
IMPEL_API IMPEL_MUST_USE impel_status(impel_print)(FILE *file, const impel_range *range, const impel_site *site);

#endif
