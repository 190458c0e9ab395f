#include "exec/chunked/pairwise.h"

#include "call/functions.h"
#include "exec/chunked/chunks.h"

enum { MAX_LEVELS = 64 };

// The chunks so far form a whole subtree for each bit of their number. `subtrees` has the fold of each, by its bit.
typedef struct forest {
  const scan_job *job;
  char *subtrees;
  void *total;
} forest;

// The k-th position in the upper half of a block of 2 * half elements, and the end of the lower half of that block.
IMPEL_MAP_WITH(int64_t, in_upper_half, (int64_t half;), (int64_t k), { return k + (k & -env.half) + env.half; });
IMPEL_MAP_WITH(int64_t, end_of_lower_half, (int64_t half;), (int64_t k),
               { return 2 * (k & -env.half) + env.half - 1; });

static void scan_in_place(call *c, view *elements, const function *op) {
  const int64_t length = elements->length;
  for (int64_t half = 1; half < length; half *= 2) {
    const int64_t rest = length % (2 * half);
    view *counter = view_sequence(c, 0, 1, (length - rest) / 2 + (rest > half ? rest - half : 0));
    view *upper = view_permute(c, elements, VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, in_upper_half, half), counter));
    view *lower = view_permute(c, elements, VIEW_OF(c, LIBRARY_FUNCTION_WITH(c, end_of_lower_half, half), counter));
    RUN(c, copy, .out = upper, .in = VIEW_OF(c, op, lower, upper));
  }
}

// Leaves the fold in the first element.
static void fold_in_place(call *c, view *elements, const function *op) {
  for (int64_t half = 1; half < elements->length; half *= 2) {
    const int64_t pairs = (elements->length + half - 1) / (2 * half);
    view *lower = view_select(c, elements, 0, 2 * half, pairs);
    RUN(c, copy, .out = lower, .in = VIEW_OF(c, op, lower, view_select(c, elements, half, 2 * half, pairs)));
  }
}

// Plain sums get the same tree in far fewer passes, as a Fenwick tree: node i holds the largest subtree that ends at i.
// A thread builds the levels of FAN_IN nodes, which lie `step` apart.
IMPEL_SHARED(enum {FAN_IN = 32};);
#define DEFINE_FENWICK_TREE(T)                                                               \
  IMPEL_EFFECT_WITH(build_##T, (T * nodes; int64_t length, step;), (int64_t block), {        \
    const int64_t base = block * FAN_IN * env.step - 1;                                      \
    for (int half = 1; half < FAN_IN; half *= 2)                                             \
      for (int k = 2 * half; k <= FAN_IN && base + k * env.step < env.length; k += 2 * half) \
        env.nodes[base + k * env.step] += env.nodes[base + (k - half) * env.step];           \
  });                                                                                        \
  IMPEL_MAP_WITH(T, sum_##T##s_to, (const T *nodes;), (int64_t i), {                         \
    T sum = env.nodes[i];                                                                    \
    for (int64_t end = (i + 1) & i; end > 0; end &= end - 1) sum += env.nodes[end - 1];      \
    return sum;                                                                              \
  })
DEFINE_FENWICK_TREE(float);
DEFINE_FENWICK_TREE(double);

static bool is_plain_sum(const function *op) {
  return op->kind == FUNCTION_PLUS && (op->result->kind == IMPEL_KIND_FLOAT || op->result->kind == IMPEL_KIND_DOUBLE);
}

// Writes the last running sums, as many as `out` holds.
static void sum_by_fenwick_tree(call *c, const view *out, const view *in) {
  const bool is_single = in->type->kind == IMPEL_KIND_FLOAT;
  const int64_t length = in->length;
  const view *tree = view_scratch(c, in->type, length);
  void *nodes = tree->data;
  RUN(c, copy, .out = tree, .in = in);
  for (int64_t step = 1; 2 * step <= length; step *= FAN_IN) {
    const function *build = is_single ? LIBRARY_FUNCTION_WITH(c, build_float, nodes, length, step)
                                      : LIBRARY_FUNCTION_WITH(c, build_double, nodes, length, step);
    RUN(c, copy, .in = VIEW_OF(c, build, view_sequence(c, 0, 1, length / (FAN_IN * step) + 1)));
  }
  const function *sum =
      is_single ? LIBRARY_FUNCTION_WITH(c, sum_floats_to, nodes) : LIBRARY_FUNCTION_WITH(c, sum_doubles_to, nodes);
  RUN(c, copy, .out = out, .in = VIEW_OF(c, sum, view_sequence(c, length - out->length, 1, out->length)));
}

static void prepend(call *c, const void *value, view *elements, const function *op) {
  RUN(c, copy, .out = elements,
      .in = VIEW_OF(c, op, view_constant(c, elements->type, value, elements->length), elements));
}

static void download_one(call *c, void *to, const view *from) {
  call_move(c, to, impel_host(), from->data, c->place, from->type->size);
}

// In its turn, a chunk takes what goes before it, from the nearest to the first, and adds its own total to the forest.
static int join_forest(chunk *self, const forest *all, const function *op, const view *own_total, char *earlier) {
  call *c = &self->call;
  const size_t size = op->result->size;
  const bool is_last = self->share.end == all->job->in->length;
  view *joined = view_scratch(c, op->result, !is_last);
  if (!is_last) RUN(c, copy, .out = joined, .in = own_total);
  if (!chunk_take_turn(self)) return 0;
  int count = 0, level = 0;
  for (int bit = 0; self->index >> bit; bit++)
    if (self->index >> bit & 1) memcpy(earlier + size * count++, all->subtrees + size * bit, size);
  if (all->job->init) memcpy(earlier + size * count++, all->job->init, size);
  if (is_last) return count;
  for (; self->index >> level & 1; level++) prepend(c, all->subtrees + size * level, joined, op);
  download_one(c, all->subtrees + size * level, joined);
  chunk_pass_turn(self);
  return count;
}

static int levels_for(int64_t chunks) { return MAX_LEVELS - __builtin_clzll((uint64_t)chunks); }

static void fold_chunk(chunk *self, void *context) {
  const forest *all = context;
  call *c = &self->call;
  const view *out = chunk_view(self, all->job->out, WRITES), *in = chunk_view(self, all->job->in, READS);
  const function *op = chunk_function(self, all->job->op);
  const size_t size = op->result->size;
  char *earlier = call_memory(c, size * (size_t)(levels_for(self->index + 1) + 1));
  if (!chunk_start(self)) return;

  // The first slot is for the first result of an exclusive scan.
  const int64_t length = !out && is_plain_sum(op) ? 1 : in->length;
  view *slots = view_scratch(c, op->result, length + 1), *own = view_slice(c, slots, 1, length + 1);
  if (is_plain_sum(op))
    sum_by_fenwick_tree(c, own, in);
  else if (RUN(c, copy, .out = own, .in = in))
    (out ? scan_in_place : fold_in_place)(c, own, op);
  view *total = out ? view_slice(c, own, length - 1, length) : view_slice(c, own, 0, 1);
  const int count = join_forest(self, all, op, total, earlier);

  if (!out && self->share.end == all->job->in->length) {
    for (int k = 0; k < count; k++) prepend(c, earlier + size * k, total, op);
    download_one(c, all->total, total);
  }
  if (!out) return;
  if (all->job->exclusive) call_move(c, slots->data, c->place, earlier, impel_host(), size);
  for (int k = 0; k < count; k++) prepend(c, earlier + size * k, all->job->exclusive && k > 0 ? slots : own, op);
  RUN(c, copy, .out = out, .in = all->job->exclusive ? view_slice(c, slots, 0, length) : own);
}

bool fold_pairwise(call *c, const scan_job *job, void *total) {
  cutting cuts;
  cut_job(&cuts, c, job->in->length, c->chunking.plan->usual_length, NULL, 0);
  forest all = {job, call_memory(c, job->op->result->size * (size_t)levels_for(cuts.count)), total};
  return call_has_no_fault(c, run_chunks(c, &cuts, fold_chunk, &all));
}
