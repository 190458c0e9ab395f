// What a library on top of Impel, or a binding for another language, needs beside the calls themselves.
#ifndef IMPEL_BINDINGS_H
#define IMPEL_BINDINGS_H

#include <impel/options.h>
#include <impel/type.h>

/// The arithmetic type of a kind, with no need of a C compiler. The kinds are `IMPEL_KIND_` with `BOOL`, `INT8`,
/// `UINT8` and so on up to `UINT128`, `FLOAT16`, `BFLOAT16`, `FLOAT`, `DOUBLE`, `LONG_DOUBLE`, `FLOAT_COMPLEX` and
/// `DOUBLE_COMPLEX`. Null for `IMPEL_KIND_OTHER`.
IMPEL_API const impel_type *impel_type_of_kind(impel_kind kind);

/// Which arithmetic type this is; `IMPEL_KIND_OTHER` for a struct, and for null.
IMPEL_API impel_kind impel_type_kind(const impel_type *type);

/// A built-in operator, for languages that cannot read `impel_plus`: `impel_builtin_function(IMPEL_BUILTIN_PLUS)`.
IMPEL_API impel_function impel_builtin_function(impel_builtin builtin);

/// A function's name, such as "hypot2" or "impel_plus". Null for one that was never set, such as an option left out.
IMPEL_API const char *impel_function_name(impel_function given);

/// The type that one of your functions returns. Null for an effect, and for a built-in operator, which has any type.
IMPEL_API const impel_type *impel_result_type(impel_function given);

/// The type that a reduction or a scan with these options computes in. Null if the call would refuse its `.init`.
IMPEL_API const impel_type *impel_accumulator_type(const impel_type *in, const impel_type *out,
                                                   const impel_options *options);

/// The type for partial results in that type, which a later reduction by `op` combines. It is `accumulator` itself,
/// except that `impel_exact_plus` needs room for sums that are not rounded. Null if out of memory.
IMPEL_API const impel_type *impel_partial_type(impel_function op, const impel_type *accumulator);

/// Fails as Impel's own calls do: makes "file:line: name: message" this thread's last error, and returns `status`.
/// `site` may be null. With `IMPEL_OK` it changes nothing.
IMPEL_API impel_status impel_report_error(impel_status status, const char *name, const impel_site *site,
                                          const char *message);

#endif
