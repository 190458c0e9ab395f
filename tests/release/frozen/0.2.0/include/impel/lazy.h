// Lazy ranges compute their elements inside the algorithm that reads them. They own nothing and need no freeing.
#ifndef IMPEL_LAZY_H
#define IMPEL_LAZY_H

#include <impel/function.h>
#include <impel/range.h>

/// 0, 1, ..., length - 1, as `int64_t`.
IMPEL_API impel_range impel_iota(size_t length);

/// first, first + step, first + 2 * step, ... They are `int64_t`, or `double` if `first` or `step` is a floating-point
/// number.
#ifndef __cplusplus
#define impel_sequence(first, step, length)                                                        \
  __builtin_choose_expr(__builtin_classify_type((first) + (step)) == __builtin_classify_type(0.0), \
                        impel_sequence_of_doubles, (impel_sequence))(first, step, length)
#endif
IMPEL_API impel_range(impel_sequence)(int64_t first, int64_t step, size_t length);
IMPEL_API impel_range impel_sequence_of_doubles(double first, double step, size_t length);

/// `length` times the same number or `impel_value`.
#define impel_constant(value, length) (impel_constant)(IMPEL_VALUE(value), length)
IMPEL_API impel_range(impel_constant)(const impel_value *value, size_t length);

/// `function` of the elements at each position of up to eight ranges of one length.
/// It may be evaluated more than once for a position, and in any order.
#define impel_map(function, ...) (impel_map)(IMPEL_FUNCTION(function), IMPEL_RANGES(__VA_ARGS__))
IMPEL_API impel_range(impel_map)(const impel_function *function, const impel_range *inputs, size_t input_count);

/// Columns of one length, shown as the fields of struct `T`, in order. Writable if the columns are.
#define impel_zip(T, ...) impel_zip_typed(impel_type_of(T), IMPEL_RANGES(__VA_ARGS__))
IMPEL_API impel_range impel_zip_typed(const impel_type *type, const impel_range *columns, size_t column_count);

/// One field of each struct: `impel_field(points, x)`. Writable if the range is.
#define impel_field(range, name) impel_field_named(range, #name)
IMPEL_API impel_range impel_field_named(impel_range range, const char *name);

/// The elements converted to the arithmetic type `T`, as by a cast. Writable if the range is.
#define impel_cast(T, range) impel_cast_typed(impel_type_of(T), range)
IMPEL_API impel_range impel_cast_typed(const impel_type *type, impel_range range);

/// source[indices[0]], source[indices[1]], ... Reading it gathers and writing it scatters. Every index is checked.
IMPEL_API impel_range impel_permute(impel_range source, impel_range indices);

/// The elements from last to first. Writable if the range is.
IMPEL_API impel_range impel_reversed(impel_range range);

/// Every `step`-th element, from the first on. Writable if the range is.
IMPEL_API impel_range impel_stride(impel_range range, size_t step);

/// An output of type `T` that drops what is written to it.
#define impel_discard(T, length) impel_discard_typed(impel_type_of(T), length)
IMPEL_API impel_range impel_discard_typed(const impel_type *type, size_t length);

/// An output that passes each element through `function` on its way into `target`.
IMPEL_API impel_range impel_mapped_output(impel_function function, impel_range target);

#endif
