// The name of the function that any loop in place becomes, by which the parser knows one.
#ifndef IMPEL_TRANSLATOR_LOOPS_LOOP_NAME_H
#define IMPEL_TRANSLATOR_LOOPS_LOOP_NAME_H

#define LOOP_BODY_NAME "impel_for"

#endif
