// A header without shared code, which may stand between a shared name and its use.
#ifndef IMPEL_TESTS_TRANSLATOR_HIDDEN_NAMES_LATER_H
#define IMPEL_TESTS_TRANSLATOR_HIDDEN_NAMES_LATER_H

#define UNRELATED 9

#endif
