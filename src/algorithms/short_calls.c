// An engine that fails has changed nothing, so the whole way may try again and word the failure.
#include "algorithms/short_calls.h"

#include "call/functions.h"
#include "call/plain.h"
#include "translator/units.h"

// Past this length the whole way costs too little to matter.
enum { LONGEST_SHORT_CALL = 1024 };

// Behind so many tests, GCC would take the work for rare, and compile it for size.
#define SHORT_CUT __attribute__((hot))

typedef struct short_call {
  work work;
  failure why;
} short_call;

// It is cleared in halves. For the whole, GCC picks a string instruction that takes ten nanoseconds to start.
static work *begin(short_call *own) {
  enum { HALF = sizeof(work) / 16 * 8 };
  memset(&own->work, 0, HALF);
  memset((char *)&own->work + HALF, 0, sizeof(work) - HALF);
  own->work.why = &own->why;
  own->why.status = IMPEL_OK;
  return &own->work;
}

static inline bool asks_for_nothing(const impel_options *options) {
  const bool has_no_options = !options || (options->size == offsetof(impel_options, descending) &&
                                           options_are_ordinary(options) && options->threads == 0);
  return has_no_options && process_is_ordinary();
}

IMPEL_INLINE bool open_short_array(view *to, const impel_range *range, access mode) {
  if (!is_plain_array(range, mode)) return false;
  describe_plain_array(to, range, INT64_MAX, 0);
  return to->length >= 1 && to->length <= LONGEST_SHORT_CALL;
}

// Cuts an output to the length of an input, which it must either be or not touch.
static inline bool fit_output(view *out, const view *in) {
  if (out->length < in->length) return false;
  out->length = in->length;
  const uintptr_t to = (uintptr_t)out->data, from = (uintptr_t)in->data;
  return (to == from && out->step == in->step) || to + (size_t)(out->length * out->step) <= from ||
         from + (size_t)(in->length * in->step) <= to;
}

// A user's function with a result and no addresses, applied to arrays of one length that have its parameters' types.
IMPEL_INLINE bool open_short_map(view *to, function *bound, const impel_function *given, view *inputs, int count,
                                 failure *why) {
  const user_function *user = given && given->declaration ? user_function_of(given->declaration, why) : NULL;
  if (!user || !user->result || user->arity != count) return false;
  view_begin(to, VIEW_MAP, user->result, inputs[0].length, 0);
  to->function = user->unbound;
  if (user->captures) {
    if (!given->is_bound || user->captures->has_addresses || user->captures->alignment > _Alignof(impel_function))
      return false;
    *bound = *user->unbound;
    bound->captures = (void *)(uintptr_t)given->captures;
    to->function = bound;
  }
  for (int k = 0; k < count; k++) {
    if (inputs[k].type != user->parameters[k] || inputs[k].length != inputs[0].length) return false;
    to->children[k] = &inputs[k];
  }
  to->child_count = count;
  return true;
}

__attribute__((cold, noinline)) static impel_status report_fault(const char *name, const fault *raised,
                                                                 const impel_options *options) {
  call c;
  call_begin(&c, name, options, 0);
  c.work.fault = *raised;
  call_has_no_fault(&c, true);
  return call_end(&c);
}

static impel_status end(const char *name, const work *done, const impel_options *options) {
  return done->fault.kind == FAULT_NONE ? IMPEL_OK : report_fault(name, &done->fault, options);
}

SHORT_CUT bool try_short_transform(impel_status *status, const impel_range *out, const impel_function *mapped,
                                   const impel_range *inputs, size_t input_count, const impel_options *options) {
  view target, sources[IMPEL_MAX_INPUTS], results;
  function applied;
  short_call own;
  if (input_count < 1 || input_count > IMPEL_MAX_INPUTS || !asks_for_nothing(options) ||
      !open_short_array(&target, out, WRITES))
    return false;
  for (size_t k = 0; k < input_count; k++)
    if (!open_short_array(&sources[k], &inputs[k], READS) || !fit_output(&target, &sources[k])) return false;
  work *task = begin(&own);
  if (!open_short_map(&results, &applied, mapped, sources, (int)input_count, task->why) ||
      results.type != target.type || !cpu_backend.copy(task, &(copy_job){.out = &target, .in = &results}))
    return false;
  *status = end("impel_transform", task, options);
  return true;
}

SHORT_CUT bool try_short_copy_if(impel_status *status, const impel_range *out, size_t *count, const impel_range *in,
                                 const impel_function *predicate, const impel_options *options) {
  view room, source, flags;
  function test;
  short_call own;
  int64_t kept = 0;
  work *task = begin(&own);
  if (!asks_for_nothing(options) || !open_short_array(&source, in, READS) || !open_short_array(&room, out, WRITES) ||
      room.type != source.type || !fit_output(&room, &source) || !is_on_this_stack(count) ||
      !open_short_map(&flags, &test, predicate, &source, 1, task->why) || flags.type->kind != IMPEL_KIND_BOOL ||
      !cpu_backend.select(task, &(select_job){.out = &room, .count = &kept, .in = &source, .keep = &flags}))
    return false;
  *status = end("impel_copy_if", task, options);
  if (*status == IMPEL_OK) *count = (size_t)kept;
  return true;
}

SHORT_CUT bool try_short_reduce(const impel_range *result, const impel_range *in, const impel_options *options) {
  view target, source;
  function plus;
  short_call own;
  return asks_for_nothing(options) && open_short_array(&source, in, READS) &&
         open_short_array(&target, result, WRITES) && target.type == source.type && type_is_number(source.type) &&
         cpu_backend.reduce(begin(&own), &(reduce_job){target.data, &source,
                                                       .op = describe_builtin(&plus, FUNCTION_PLUS, source.type)});
}

SHORT_CUT bool try_short_scan(bool exclusive, const impel_range *out, const impel_range *in,
                              const impel_options *options) {
  static const long double zero; // as any type of number
  view target, source;
  function plus;
  short_call own;
  return asks_for_nothing(options) && open_short_array(&source, in, READS) && open_short_array(&target, out, WRITES) &&
         target.type == source.type && type_is_number(source.type) && fit_output(&target, &source) &&
         cpu_backend.scan(begin(&own),
                          &(scan_job){&target, &source, describe_builtin(&plus, FUNCTION_PLUS, source.type),
                                      exclusive ? &zero : NULL, .exclusive = exclusive});
}

SHORT_CUT bool try_short_sort(const impel_range *keys, const impel_options *options) {
  view sorted;
  function less;
  short_call own;
  return asks_for_nothing(options) && open_short_array(&sorted, keys, UPDATES) && type_is_number(sorted.type) &&
         cpu_backend.sort(begin(&own),
                          &(sort_job){.keys = &sorted, .less = describe_builtin(&less, FUNCTION_LESS, sorted.type)});
}
