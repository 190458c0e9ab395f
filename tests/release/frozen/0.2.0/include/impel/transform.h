// Element-wise calls. Inputs have one length, and an output at least that length; the rest of it is left alone.
// An output may be one of the inputs, element for element.
#ifndef IMPEL_TRANSFORM_H
#define IMPEL_TRANSFORM_H

#include <impel/options.h>

/// out[i] = in[i], between any two places.
/// Requires: `out` is at least as long as `in`. It is `in` itself, or lies apart from it. Both hold numbers, or they
/// have one type.
#define impel_copy(...) IMPEL_COPY(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_COPY(out, in, ...) (impel_copy)(IMPEL_RANGE(out), IMPEL_RANGE(in), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_copy)(const impel_range *out, const impel_range *in,
                                                  const impel_options *options);

/// out[i] = value, which is a number or an `impel_value`.
/// Requires: `value` has the type of `out`, or both are numbers.
#define impel_fill(...) IMPEL_FILL(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_FILL(out, value, ...) (impel_fill)(IMPEL_RANGE(out), IMPEL_VALUE(value), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_fill)(const impel_range *out, const impel_value *value,
                                                  const impel_options *options);

/// out[i] = function(a[i], b[i], ...), for up to eight inputs: `impel_transform(out, function, a, b)`.
/// Requires: The inputs have one length, and `out` has at least that length. It is one of the inputs, or lies apart
/// from them all.
#define impel_transform(...) IMPEL_TRANSFORM(IMPEL_SITE(#__VA_ARGS__), __VA_ARGS__, 0)
#define IMPEL_TRANSFORM(site, out, function, ...) \
  impel_transform_slots(IMPEL_RANGE(out), IMPEL_FUNCTION(function), IMPEL_INPUTS(__VA_ARGS__), site)
IMPEL_API IMPEL_MUST_USE impel_status(impel_transform)(const impel_range *out, const impel_function *function,
                                                       const impel_range *inputs, size_t input_count,
                                                       const impel_options *options);

/// Runs an `IMPEL_EFFECT` once for each position, in any order: `impel_for_each(function, a, b)`.
/// Requires: The inputs have one length. Where two positions write to one place, they use atomics.
#define impel_for_each(...) IMPEL_FOR_EACH(IMPEL_SITE(#__VA_ARGS__), __VA_ARGS__, 0)
#define IMPEL_FOR_EACH(site, function, ...) \
  impel_for_each_slots(IMPEL_FUNCTION(function), IMPEL_INPUTS(__VA_ARGS__), site)
IMPEL_API IMPEL_MUST_USE impel_status(impel_for_each)(const impel_function *effect, const impel_range *inputs,
                                                      size_t input_count, const impel_options *options);

/// out[i] = in[i] where mask[i] is true. Elsewhere neither is evaluated, so a bad index there does no harm.
/// Requires: `mask` is as long as `in`, and `out` is at least that long. It is one of the two, or lies apart from both.
#define impel_copy_where(...) IMPEL_COPY_WHERE(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_COPY_WHERE(out, in, mask, ...) \
  (impel_copy_where)(IMPEL_RANGE(out), IMPEL_RANGE(in), IMPEL_RANGE(mask), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_copy_where)(const impel_range *out, const impel_range *in,
                                                        const impel_range *mask, const impel_options *options);

/// Replaces each element that equals `old_value`. Options: `.equal`.
/// Requires: The type has a built-in equality, or there is an `.equal`.
#define impel_replace(...) IMPEL_REPLACE(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_REPLACE(range, old_value, new_value, ...) \
  (impel_replace)(IMPEL_RANGE(range), IMPEL_VALUE(old_value), IMPEL_VALUE(new_value), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_replace)(const impel_range *range, const impel_value *old_value,
                                                     const impel_value *new_value, const impel_options *options);

/// Replaces each element for which `predicate` is true. With `.keys`, it tests those instead.
/// Requires: `predicate` takes one element and returns `bool`. `.keys` is as long as `range`.
#define impel_replace_if(...) IMPEL_REPLACE_IF(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_REPLACE_IF(range, predicate, new_value, ...) \
  (impel_replace_if)(IMPEL_RANGE(range), IMPEL_FUNCTION(predicate), IMPEL_VALUE(new_value), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_replace_if)(const impel_range *range, const impel_function *predicate,
                                                        const impel_value *new_value, const impel_options *options);

/// out[0] = in[0], and out[i] = in[i] - in[i - 1]. With `.op`, it is op(in[i], in[i - 1]).
/// Requires: `out` is at least as long as `in`. It is `in` itself, or lies apart from it.
#define impel_adjacent_difference(...) IMPEL_ADJACENT_DIFFERENCE(__VA_ARGS__, IMPEL_CALLED(#__VA_ARGS__))
#define IMPEL_ADJACENT_DIFFERENCE(out, in, ...) \
  (impel_adjacent_difference)(IMPEL_RANGE(out), IMPEL_RANGE(in), IMPEL_OPTIONS(__VA_ARGS__))
IMPEL_API IMPEL_MUST_USE impel_status(impel_adjacent_difference)(const impel_range *out, const impel_range *in,
                                                                 const impel_options *options);

#ifndef __cplusplus
IMPEL_INLINE IMPEL_MUST_USE impel_status impel_transform_slots(const impel_range *out, const impel_function *mapped,
                                                               const impel_range *first, const impel_slot *slots,
                                                               size_t count, const impel_site *site) {
  impel_gathered all;
  const impel_options *options = impel_gather_arguments(&all, first, slots, count, site);
  return (impel_transform)(out, mapped, all.inputs, all.input_count, options);
}

IMPEL_INLINE IMPEL_MUST_USE impel_status impel_for_each_slots(const impel_function *mapped, const impel_range *first,
                                                              const impel_slot *slots, size_t count,
                                                              const impel_site *site) {
  impel_gathered all;
  const impel_options *options = impel_gather_arguments(&all, first, slots, count, site);
  return (impel_for_each)(mapped, all.inputs, all.input_count, options);
}
#endif

#endif
