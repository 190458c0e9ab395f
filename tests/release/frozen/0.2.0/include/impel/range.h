// Ranges: one value type for arrays, for borrowed memory and for lazy views of them.
#ifndef IMPEL_RANGE_H
#define IMPEL_RANGE_H

#include <impel/place.h>
#include <impel/type.h>

/// A range knows its element type, length, place and owner, and holds its whole expression: up to 24 nodes, less
/// one for each 32 of up to 256 bytes of captures. So copy it, store it and return it freely. A range that could not be
/// made carries its error, and the call that gets it returns that error. The members are private.
typedef struct impel_range {
  uint32_t node_count;
  impel_status status;
  uint64_t storage[98];
} impel_range;

#include <impel/detail/arguments.h>

/// Allocates `length` uninitialised elements of type `T`.
#define impel_alloc(place, T, length) impel_alloc_typed(place, impel_type_of(T), length, IMPEL_SITE(#T))
IMPEL_API impel_range impel_alloc_typed(impel_place place, const impel_type *type, size_t length,
                                        const impel_site *site);

/// Allocates `length` uninitialised elements with the type and place of `model`.
#define impel_alloc_like(model, length) (impel_alloc_like)(IMPEL_RANGE(model), length, IMPEL_SITE(#model))
IMPEL_API impel_range(impel_alloc_like)(const impel_range *model, size_t length, const impel_site *site);

/// Allocates a copy of any range, lazy ones too, on `place`.
#define impel_clone(place, source) (impel_clone)(place, IMPEL_RANGE(source), IMPEL_SITE(#place ", " #source))
IMPEL_API impel_range(impel_clone)(impel_place place, const impel_range *source, const impel_site *site);

/// Frees up to twelve arrays: `impel_free(a, b)`. An empty or failed range is left alone. A view, borrowed memory and a
/// second free are refused, and then none is freed.
#define impel_free(...) (impel_free)(IMPEL_RANGES(__VA_ARGS__), IMPEL_SITE(#__VA_ARGS__))
IMPEL_API impel_status(impel_free)(const impel_range *arrays, size_t array_count, const impel_site *site);

/// Frees a variable's array or table at the end of its block: `IMPEL_SCOPED impel_range kept = {0};`. A variable that
/// is empty, a view, or freed already is left alone. Always give it an initialiser.
#define IMPEL_SCOPED __attribute__((cleanup(impel_end_scope)))
IMPEL_API void impel_end_scope(const void *variable);

/// An output that sizes itself. The call allocates it on its own place, and sets `*variable`, which must be empty or
/// freed. A failed call leaves it empty. In C, pass just `&variable` for the output.
IMPEL_API impel_range impel_new_output(impel_range *variable);

/// Changes an array's length and keeps its elements; new ones are uninitialised. Older views of it become stale.
#define impel_resize(array, length) (impel_resize)(array, length, IMPEL_SITE(#array ", " #length))
IMPEL_API IMPEL_MUST_USE impel_status(impel_resize)(impel_range *array, size_t length, const impel_site *site);

/// Adds the elements of `more`, from any place, to the end of an array, in amortised time proportional to their number.
#define impel_append(array, more) (impel_append)(array, IMPEL_RANGE(more), IMPEL_SITE(#array ", " #more))
IMPEL_API IMPEL_MUST_USE impel_status(impel_append)(impel_range *array, const impel_range *more,
                                                    const impel_site *site);

/// Borrows `length` elements of anyone's memory; a pointer to const is read-only. Where Impel or a started CUDA driver
/// knows the allocation, its place and size are checked. The rest is trusted, the memory's lifetime included.
#define impel_wrap(T, pointer, length)                                                        \
  (IMPEL_REQUIRE(IMPEL_POINTS_TO(T, pointer),                                                 \
                 "impel_wrap: the pointer is not to " #T ". Name its own type, or cast it."), \
   impel_wrap_typed(impel_type_of(T), (void *)(uintptr_t)(pointer), length, IMPEL_POINTS_TO_CONST(T, pointer)))
IMPEL_API impel_range impel_wrap_typed(const impel_type *type, void *pointer, size_t length, bool read_only);

/// The elements from `begin` up to, but not including, `end`.
IMPEL_API impel_range impel_slice(impel_range range, size_t begin, size_t end);

/// The number of elements; 0 for a failed range. For an `impel_take` it waits for the count.
IMPEL_API size_t impel_length(impel_range range);

/// The element type; null for a failed range.
IMPEL_API const impel_type *impel_element_type(impel_range range);

/// Where the first array under a range lives.
IMPEL_API impel_place impel_place_of(impel_range range);

/// The error that a range carries, or that its array is gone, without running anything on it.
#define impel_validate(range) (impel_validate)(IMPEL_RANGE(range), IMPEL_SITE(#range))
IMPEL_API IMPEL_MUST_USE impel_status(impel_validate)(const impel_range *range, const impel_site *site);

/// Reads one element from any place into `*result`.
#define impel_get(result, range, index) \
  (impel_get)(IMPEL_RESULT(result), IMPEL_RANGE(range), index, IMPEL_SITE(#result ", " #range ", " #index))
IMPEL_API IMPEL_MUST_USE impel_status(impel_get)(const impel_range *result, const impel_range *range, size_t index,
                                                 const impel_site *site);

/// Writes one element on any place. `value` is a number or an `impel_value`.
#define impel_set(range, index, value) \
  (impel_set)(IMPEL_RANGE(range), index, IMPEL_VALUE(value), IMPEL_SITE(#range ", " #index ", " #value))
IMPEL_API IMPEL_MUST_USE impel_status(impel_set)(const impel_range *range, size_t index, const impel_value *value,
                                                 const impel_site *site);

/// Sets `*pointer`, a `T *` or `const T *`, to the elements of a stored range. Device memory and a wrong `T` are
/// refused.
#define impel_host_pointer(pointer, range)                                                             \
  (impel_host_pointer)((void *)(pointer), IMPEL_POINTEE_TYPE(*(pointer)),                              \
                       IMPEL_POINTS_TO_CONST(__typeof__(**(pointer)), *(pointer)), IMPEL_RANGE(range), \
                       IMPEL_SITE(#pointer ", " #range))
IMPEL_API IMPEL_MUST_USE impel_status(impel_host_pointer)(void *pointer, const impel_type *type, bool read_only,
                                                          const impel_range *range, const impel_site *site);

/// The address of a stored, contiguous range on its own place, to capture or to hand to other libraries; else null.
IMPEL_API void *impel_address(impel_range range);

#endif
