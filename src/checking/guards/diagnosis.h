// Says what a refused address is.
#ifndef IMPEL_CHECKING_GUARDS_DIAGNOSIS_H
#define IMPEL_CHECKING_GUARDS_DIAGNOSIS_H

#include "checking/guards/regions.h"
#include "core/text.h"

// Ends the sentence "address 0x...", and adds the way out.
void diagnose(text *to, const guard_report *report, const region_table *table, int device);

#endif
