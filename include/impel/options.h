// Named options, which follow a call's positional arguments: impel_sort(keys, .values = v, .descending = true).
#ifndef IMPEL_OPTIONS_H
#define IMPEL_OPTIONS_H

#include <impel/function.h>
#include <impel/queue.h>
#include <impel/range.h>

/// How much a call checks. `IMPEL_CHECK=full` in the environment asks for full checking of every call.
typedef enum impel_check_level {
  IMPEL_CHECK_DEFAULT, ///< Whatever can be checked at almost no cost.
  IMPEL_CHECK_FULL,    ///< Also preconditions on the data and on functions, and raw pointers on a GPU.
} impel_check_level;

/// What the call macros pass to the exported functions. Other languages fill it themselves, or pass null.
/// New options are appended, and the library reads only the first `size` bytes. A call refuses options it has no use
/// for.
typedef struct impel_options {
  size_t size;
  impel_site site;
  impel_place on;          ///< Run there: what the call reads is moved in, and what it writes is moved back.
  impel_queue *queue;      ///< Run later, after the earlier work of this queue and on its place.
  int32_t threads;         ///< At most this many CPU threads; 1 is sequential, and 0 leaves it to OpenMP.
  impel_check_level check; ///< `IMPEL_CHECK_FULL` checks this call fully.
  bool descending;         ///< The order runs from large to small. Equal elements keep their order, and NaNs stay last.
  impel_value init;        ///< What a reduction or scan starts from, as the leftmost operand.
  impel_function op;       ///< The operator; `impel_plus` if left out.
  impel_function less;     ///< The order; if left out, numbers by value and structs field by field.
  impel_function equal;    ///< The equality; if left out, `==`, and on structs field by field.
  impel_range values;      ///< Elements that move along with the keys.
  impel_range keys;        ///< Elements that are tested or compared in place of the data.
  impel_range segments;    ///< Offsets that cut the data into segments: one more than there are segments.
} impel_options;

// Each call macro ends its arguments with this, so that the list of options is never empty.
#define IMPEL_CALLED(text) .site = IMPEL_SITE_NOW(text)
#define IMPEL_SITE_NOW(text) (*IMPEL_SITE(text))

// The options that all calls take. A call without options passes only these, which spares it the clearing of the rest.
#define IMPEL_COMMON_OPTIONS \
  size_t size;               \
  impel_site site;           \
  impel_place on;            \
  impel_queue *queue;        \
  int32_t threads;           \
  impel_check_level check;

#define IMPEL_OPTIONS(...) \
  IMPEL_SECOND(IMPEL_JOIN(IMPEL_ONLY_THE_SITE_, IMPEL_COUNT(__VA_ARGS__)), IMPEL_ALL_OPTIONS, )(__VA_ARGS__)
#define IMPEL_ONLY_THE_SITE_1 ~, IMPEL_NO_OPTIONS
#define IMPEL_NO_OPTIONS(called)                                                \
  ((const impel_options *)(const void *)&(const struct {IMPEL_COMMON_OPTIONS}){ \
      .size = offsetof(impel_options, descending), called})
#define IMPEL_ALL_OPTIONS(...)                                                        \
  (&(const struct { impel_options named; }){.named.size = sizeof(impel_options),      \
                                            IMPEL_EACH(IMPEL_OPTION, ~, __VA_ARGS__)} \
        .named)
#define IMPEL_OPTION(unused, k, option) .named option, /* Too many arguments. Name each option, as in .op = f */

// Shapes of argument lists that several families share.
#define IMPEL_BY_VALUE(call, answer, in, value, ...) \
  (call)(IMPEL_COUNTER(answer), IMPEL_RANGE(in), IMPEL_VALUE(value), IMPEL_OPTIONS(__VA_ARGS__))
#define IMPEL_BY_PREDICATE(call, answer, in, predicate, ...) \
  (call)(IMPEL_COUNTER(answer), IMPEL_RANGE(in), IMPEL_FUNCTION(predicate), IMPEL_OPTIONS(__VA_ARGS__))
#define IMPEL_POSITION_IN(call, position, in, ...) \
  (call)(IMPEL_COUNTER(position), IMPEL_RANGE(in), IMPEL_OPTIONS(__VA_ARGS__))
#define IMPEL_TRUTH_OF_TWO(call, truth, first, second, ...) \
  (call)(IMPEL_TRUTH(truth), IMPEL_RANGE(first), IMPEL_RANGE(second), IMPEL_OPTIONS(__VA_ARGS__))

// Calls with any number of inputs put them behind the options that all calls take. An option leaves its slot empty.
// The inputs follow an anchor that no user sets, since to set a member twice draws a warning.
#define IMPEL_OPTIONS_AND_INPUTS(...)            \
  (&(const struct {                              \
    IMPEL_COMMON_OPTIONS uint64_t impel_anchor;  \
    IMPEL_EACH(IMPEL_INPUT_SLOT, ~, __VA_ARGS__) \
  }){.size = offsetof(impel_options, descending), .impel_anchor = 0, __VA_ARGS__})
#define IMPEL_INPUT_SLOT(unused, k, argument) IMPEL_SECOND(IMPEL_NO_SLOT_##k, impel_range impel_input_##k;, )
#define IMPEL_NO_SLOT_1 ~,

IMPEL_INLINE const impel_range *impel_inputs_behind(const void *options) {
  return (const impel_range *)(const void *)((const char *)options + offsetof(impel_options, descending) +
                                             sizeof(uint64_t));
}

#endif
