#include "call/entry/entry.h"

#include "call/entry/new_outputs.h"
#include "call/entry/ordinary.h"
#include "call/entry/placement.h"
#include "call/entry/scalars.h"
#include "call/footprint.h"
#include "call/operands.h"
#include "call/staging.h"
#include "call/unwritten.h"
#include "checking/collisions.h"
#include "checking/stored_pointers.h"
#include "exec/chunked/plan.h"
#include "exec/queued/hazards.h"
#include "translator/translate.h"

static bool function_is_given(const impel_function *given) { return given->declaration || given->builtin; }
static bool range_is_given(const impel_range *given) { return given->node_count || given->status; }

static uint32_t options_given(const impel_options *options) {
  if (!HOLDS(options, segments)) return 0;
  uint32_t given = options->descending ? TAKES(DESCENDING) : 0;
  if (options->init.type) given |= TAKES(INIT);
  if (function_is_given(&options->op)) given |= TAKES(OP);
  if (function_is_given(&options->less)) given |= TAKES(LESS);
  if (function_is_given(&options->equal)) given |= TAKES(EQUAL);
  if (range_is_given(&options->values)) given |= TAKES(VALUES);
  if (range_is_given(&options->keys)) given |= TAKES(KEYS);
  if (range_is_given(&options->segments)) given |= TAKES(SEGMENTS);
  if (HOLDS(options, hash) && function_is_given(&options->hash)) given |= TAKES(HASH);
  if (HOLDS(options, has_axis) && (options->has_axis || options->axis != 0)) given |= TAKES(AXIS);
  if (HOLDS(options, k)) given |= (options->k ? TAKES(K) : 0) | (options->smallest ? TAKES(SMALLEST) : 0);
  return given;
}

static void follow_options(call *c, const impel_options *options, uint32_t takes) {
  if (!HOLDS(options, check)) {
    REFUSE(c, ARGUMENT, "the options' `size` is %zu. Set it to sizeof(impel_options).", options->size);
    return;
  }
  c->place = options->on;
  c->moves_data = options->on.kind != IMPEL_PLACE_NONE;
  if (options->size > sizeof *options)
    REFUSE(c, ARGUMENT, "the options are those of a newer Impel than this library. Update the library.");
  if (options->threads < 0) REFUSE(c, ARGUMENT, "`.threads` is %d. Give 1 or more, or leave it out.", options->threads);
  if (options->check == IMPEL_CHECK_FULL || options->check == IMPEL_CHECK_UNGUARDED) {
    c->work.checks_fully |= options->check == IMPEL_CHECK_FULL;
    c->work.skips_guards = options->check == IMPEL_CHECK_UNGUARDED;
  } else if (options->check != IMPEL_CHECK_DEFAULT) {
    REFUSE(c, ARGUMENT, "`.check` is %d. Give IMPEL_CHECK_FULL or IMPEL_CHECK_UNGUARDED, or leave it out.",
           (int)options->check);
  }
  if (c->given & ~takes)
    REFUSE(c, ARGUMENT, "%s has no meaning for this call. Leave it out.",
           argument_text(c, __builtin_ctz(c->given & ~takes)));
  if (c->moves_data && c->place.kind != IMPEL_PLACE_SHARDED) place_check(c->place, &c->why);
  if (options->queue) queued_call_begin(c, options->queue);
  c->takes_limit = (takes & TAKES_LIMIT) && !c->moves_data && !CALL_HAS(c, SEGMENTS) && !CALL_HAS(c, AXIS);
}

GENERAL_CASE static void begin_any_call(call *c, uint32_t takes) {
  c->is_ordinary = false;
  log_is_on(); // reads the setting
  check_setting_is_valid(&c->why);
  c->work.checks_fully = process_checks_fully();
  if (c->options) follow_options(c, c->options, takes);
  if (profiler_listens) profiler_begin(c->name, c->site);
}

void call_begin(call *c, const char *name, const impel_options *options, uint32_t takes) {
  call_init(c, name);
  c->options = options;
  c->is_ordinary = true;
  if (options && HOLDS(options, check)) {
    c->site = &options->site;
    c->work.threads = options->threads;
    c->given = options_given(options);
  }
  if ((options && !options_are_ordinary(options)) || (c->given & ~takes) || !process_is_ordinary())
    begin_any_call(c, takes);
}

static void check_function(call *c, const function *used) {
  if (used->user) translate(used->user, &c->why);
  for (int k = 0; k < part_count(used); k++) check_function(c, used->parts[k]);
}

static void check_functions_in(call *c, const view *range) {
  if (range->function) check_function(c, range->function);
  for (int i = 0; i < range->child_count; i++) check_functions_in(c, range->children[i]);
}

// A simulated device refuses the functions that a GPU would.
static void apply_device_rules(call *c) {
  for (const operand *each = c->operands; each; each = each->next)
    if (each->range)
      check_functions_in(c, each->range);
    else
      translate(each->function->user, &c->why);
}

static bool is_same_array(const view *a, const view *b) {
  return view_is_contiguous(a) && view_is_contiguous(b) && a->data == b->data && a->step == b->step;
}

// Whether each output lies apart from all else, or is an input that it may be. If not, check_overlap looks closer.
static inline bool outputs_are_clear(call *c) {
  for (const operand *out = c->operands; out; out = out->next) {
    if (!(out->mode & WRITES)) continue;
    for (const operand *other = c->operands; other; other = other->next) {
      if (out->hull.end <= other->hull.begin || other->hull.end <= out->hull.begin || other == out) continue;
      if (other->mode != READS || !may_alias(c, out, other) || !is_same_array(out->range, other->range)) return false;
      c->works_in_place = true;
    }
  }
  return true;
}

static bool check_each_use(call *c) {
  c->is_ordinary = false;
  return call_is_ok(c) && collect_uses(c) && check_overlap(c) &&
         (!(c->queued || queues_are_busy()) || resolve_hazards(c)) &&
         (!c->work.checks_fully || check_inputs_were_written(c));
}

void call_copy_bytes(call *c, const view *out, const view *in) {
  c->moves_data = c->queued != NULL; // so that a queue waits for memory that it cannot reach, and does not refuse it
  if (!(c->is_ordinary && outputs_are_clear(c))) check_each_use(c);
  c->moves_data = false;
  if (c->is_asynchronous)
    RUN(c, copy, .out = out, .in = in);
  else
    call_move(c, out->data, out->place, in->data, in->place, (size_t)in->length * in->type->size);
}

static bool check_data(call *c) {
  return (c->backend != simulated_devices.engines || check_stored_pointers(c)) && check_outputs_for_collisions(c);
}

GENERAL_CASE static bool start_any_call(call *c) {
  if (!check_each_use(c) || !choose_place(c)) return false;
  c->backend = backend_of(c->place);
  c->work.device = c->place.device;
  if (c->backend == simulated_devices.engines) apply_device_rules(c);
  if (log_is_on())
    log_line("%s:%d: %s runs on %s", c->site && c->site->file ? c->site->file : "?", c->site ? c->site->line : 0,
             c->name, impel_place_name(c->chunking.spans_devices ? SHARDED_PLACE : c->place));
  if (c->moves_data) chunk_if_needed(c);
  allocate_new_outputs(c);

  return call_is_ok(c) && (!c->moves_data || (check_spans_outlive_call(c) && move_in(c))) && use_device_addresses(c) &&
         (c->work.checks_fully ? check_data(c) : !c->moves_elements || check_moved_once(c));
}

bool call_start(call *c) {
  if (!c->is_ordinary || !call_is_ok(c) || !outputs_are_clear(c)) return start_any_call(c);
  c->place = (impel_place){IMPEL_PLACE_HOST, 0};
  c->backend = &cpu_backend;
  return true;
}

GENERAL_CASE static impel_status end_any_call(call *c) {
  if (c->moves_data && !call_is_ok(c)) explain_shortage(c);
  if (c->moves_data) move_back(c);
  trim_new_outputs(c);
  deliver_scalars(c);
  if (c->queued) queued_call_end(c);
  deliver_new_outputs(c);
  if (c->queued) queued_call_release(c);
  if (c->blocks) blocks_free(c->blocks);
  if (profiler_listens) profiler_end();
  return call_is_ok(c) ? IMPEL_OK : failure_publish(&c->why, c->name, c->site);
}

impel_status call_end(call *c) {
  if (!c->is_ordinary || !call_is_ok(c) || c->blocks) return end_any_call(c);
  for (const caller_scalar *each = c->scalars; each; each = each->next)
    copy_element(each->address, each->view.data, each->view.type->size);
  return IMPEL_OK;
}
