// Spans: how a function looks things up in another array, with a bounds check.
#ifndef IMPEL_SPAN_H
#define IMPEL_SPAN_H

#include <impel/detail/span_access.h>
#include <impel/range.h>

/// A stored range in a form that a function can capture, also inside a struct. Only `int64_t length` is public.
typedef struct impel_span impel_span;

/// The same, for a function that writes.
typedef struct impel_writable_span impel_writable_span;

/// Makes a span of a stored, contiguous range. If that fails, the call that gets the span returns the error.
IMPEL_API impel_span impel_span_of(impel_range range);
IMPEL_API impel_writable_span impel_writable_span_of(impel_range range);

/// Element `index` of a span of `T`, as an lvalue. With a bad index or the wrong `T` no memory is touched, the
/// function's loops end, and the call returns an error. Host code outside a call gets zeroes and `impel_last_error()`.
#define impel_at(T, span, index)                                                                         \
  (*(__typeof__(IMPEL_SPAN_POINTER(T, span)))impel_span_element(impel_read_only(span), (int64_t)(index), \
                                                                IMPEL_ELEMENT_CODE(T), IMPEL_HERE))

/// The elements from `begin` up to, but not including, `end`, as a span of the same kind. Bad bounds are reported as a
/// bad index is; host code outside a call gets an empty span.
#define impel_subspan(span, begin, end)           \
  _Generic((span), impel_span                     \
           : impel_span_part, impel_writable_span \
           : impel_writable_part)(span, (int64_t)(begin), (int64_t)(end), IMPEL_HERE)

/// Either kind of span as an `impel_span`.
#define impel_read_only(span) \
  _Generic((span), impel_span : impel_same_span, impel_writable_span : impel_span_for_reading)(span)

#endif
