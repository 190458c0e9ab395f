// Named options, which follow a call's positional arguments: impel_sort(keys, .values = v, .descending = true).
#ifndef IMPEL_OPTIONS_H
#define IMPEL_OPTIONS_H

#include <impel/function.h>
#include <impel/queue.h>
#include <impel/range.h>

/// How much a call checks. `IMPEL_CHECK=full` or `IMPEL_CHECK=unguarded` in the environment changes the default.
typedef enum impel_check_level {
  IMPEL_CHECK_DEFAULT,   ///< Arguments, spans, indices, and raw pointers on a GPU.
  IMPEL_CHECK_FULL,      ///< Also preconditions on the data and on functions.
  IMPEL_CHECK_UNGUARDED, ///< As the default, but a GPU trusts raw pointers. A bad one can end all its work.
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
  impel_check_level check; ///< How much this call checks.
  bool descending;         ///< The order runs from large to small. Equal elements keep their order, and NaNs stay last.
  impel_value init;        ///< What a reduction or scan starts from, as the leftmost operand: a number or a value.
  impel_function op;       ///< The operator; `impel_plus` if left out.
  impel_function less;     ///< The order; if left out, numbers by value and structs field by field.
  impel_function equal;    ///< The equality; if left out, `==`, and on structs field by field.
  impel_range values;      ///< Elements that move along with the keys.
  impel_range keys;        ///< Elements that are tested or compared in place of the data.
  impel_range segments;    ///< Offsets that cut the data into segments: one more than there are segments.
  impel_function hash;     ///< Maps a key to an integer, which is the same for keys that `.equal` calls equal.
  int32_t axis;            ///< Work along this axis of the input's shape. A negative one counts from the end.
  bool has_axis;           ///< The macros set this. Other languages set it for axis 0.
  bool smallest;           ///< `impel_top_k` gives the smallest elements.
  size_t k;                ///< `impel_top_k` gives at most this many, from 1 up.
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

#define IMPEL_OPTION(unused, k, option) .named option, /* Too many arguments. Name each option, as in .op = f */

#include <impel/detail/named_options.h>

// Shapes of argument lists that several families share.
#define IMPEL_BY_VALUE(call, answer, in, value, ...) \
  (call)(IMPEL_COUNTER(answer), IMPEL_RANGE(in), IMPEL_VALUE(value), IMPEL_OPTIONS(__VA_ARGS__))
#define IMPEL_BY_PREDICATE(call, answer, in, predicate, ...) \
  (call)(IMPEL_COUNTER(answer), IMPEL_RANGE(in), IMPEL_FUNCTION(predicate), IMPEL_OPTIONS(__VA_ARGS__))
#define IMPEL_POSITION_IN(call, position, in, ...) \
  (call)(IMPEL_COUNTER(position), IMPEL_RANGE(in), IMPEL_OPTIONS(__VA_ARGS__))
#define IMPEL_TRUTH_OF_TWO(call, truth, first, second, ...) \
  (call)(IMPEL_TRUTH(truth), IMPEL_RANGE(first), IMPEL_RANGE(second), IMPEL_OPTIONS(__VA_ARGS__))

// In a call with any number of inputs, a macro cannot tell those after the first from the options. So each such
// argument fills a slot, and an option leaves the input in its slot empty. One struct for all would be cleared first,
// which takes longer than a short call.
typedef union impel_slot {
  impel_range input;
  __extension__ struct {
    uint64_t impel_no_input;
    IMPEL_COMMON_OPTIONS
  };
} impel_slot;

// The first input, the slots and their number. The last argument only keeps the list from being empty.
#define IMPEL_INPUTS(first, ...)                                                                          \
  IMPEL_RANGE(first),                                                                                     \
      IMPEL_SECOND(IMPEL_JOIN(IMPEL_NO_SLOTS_IF_, IMPEL_COUNT(__VA_ARGS__)), IMPEL_SLOTS, )(__VA_ARGS__), \
      IMPEL_COUNT(__VA_ARGS__) - 1
#define IMPEL_NO_SLOTS_IF_1 ~, IMPEL_NO_SLOTS
#define IMPEL_NO_SLOTS(unused) (const impel_slot *)0
#define IMPEL_SLOTS(...) ((const impel_slot[]){IMPEL_EACH(IMPEL_SLOT, ~, __VA_ARGS__)})
#define IMPEL_SLOT(unused, k, argument) IMPEL_SECOND(IMPEL_NO_SLOT_IF_##k, IMPEL_FILLED_SLOT, )(argument)
#define IMPEL_NO_SLOT_IF_1 ~, IMPEL_NO_SLOT
#define IMPEL_NO_SLOT(unused)
#define IMPEL_FILLED_SLOT(...) {__VA_ARGS__},

#ifndef __cplusplus
typedef struct impel_gathered {
  IMPEL_COMMON_OPTIONS
  size_t input_count;
  impel_range inputs[IMPEL_MAX_INPUTS];
} impel_gathered;

// A range of one node and no captures uses only its first words.
enum { IMPEL_ONE_NODE_BYTES = 56 };
IMPEL_INLINE void impel_keep_input(impel_range *to, const impel_range *from) {
  if (from->node_count == 1 && from->storage[1] == 0)
    __builtin_memcpy(to, from, IMPEL_ONE_NODE_BYTES);
  else
    *to = *from;
}

IMPEL_INLINE const impel_options *impel_gather_arguments(impel_gathered *all, const impel_range *first,
                                                         const impel_slot *slots, size_t count,
                                                         const impel_site *site) {
  __builtin_memset(all, 0, offsetof(impel_options, descending));
  all->size = offsetof(impel_options, descending);
  all->site = *site;
  for (; count > 0 && slots[count - 1].impel_no_input == 0; count--) {
    const impel_slot *slot = &slots[count - 1];
    if (slot->on.kind || slot->on.device) all->on = slot->on;
    if (slot->queue) all->queue = slot->queue;
    if (slot->threads) all->threads = slot->threads;
    if (slot->check) all->check = slot->check;
  }
  all->input_count = 1 + count;
  impel_keep_input(all->inputs, first);
  for (size_t k = 0; k < count && k + 1 < IMPEL_MAX_INPUTS; k++) impel_keep_input(&all->inputs[k + 1], &slots[k].input);
  return (const impel_options *)(const void *)all;
}
#endif

#endif
