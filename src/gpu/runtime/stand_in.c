#include "gpu/runtime/stand_in.h"

#include "core/places.h"
#include "core/process/cgroup.h"
#include "core/process/threads.h"
#include "gpu/memory/transfer.h"
#include "memory/allocations.h"

#include <impel/span.h>

#include <float.h>

enum {
  MAX_LEAVES = 32,
  KEPT_ALIGNMENT = 64,
  // What one thread fetches, works on and sends back in less time than a compile takes. A sort's takes longer.
  THREAD_BYTES = 16 << 20,
  THREAD_SORT_BYTES = 32 << 20,
  MOST_THREADS = 16,  // beyond which the link is the limit
  SHARE_OF_HOST = 32, // the copies take at most this part of its memory
};

// The part of a stored view or a captured span that a job uses. Leaves that overlap share one copy, which the first of
// them holds.
typedef struct leaf {
  view *range;    // null for a span
  char **address; // where the job keeps `data`
  char *data;
  char *begin, *end;
  size_t written_bytes; // from `data` on
  const struct leaf *holder;
  char *block, *copy; // the copy of `begin` lies within the block
} leaf;

typedef struct plan {
  impel_place place;
  int leaf_count;
  leaf leaves[MAX_LEAVES];
} plan;

// ---- What gives the same bits

// Arithmetic on floats differs in its grouping and its NaNs. A user's function may differ in many more ways.
static bool is_portable(const function *applied) {
  switch (applied->kind) {
  case FUNCTION_LESS:
  case FUNCTION_EQUAL:
  case FUNCTION_MIN:
  case FUNCTION_MAX: return true;
  case FUNCTION_LOOKUP: return false;
  case FUNCTION_USER: break;
  default: return type_is_exact(applied->result);
  }
  const user_function *user = applied->user;
  for (int k = 0; k < user->arity; k++)
    if (user->parameters[k]->has_addresses) return false;
  return ((unsigned)user->declaration->char_kind & IMPEL_FACT_BUILT_IN) &&
         (!user->result || type_is_exact(user->result));
}

// A GPU ignores the caller's rounding, flushing and traps.
static bool has_default_float_modes(void) {
  const volatile float tiny = FLT_TRUE_MIN;
  return fegetround() == FE_TONEAREST && fegetexcept() <= 0 && tiny + tiny > 0;
}

// ---- What a job reads and writes. Each function returns false if the host cannot stand in.

static bool add_leaf(plan *whole, impel_place place, leaf found) {
  if (whole->leaf_count == MAX_LEAVES || !places_equal(place, whole->place)) return false;
  whole->leaves[whole->leaf_count++] = found;
  return true;
}

// Structs that a function only reads may hold addresses on the device, unless they are a table's buckets.
static bool add_span(plan *whole, impel_span *span, bool is_written, bool holds_buckets) {
  if (span->length == 0) return true;
  if (!is_written && !holds_buckets && (span->memory.element & UINT8_MAX) == IMPEL_KIND_OTHER) return false;
  char *data = span->memory.data;
  const size_t bytes = (size_t)span->length * (span->memory.element >> CHAR_BIT);
  return add_leaf(
      whole, allocation_at(data).extent.place,
      (leaf){NULL, (char **)&span->memory.data, data, data, data + bytes, .written_bytes = is_written ? bytes : 0});
}

static bool add_function(plan *whole, const function *applied) {
  if (!applied) return true;
  const bool is_probe = applied->kind == FUNCTION_PROBE;
  if (is_probe) applied = applied->parts[0];
  if (!is_portable(applied)) return false;
  const impel_type *captures = applied->user ? applied->user->captures : NULL;
  for (int k = 0; captures && k < captures->field_count; k++) {
    const field *member = &captures->fields[k];
    if (!member->type->has_addresses) continue;
    const bool is_written = member->type->class == TYPE_WRITABLE_SPAN;
    if (member->count > 1 || !(is_written || member->type->class == TYPE_SPAN) ||
        !add_span(whole, (impel_span *)((char *)applied->captures + member->offset), is_written, is_probe))
      return false;
  }
  return true;
}

static bool add_functions_of(plan *whole, const any_job *job) {
  switch (job->kind) {
  case ENGINE_copy:
  case ENGINE_find:
  case ENGINE_select:
  case ENGINE_histogram: return true;
  case ENGINE_reduce: return add_function(whole, job->reduce.op);
  case ENGINE_extreme: return add_function(whole, job->extreme.less);
  case ENGINE_scan: return add_function(whole, job->scan.op) && add_function(whole, job->scan.runs.equal);
  case ENGINE_reduce_runs:
    return add_function(whole, job->reduce_runs.op) && add_function(whole, job->reduce_runs.runs.equal);
  case ENGINE_reduce_segments: return add_function(whole, job->reduce_segments.op);
  case ENGINE_merge: return add_function(whole, job->merge.less);
  case ENGINE_search: return add_function(whole, job->search.less);
  case ENGINE_sort:
    return add_function(whole, job->sort.less) && (!job->sort.offsets || view_is_contiguous(job->sort.offsets));
  default: return false;
  }
}

// Copying gaps back could undo another thread's writes there, so an output has none.
static bool add_stored(plan *whole, view *range, int64_t length, bool is_written) {
  if (length == 0) return true;
  if (is_written && !view_is_contiguous(range)) return false;
  char *first = range->data, *last = first + (length - 1) * range->step;
  return add_leaf(whole, range->place,
                  (leaf){range, &range->data, first, range->step < 0 ? last : first,
                         (range->step < 0 ? first : last) + range->type->size,
                         .written_bytes = is_written ? (size_t)length * range->type->size : 0});
}

static bool add_view(plan *whole, const view *range, int64_t length, bool is_written) {
  if (range->limit || !add_function(whole, range->function)) return false;
  if (range->kind == VIEW_STORED) return add_stored(whole, (view *)range, length, is_written);
  if (range->kind == VIEW_CONVERT && !(type_is_exact(range->type) && type_is_exact(range->children[0]->type)))
    return false;
  if (range->kind == VIEW_PERMUTE)
    return !is_written && add_view(whole, range->children[0], range->children[0]->length, false) &&
           add_view(whole, range->children[1], length, false);
  for (int k = 0; k < range->child_count; k++)
    if (!add_view(whole, range->children[k], length, is_written)) return false;
  return true;
}

static bool is_output(const any_job *job, const view *range) {
  switch (job->kind) {
  case ENGINE_copy: return range == job->copy.out;
  case ENGINE_scan: return range == job->scan.out;
  case ENGINE_select: return range == job->select.out || range == job->select.rejected;
  case ENGINE_reduce_runs: return range == job->reduce_runs.out_keys || range == job->reduce_runs.out_values;
  case ENGINE_reduce_segments: return range == job->reduce_segments.out;
  case ENGINE_sort: return range == job->sort.keys || range == job->sort.values;
  case ENGINE_merge: return range == job->merge.out;
  case ENGINE_search: return range == job->search.out;
  case ENGINE_histogram: return range == job->histogram.counts;
  default: return false;
  }
}

static void join_overlapping_leaves(plan *whole) {
  leaf *const end = whole->leaves + whole->leaf_count;
  for (leaf *holder = whole->leaves; holder < end; holder++) {
    if (holder->holder) continue;
    holder->holder = holder;
    for (leaf *each = holder + 1; each < end; each++) {
      if (each->holder || each->begin >= holder->end || holder->begin >= each->end) continue;
      each->holder = holder;
      if (each->begin < holder->begin) holder->begin = each->begin;
      if (each->end > holder->end) holder->end = each->end;
      each = holder; // the others may overlap it now
    }
  }
}

static int64_t most_bytes(const struct work *work, const any_job *job) {
  int threads = (int)smaller(threads_offered(), MOST_THREADS);
  if (work->threads > 0 && work->threads < threads) threads = work->threads;
  return smaller((int64_t)threads * (job->kind == ENGINE_sort ? THREAD_SORT_BYTES : THREAD_BYTES),
                 (int64_t)(cgroup_memory_bytes() / SHARE_OF_HOST));
}

// A range that is not stored takes time too, so lengths have the same limit as bytes.
static bool make_plan(plan *whole, const struct work *work, const any_job *job) {
  whole->place = (impel_place){IMPEL_PLACE_DEVICE, work->device};
  whole->leaf_count = 0;
  if (!add_functions_of(whole, job)) return false;
  int64_t room = most_bytes(work, job);
  for (const job_operand *each = job_operands(job); each->offset; each++) {
    const view *range = job_view(job, each);
    if (!range || (each->role == ROLE_SCALAR && scalar_is_on_host(range))) continue;
    const int64_t length = each->role == ROLE_ELEMENTS ? job_leader(job)->length : range->length;
    if (length > room || !add_view(whole, range, length, each->role == ROLE_SCALAR || is_output(job, range)))
      return false;
  }
  join_overlapping_leaves(whole);
  for (const leaf *each = whole->leaves; each < whole->leaves + whole->leaf_count; each++)
    if (each->holder == each && (room -= each->end - each->begin) < 0) return false;
  return true;
}

bool host_may_stand_in(const struct work *work) {
  plan whole;
  return !work->queued && !work->checks_fully && has_default_float_modes() && make_plan(&whole, work, work->job);
}

// ---- Running it

static size_t block_bytes(const leaf *holder) { return KEPT_ALIGNMENT + (size_t)(holder->end - holder->begin); }
static char *copy_of(const leaf *used) { return used->holder->copy + (used->data - used->holder->begin); }

static bool fetch(plan *whole, struct work *work) {
  for (leaf *each = whole->leaves; each < whole->leaves + whole->leaf_count; each++) {
    if (each->holder != each) continue;
    each->block = cpu_backend.allocate(impel_host(), block_bytes(each), work->why);
    if (!each->block) return false;
    each->copy = each->block + (uintptr_t)each->begin % KEPT_ALIGNMENT;
    if (!gpu_move_bytes(work, each->copy, impel_host(), each->begin, whole->place, (size_t)(each->end - each->begin)))
      return false;
  }
  return true;
}

static void point_views(const plan *whole, bool at_copies) {
  for (const leaf *each = whole->leaves; each < whole->leaves + whole->leaf_count; each++) {
    *each->address = at_copies ? copy_of(each) : each->data;
    if (each->range) each->range->place = at_copies ? impel_host() : whole->place;
  }
}

static bool run_on_copies(const plan *whole, struct work *host, any_job job) {
  if (job.kind == ENGINE_sort) job.sort.spares[0] = job.sort.spares[1] = NULL;
  point_views(whole, true);
  const bool ok = job_run(&cpu_backend, host, &job) && host->fault.kind == FAULT_NONE;
  point_views(whole, false);
  return ok;
}

bool host_stands_in(struct work *work) {
  plan whole;
  failure ignored;
  ignored.status = IMPEL_OK;
  struct work host = {.device = work->device, .threads = work->threads, .why = &ignored};
  const bool has_run =
      make_plan(&whole, work, work->job) && fetch(&whole, &host) && run_on_copies(&whole, &host, *work->job);
  const leaf *const end = whole.leaves + whole.leaf_count;
  for (const leaf *each = whole.leaves; has_run && each < end; each++)
    if (each->written_bytes > 0 &&
        !gpu_move_bytes(work, each->data, whole.place, copy_of(each), impel_host(), each->written_bytes))
      break;
  for (const leaf *each = whole.leaves; each < end; each++)
    if (each->block) cpu_backend.release(impel_host(), each->block, block_bytes(each));
  return has_run;
}
