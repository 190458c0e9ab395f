// Folds and scans in chunks, for operators that round. The grouping is one binary tree over the elements' positions,
// so the result does not depend on the length of the chunks, and so not on the device's free memory.
#ifndef IMPEL_EXEC_CHUNKED_PAIRWISE_H
#define IMPEL_EXEC_CHUNKED_PAIRWISE_H

#include "call/call.h"

// Without an output this is a reduction, and it sets `total`, which is host memory. The job has no runs or offsets.
bool fold_pairwise(call *c, const scan_job *job, void *total);

#endif
