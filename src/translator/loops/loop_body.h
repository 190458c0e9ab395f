// Finds the mistakes in a loop's body that the C compiler accepts, and that would give a wrong result on the CPU.
#ifndef IMPEL_TRANSLATOR_LOOPS_LOOP_BODY_H
#define IMPEL_TRANSLATOR_LOOPS_LOOP_BODY_H

#include "core/failure.h"

#include <impel/detail/for_protocol.h>

// Refuses a body that assigns to a variable from outside, or that breaks out of the loop. It takes any C.
// It may add IMPEL_FACT_STORES_PAIRS to the facts.
bool check_loop_body(const impel_for_source *source, uint32_t *facts, failure *why);

#endif
