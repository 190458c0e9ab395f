// Makes an ordinary user's function of a loop in place.
#ifndef IMPEL_TRANSLATOR_LOOPS_LOOP_FUNCTION_H
#define IMPEL_TRANSLATOR_LOOPS_LOOP_FUNCTION_H

#include "core/failure.h"

#include <impel/detail/for_protocol.h>

// The function takes the indices, and captures the list. It returns a struct with a field for each reduction, if there
// are any. It has no loops for the CPU. It is made on a loop's first run, and never freed. Null on failure.
impel_declaration *loop_function(impel_for_source *source, uint32_t facts, const impel_site *site, failure *why);

static inline bool is_reduction(const impel_listed *entry) { return entry->role >= impel_listed_as_sum; }

#endif
