// Says what a refused address is.
#ifndef IMPEL_CUDA_GUARD_DIAGNOSIS_H
#define IMPEL_CUDA_GUARD_DIAGNOSIS_H

#include "core/text.h"
#include "cuda/guard/regions.h"

// Ends the sentence "address 0x...", and adds the way out.
void diagnose(text *to, const guard_report *report, const region_table *table, int device);

#endif
