// The whole contract of a back end: its engines, and the job that each takes.
//
// An engine gets a checked job. Its views are reachable from the place that it runs on, and their types are exactly
// those of the job's functions and outputs. It has at least one element. Elements have any size up to
// MAX_ELEMENT_BYTES, and any address that their type allows. One view may stand twice in a job.
//
// On failure an engine returns false with `why` set. It gets all its memory and compiles all its kernels before its
// first write, so such a failure changes nothing. A fault is no failure: it goes to `work->fault`, the user's loops
// end, nothing outside the ranges is touched, and outputs are unspecified. An inconsistent order or an unsorted input
// touches nothing outside the ranges either.
//
// Operators are associative and nothing more: operands stay in order, and only real elements reach them. The grouping
// depends on the length and the kind of view, never on timing, thread count, SIMD level or alignment.
#ifndef IMPEL_ENGINE_H
#define IMPEL_ENGINE_H

#include "core/fault.h"
#include "core/text.h"
#include "range/view.h"

// What every engine gets beside its job.
struct work {
  int device;        // unused on the host
  int threads;       // the most CPU threads to use; 0 for no limit but OpenMP's
  bool checks_fully; // by `.check` or IMPEL_CHECK
  bool skips_guards; // by `.check`
  fault fault;       // starts as FAULT_NONE
  failure *why;

  // A GPU's sentence on where the fault was, or null. It lasts until this thread's next fault.
  const char *fault_scene;

  // Where the job's elements start in the user's range, for an engine's own messages.
  int64_t first_element;

  // If this is set, a GPU's launcher puts the job on that stream and does not wait. Engines never look at it.
  struct queued_stream *queued;

  // These serve a GPU's launcher, to find a job's programs ahead of their use. Engines never look at them.
  const struct any_job *job; // while an engine runs it
  struct rehearsal *rehearsal;
  struct load_order *orders;
};

// Each job lists its views as NAME_OPERANDS, each with its role. Any of them may be null.
typedef enum operand_role {
  ROLE_ELEMENTS, // used element for element. The first of these gives the job its length and its limit
  ROLE_TABLE,    // read or written at any position
  ROLE_SCALAR,   // one element of output: a stored one, or the conversion of one. It may also be in host memory
} operand_role;

// out[i] = in[i] for each i below in->length. With `mask` (bool), only where it is true; elsewhere neither `in` nor
// `out` is evaluated. `out` is null if `in` is an effect, and may be a leaf of `in` or `mask`, element for element.
typedef struct copy_job {
  const view *out, *in, *mask;
  bool unless_faulted;            // a GPU's queue goes on after a fault; after one of this call, the job writes nothing
  const view *lone_out, *lone_in; // null, or one more element to move, which spares a GPU a job and a wait
} copy_job;
#define copy_OPERANDS(X, job) \
  X(job, in, ROLE_ELEMENTS)   \
  X(job, out, ROLE_ELEMENTS) X(job, mask, ROLE_ELEMENTS) X(job, lone_in, ROLE_TABLE) X(job, lone_out, ROLE_TABLE)

// result = init op in[0] op in[1] ... `init` and `empty` are host memory, and `init` may be null.
// `empty` is the result for no elements. It is null only if there surely are some.
typedef struct reduce_job {
  const view *result, *in;
  const function *op;
  const void *init, *empty;
} reduce_job;
#define reduce_OPERANDS(X, job) X(job, in, ROLE_ELEMENTS) X(job, result, ROLE_SCALAR)

// position (int64_t) = the first i with in[i] true, else in->length. It stops early, and faults past that may go
// unseen.
typedef struct find_job {
  const view *position, *in;
} find_job;
#define find_OPERANDS(X, job) X(job, in, ROLE_ELEMENTS) X(job, position, ROLE_SCALAR)

// position (int64_t) = that of the first smallest element, or of the first largest.
typedef struct extreme_job {
  const view *position, *in;
  const function *less;
  bool largest;
} extreme_job;
#define extreme_OPERANDS(X, job) X(job, in, ROLE_ELEMENTS) X(job, position, ROLE_SCALAR)

// Cuts a range into runs. One starts at 0, and at each i where equal(keys[i - 1], keys[i]) is false.
// Without `equal`, `keys` is bool and true where a run starts.
typedef struct runs {
  const view *keys;
  const function *equal;
} runs;

// Scans each run, or everything if `runs.keys` is null. `init` is host memory, and is null only for an inclusive scan.
// In place of keys it may have `offsets` (int64_t), which ascend and span all of `in`: a run then starts at each
// offsets[s] - offsets[0]. `out` may be a leaf of `in`, element for element.
// A back end that `checks_offsets` may be given any, with the int64_t flag `are_valid`. It writes nothing else unless
// they ascend from 0 to the length of `in`. The elements then take at most MAX_SORTED_BYTES.
typedef struct scan_job {
  const view *out, *in;
  const function *op;
  const void *init;
  bool exclusive;
  runs runs;
  const view *offsets, *are_valid;
} scan_job;
#define scan_OPERANDS(X, job) \
  X(job, in, ROLE_ELEMENTS)   \
  X(job, out, ROLE_ELEMENTS) X(job, runs.keys, ROLE_ELEMENTS) X(job, offsets, ROLE_TABLE) X(job, are_valid, ROLE_SCALAR)

// Writes each in[i] with keep[i] true to `out`, and the others to `rejected` unless that is null, both in order.
// `count` (int64_t) is the number kept, even if an output is too short; nothing is written past its end.
// `keep` often holds the very view `in`. `out` or `rejected` may be a leaf of `in` and `keep`, element for element.
typedef struct select_job {
  const view *out, *rejected;
  const view *count;
  const view *in, *keep;
} select_job;
#define select_OPERANDS(X, job) \
  X(job, in, ROLE_ELEMENTS)     \
  X(job, keep, ROLE_ELEMENTS) X(job, out, ROLE_TABLE) X(job, rejected, ROLE_TABLE) X(job, count, ROLE_SCALAR)

// Writes each run's first key, and the fold of its values unless `values`, `out_values` and `op` are null.
// `count` and short outputs are as in select_job. `out_keys` may be `runs.keys`, and `out_values` may be `values`.
typedef struct reduce_runs_job {
  const view *out_keys, *out_values;
  const view *count;
  runs runs;
  const view *values;
  const function *op;
} reduce_runs_job;
#define reduce_runs_OPERANDS(X, job) \
  X(job, runs.keys, ROLE_ELEMENTS)   \
  X(job, values, ROLE_ELEMENTS) X(job, out_keys, ROLE_TABLE) X(job, out_values, ROLE_TABLE) X(job, count, ROLE_SCALAR)

// Shortens rows whose keys repeat, by folding some values of equal keys in hash tables. Each key's rows in the outputs
// fold to what its rows in the input do, and the first of them has the bytes of the first. The outputs are contiguous
// scratch of one length. `count` (uint64_t) is their number of rows, or if they are too short, the room to come back
// with. It is the input's length if tables are of no use, and outputs that are so long then hold the input.
// Keys and values take at most MAX_SORTED_BYTES. On a device the numbers of a key take at most 8 bytes, and on the host
// keys may also be strings. The grouping may depend on the keys.
// `neutral` is host memory that changes no operand's bits, or null if the operands must stay in order.
typedef struct fold_groups_job {
  const view *out_keys, *out_values;
  const view *count;
  const view *keys, *values;
  const function *op;
  const void *neutral;
  char *partitions; // null, or scratch with partitioned_row_bytes for each row, which lets a GPU fold far more groups
} fold_groups_job;
#define fold_groups_OPERANDS(X, job) \
  X(job, keys, ROLE_ELEMENTS)        \
  X(job, values, ROLE_ELEMENTS) X(job, out_keys, ROLE_TABLE) X(job, out_values, ROLE_TABLE) X(job, count, ROLE_SCALAR)

// Partitions hold the values before they are widened, and no constant ones.
static inline size_t partitioned_row_bytes(const view *keys, const view *values) {
  const view *narrow = view_before_widening(values);
  return keys->type->size + (narrow->kind == VIEW_CONSTANT ? 0 : narrow->type->size);
}

// out[s] = init op in[offsets[s]] op ... op in[offsets[s + 1] - 1]. `offsets` is int64_t, ascending and within `in`,
// which may be empty. An empty segment gets `empty`. `init` and `empty` are host memory; `init` may be null, and
// `empty` is null only if no segment is empty.
// A back end that `checks_offsets` may be given any, with the int64_t flag `are_valid`. It writes nothing else if they
// break these rules. The elements then take at most MAX_SORTED_BYTES, and the sum is not exact.
typedef struct reduce_segments_job {
  const view *out, *in, *offsets;
  const function *op;
  const void *init, *empty;
  const view *are_valid;
} reduce_segments_job;
#define reduce_segments_OPERANDS(X, job) \
  X(job, out, ROLE_ELEMENTS) X(job, in, ROLE_TABLE) X(job, offsets, ROLE_TABLE) X(job, are_valid, ROLE_SCALAR)

// A range as `outer` slabs of `length` rows of `inner` elements. A line is one element of each row of a slab.
typedef struct axis_cut {
  int64_t outer, length, inner;
  int64_t chunk; // the rows that are folded together: all, or what the back end's axis_chunk gives
  bool scans, is_exclusive;
} axis_cut;

enum { MAX_AXIS_BYTES = 32 };

// Folds each chunk of each line from `init`, which is host memory or null, into a range that has a row for each chunk.
// Or it scans them into a range like `in`, where `inner` is above 1. A chunk after the first then starts from the
// previous row of `carries`, and `out` may be a leaf of `in`. Elements take at most MAX_AXIS_BYTES.
// For sums of floats or doubles, `carries` has a second half: the most that each chunk's results may be, or a NaN.
typedef struct fold_axis_job {
  const view *out, *in, *carries;
  const function *op;
  const void *init;
  const axis_cut *cut;
} fold_axis_job;
#define fold_axis_OPERANDS(X, job) X(job, in, ROLE_TABLE) X(job, out, ROLE_TABLE) X(job, carries, ROLE_TABLE)

enum { MAX_SORTED_BYTES = 64, SPARE_ALIGNMENT = 256 };

// A stable sort in place, of everything or of each segment. `keys` and `values`, which may be null, are contiguous
// and their elements take at most MAX_SORTED_BYTES. `offsets` is null, or as above and contiguous, or the conversion of
// contiguous integers if the back end `sorts_by_converted_offsets`.
// With `table`, which is stored and has elements of any size, `keys` are valid int64_t positions in it, and
// `less` compares the table's elements. An inconsistent order loses no element, but a fault may.
// A spare that is not null is scratch for the engine to use before it allocates: room for all the keys, or all the
// values, a second time. It starts and ends at multiples of SPARE_ALIGNMENT.
//
// A back end with `shortest_sort_source` also takes a `source` of contiguous numbers of 4 or 8 bytes, in the built-in
// order and with no offsets. It then writes their sorted positions to `values`, and `keys` is scratch. Both spares are
// given, and hold only `spare_length` elements, which is at least a quarter. If that is too few for these keys, it sets
// the host scalar `is_sorted` to 0. Such a job is never queued.
typedef struct sort_job {
  const view *keys, *values, *offsets, *table;
  const function *less;
  char *spares[2];
  const view *source, *is_sorted;
  int64_t spare_length;
} sort_job;
#define sort_OPERANDS(X, job)   \
  X(job, keys, ROLE_ELEMENTS)   \
  X(job, values, ROLE_ELEMENTS) \
  X(job, offsets, ROLE_TABLE) X(job, table, ROLE_TABLE) X(job, source, ROLE_ELEMENTS) X(job, is_sorted, ROLE_SCALAR)

// The set operations treat equal elements as the C++ library does.
typedef enum merge_rule {
  MERGE_ALL,
  MERGE_UNION,
  MERGE_INTERSECTION,
  MERGE_DIFFERENCE,
  MERGE_SYMMETRIC_DIFFERENCE,
} merge_rule;

// Merges two sorted ranges, of which one may be empty; of equal elements, those of `first` come first.
// `count` and a short output are as in select_job, but MERGE_ALL has no `count`.
typedef struct merge_job {
  const view *out;
  const view *count;
  const view *first, *second;
  const function *less;
  merge_rule rule;
} merge_job;
#define merge_OPERANDS(X, job) \
  X(job, first, ROLE_TABLE) X(job, second, ROLE_TABLE) X(job, out, ROLE_TABLE) X(job, count, ROLE_SCALAR)

// out[i] (int64_t) = the lower or upper bound of queries[i] in `sorted`, which may be empty.
// `out` may be a leaf of `queries`, element for element.
typedef struct search_job {
  const view *out, *sorted, *queries;
  const function *less;
  bool upper;
} search_job;
#define search_OPERANDS(X, job) X(job, queries, ROLE_ELEMENTS) X(job, out, ROLE_ELEMENTS) X(job, sorted, ROLE_TABLE)

// counts[b] = how many of `bins` (int32_t) equal b. `counts` is contiguous uint64_t. Other values count nowhere.
typedef struct histogram_job {
  const view *counts, *bins;
} histogram_job;
#define histogram_OPERANDS(X, job) X(job, bins, ROLE_ELEMENTS) X(job, counts, ROLE_TABLE)

// Runs a loop in place, and folds what its iterations return into `totals`, which is null if that is nothing.
// A ragged loop has `ends`, the contiguous running totals (int64_t) of its lengths, and the last is `pairs`.
// Where the back end lends loops, `team` has run the iterations already.
typedef struct loop_job {
  const view *totals, *ends;
  int64_t pairs;
  const struct loop_plan *plan;
  struct impel_for_team *team;
} loop_job;
#define loop_OPERANDS(X, job) X(job, ends, ROLE_TABLE) X(job, totals, ROLE_SCALAR)

// Calls `X(name)` for each engine.
#define EACH_ENGINE(X) \
  X(copy)              \
  X(reduce)            \
  X(loop)              \
  X(fold_axis)         \
  X(fold_groups)       \
  X(find) X(extreme) X(scan) X(select) X(reduce_runs) X(reduce_segments) X(sort) X(merge) X(search) X(histogram)

// A job for any engine.
#define ENGINE_KIND(engine) ENGINE_##engine,
#define ENGINE_JOB(engine) engine##_job engine;
typedef enum engine_kind { EACH_ENGINE(ENGINE_KIND) } engine_kind;
typedef struct any_job {
  engine_kind kind;
  union {
    EACH_ENGINE(ENGINE_JOB)
  };
} any_job;

#define ENGINE_ENTRY(engine) bool (*engine)(struct work *, const engine##_job *); // NOLINT(bugprone-macro-parentheses)
typedef struct byte_move {
  char *to;
  const char *from;
  size_t bytes;
} byte_move;

typedef struct backend {
  // Memory is aligned to 64 bytes or more, and `bytes` is not 0. Blocks may be kept for reuse until `trim`.
  // `release` works from exit handlers and in a forked child.
  void *(*allocate)(impel_place place, size_t bytes, failure *why);
  void *(*allocate_array)(impel_place place, size_t bytes, failure *why); // null, unless users' arrays lie otherwise
  void (*release)(impel_place place, void *memory, size_t bytes);
  void (*trim)(void);

  // Copies between any two of the back end's places and the host. The blocks do not overlap.
  bool (*move_bytes)(struct work *, void *to, impel_place to_place, const void *from, impel_place from_place,
                     size_t bytes);

  // Makes several such moves within the work's device in turn, with one wait. Null where a wait costs nothing.
  bool (*move_in_turn)(struct work *, const byte_move *moves, int count);

  EACH_ENGINE(ENGINE_ENTRY)

  // Null on a GPU. On the CPU a loop's body is part of its caller. So the first of these makes a team that up to
  // `*threads` of the caller's threads join, or null on failure. The engine runs after them, and then the second.
  struct impel_for_team *(*lend_loop)(struct work *, const loop_job *, int32_t *threads);
  void (*reclaim_loop)(struct work *, struct impel_for_team *);

  // How many rows a fold along an axis should take together, so that there is work for the whole back end.
  int64_t (*axis_chunk)(const axis_cut *cut, size_t element_bytes);

  // Null unless fold_groups has partitions. Rows of fewer bytes than this are grouped faster by a sort.
  int64_t (*least_folded_bytes)(int device);

  bool sorts_by_converted_offsets;
  bool checks_offsets;
  int64_t (*shortest_sort_source)(int device); // null if a sort takes no source

  // Adds lines for impel-info.
  void (*describe)(text *to);
} backend;

// The CPU's cores.
extern const backend cpu_backend;

#endif
