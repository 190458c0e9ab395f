// Finds the bins of numbers, among bins of one width.
#ifndef IMPEL_ALGORITHMS_PARTS_EQUAL_BINS_H
#define IMPEL_ALGORITHMS_PARTS_EQUAL_BINS_H

#include "algorithms/parts/steps.h"

#define BIN_TYPE type_of_kind(IMPEL_KIND_INT32)

// Each number's bin. For a number outside the bins it is a value that is no bin. Bad ends are refused.
view *equal_bins(call *c, view *source, long double low, long double high, int64_t bins);

#endif
