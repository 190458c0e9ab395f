// A header without shared code, whose macro hides a shared name.
#ifndef IMPEL_TESTS_TRANSLATOR_HIDDEN_NAMES_LATER_H
#define IMPEL_TESTS_TRANSLATOR_HIDDEN_NAMES_LATER_H

#define DEPTH 9

#endif
