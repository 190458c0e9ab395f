// Makes a failed assert in a function an error of the call, as it is on a GPU. The C library's assert calls
// __assert_fail, and in this file that name stands for Impel's function, which outside a call hands over to the real
// one.
#ifndef IMPEL_DETAIL_ASSERTION_H
#define IMPEL_DETAIL_ASSERTION_H

#include <impel/detail/preprocess.h>

IMPEL_API __attribute__((noreturn)) void impel_assertion_failed(const char *condition, const char *file, unsigned line,
                                                                const char *function);

#if defined(__PRAGMA_REDEFINE_EXTNAME) && !defined(__cplusplus)
#pragma redefine_extname __assert_fail impel_assertion_failed
#endif

#endif
