// An engine that fails has changed nothing, so the whole way may try again and word the failure.
#include "algorithms/short_calls.h"

#include "call/plain.h"

typedef struct short_call {
  work work;
  failure why;
} short_call;

static work *begin(short_call *own) {
  work_begin(&own->work, &own->why);
  return &own->work;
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

bool try_short_transform(impel_status *status, const impel_range *out, const impel_function *mapped,
                         const impel_range *inputs, size_t input_count, const impel_options *options) {
  view target, sources[IMPEL_MAX_INPUTS], results;
  function applied;
  short_call own;
  if (input_count < 1 || input_count > IMPEL_MAX_INPUTS || !options_are_plain(options) ||
      !open_plain_array(&target, out, WRITES))
    return false;
  for (size_t k = 0; k < input_count; k++)
    if (!open_plain_array(&sources[k], &inputs[k], READS) || !fit_plain_output(&target, &sources[k])) return false;
  work *task = begin(&own);
  if (!open_plain_map(&results, &applied, mapped, sources, (int)input_count, task->why) ||
      results.type != target.type || !cpu_backend.copy(task, &(copy_job){.out = &target, .in = &results}))
    return false;
  *status = end("impel_transform", task, options);
  return true;
}

bool try_short_copy_if(impel_status *status, const impel_range *out, size_t *count, const impel_range *in,
                       const impel_function *predicate, const impel_options *options) {
  view room, source, flags;
  function test;
  short_call own;
  int64_t kept = 0;
  work *task = begin(&own);
  if (!options_are_plain(options) || !open_plain_array(&source, in, READS) || !open_plain_array(&room, out, WRITES) ||
      room.type != source.type || !fit_plain_output(&room, &source) || !is_on_this_stack(count) ||
      !open_plain_map(&flags, &test, predicate, &source, 1, task->why) || flags.type->kind != IMPEL_KIND_BOOL ||
      !cpu_backend.select(task, &(select_job){.out = &room, .count = &kept, .in = &source, .keep = &flags}))
    return false;
  *status = end("impel_copy_if", task, options);
  if (*status == IMPEL_OK) *count = (size_t)kept;
  return true;
}

bool try_short_reduce(const impel_range *result, const impel_range *in, const impel_options *options) {
  view target, source;
  function plus;
  short_call own;
  return options_are_plain(options) && open_plain_array(&source, in, READS) &&
         open_plain_array(&target, result, WRITES) && target.type == source.type &&
         open_plain_builtin(&plus, FUNCTION_PLUS, source.type) &&
         cpu_backend.reduce(begin(&own), &(reduce_job){.result = target.data, .in = &source, .op = &plus});
}

bool try_short_scan(bool exclusive, const impel_range *out, const impel_range *in, const impel_options *options) {
  static const long double zero; // as any type of number
  view target, source;
  function plus;
  short_call own;
  return options_are_plain(options) && open_plain_array(&source, in, READS) && open_plain_array(&target, out, WRITES) &&
         target.type == source.type && fit_plain_output(&target, &source) &&
         open_plain_builtin(&plus, FUNCTION_PLUS, source.type) &&
         cpu_backend.scan(begin(&own),
                          &(scan_job){&target, &source, &plus, exclusive ? &zero : NULL, .exclusive = exclusive});
}

bool try_short_sort(const impel_range *keys, const impel_options *options) {
  view sorted;
  function less;
  short_call own;
  return options_are_plain(options) && open_plain_array(&sorted, keys, UPDATES) &&
         open_plain_builtin(&less, FUNCTION_LESS, sorted.type) &&
         cpu_backend.sort(begin(&own), &(sort_job){.keys = &sorted, .less = &less});
}
