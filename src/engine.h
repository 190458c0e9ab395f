// The whole contract of a back end.
//
// An engine gets checked work: its views are reachable from the place it runs on, their types are exactly those of the
// job's functions and outputs, and it has at least one element to work on unless its job says otherwise. Elements have
// any size up to MAX_ELEMENT_BYTES, and any address that their type allows. One view may stand twice in a job.
//
// An engine returns when its work is done. On failure it returns false with `why` set. It gets all its memory and
// compiles all its kernels before its first write, so that such a failure changes nothing. A fault is no failure: it
// goes to `work->fault`, the user's loops end, nothing outside the ranges is touched, and outputs are unspecified.
// The same holds for memory under an inconsistent order or unsorted input.
//
// Operators are associative and nothing more: operands stay in order, and only real elements reach them. The grouping
// depends on the length and the kind of view, never on timing, thread count, SIMD level or alignment.
#ifndef IMPEL_ENGINE_H
#define IMPEL_ENGINE_H

#include "core/fault.h"
#include "core/text.h"
#include "range/view.h"

// What every engine gets beside its job.
typedef struct work {
  int device;        // unused on the host
  int threads;       // the most CPU threads to use; 0 for no limit but OpenMP's
  bool checks_fully; // by `.check` or IMPEL_CHECK
  fault fault;       // starts as FAULT_NONE
  const char
      *fault_scene; // null, or a sentence from full checking on where the fault was, until this thread's next one
  failure *why;
  struct deferral *deferral; // null unless the work joins a queue; see deferral.h
  int64_t first_element;     // where the job's elements start in the user's range, for an engine's own messages
} work;

// out[i] = in[i] for each i below in->length. With `mask` (bool), only where it is true; elsewhere neither `in` nor
// `out` is evaluated. `out` is null if `in` is an effect, and may be a leaf of `in` or `mask`, element for element.
typedef struct copy_job {
  const view *out, *in, *mask;
} copy_job;

// *result = init op in[0] op in[1] ... `result` and `init`, which may be null, are host memory.
// So is `empty`, the result if a deferral's limit leaves nothing; without a limit it may be null.
typedef struct reduce_job {
  void *result;
  const view *in;
  const function *op;
  const void *init, *empty;
} reduce_job;

// *position = the first i with in[i] true, else in->length. It stops early, and faults past *position may go unseen.
typedef struct find_job {
  int64_t *position;
  const view *in;
} find_job;

// *position = that of the first smallest element, or of the first largest.
typedef struct extreme_job {
  int64_t *position;
  const view *in;
  const function *less;
  bool largest;
} extreme_job;

// Cuts a range into runs. One starts at 0, and at each i where equal(keys[i - 1], keys[i]) is false.
// Without `equal`, `keys` is bool and true where a run starts.
typedef struct runs {
  const view *keys;
  const function *equal;
} runs;

// Scans each run, or everything if `runs.keys` is null. `init` is host memory, and is null only for an inclusive scan.
// In place of keys it may have `offsets` (int64_t), which ascend and span all of `in`: a run then starts at each
// offsets[s] - offsets[0]. `out` may be a leaf of `in`, element for element.
typedef struct scan_job {
  const view *out, *in;
  const function *op;
  const void *init;
  bool exclusive;
  runs runs;
  const view *offsets;
} scan_job;

// Writes each in[i] with keep[i] true to `out`, and the others to `rejected` unless that is null, both in order.
// *count is the number kept, even if an output is too short; nothing is written past its end.
// `keep` often holds the very view `in`. `out` or `rejected` may be a leaf of `in` and `keep`, element for element.
typedef struct select_job {
  const view *out, *rejected;
  int64_t *count;
  const view *in, *keep;
} select_job;

// Writes each run's first key, and the fold of its values unless `values`, `out_values` and `op` are null.
// *count and short outputs are as in select_job. `out_keys` may be `runs.keys`, and `out_values` may be `values`.
typedef struct reduce_runs_job {
  const view *out_keys, *out_values;
  int64_t *count;
  runs runs;
  const view *values;
  const function *op;
} reduce_runs_job;

// out[s] = init op in[offsets[s]] op ... op in[offsets[s + 1] - 1]. `offsets` is int64_t, ascending and within `in`,
// which may be empty. An empty segment gets `empty`. `init` and `empty` are host memory; `init` may be null, and
// `empty` is null only if no segment is empty.
typedef struct reduce_segments_job {
  const view *out, *in, *offsets;
  const function *op;
  const void *init, *empty;
} reduce_segments_job;

enum { MAX_SORTED_BYTES = 64, SPARE_ALIGNMENT = 256 };

// A stable sort in place, of everything or of each segment. `keys` and `values`, which may be null, are contiguous
// and their elements take at most MAX_SORTED_BYTES. `offsets` is null, or as above and contiguous, or the conversion of
// contiguous integers if the back end `sorts_by_converted_offsets`.
// With `table`, which is stored and has elements of any size, `keys` are valid int64_t positions in it, and
// `less` compares the table's elements. A fault or an inconsistent order may lose elements.
// A spare that is not null is scratch for the engine to use before it allocates: room for all the keys, or all the
// values, a second time. It starts and ends at multiples of SPARE_ALIGNMENT.
typedef struct sort_job {
  const view *keys, *values, *offsets, *table;
  const function *less;
  char *spares[2];
} sort_job;

// The set operations treat equal elements as the C++ library does.
typedef enum merge_rule {
  MERGE_ALL,
  MERGE_UNION,
  MERGE_INTERSECTION,
  MERGE_DIFFERENCE,
  MERGE_SYMMETRIC_DIFFERENCE,
} merge_rule;

// Merges two sorted ranges, of which one may be empty; of equal elements, those of `first` come first.
// *count and a short output are as in select_job.
typedef struct merge_job {
  const view *out;
  int64_t *count;
  const view *first, *second;
  const function *less;
  merge_rule rule;
} merge_job;

// out[i] (int64_t) = the lower or upper bound of queries[i] in `sorted`, which may be empty.
// `out` may be a leaf of `queries`, element for element.
typedef struct search_job {
  const view *out, *sorted, *queries;
  const function *less;
  bool upper;
} search_job;

// counts[b] = how many of `bins` (int32_t) equal b. `counts` is contiguous uint64_t. Other values count nowhere.
typedef struct histogram_job {
  const view *counts, *bins;
} histogram_job;

// What a driver knows about an address.
typedef struct allocation_extent {
  impel_place place;
  char *begin;
  size_t bytes;
} allocation_extent;

typedef struct backend {
  // Memory is aligned to 64 bytes or more, and `bytes` is not 0. Blocks may be kept for reuse until `trim`.
  // `release` works from exit handlers and in a forked child.
  void *(*allocate)(impel_place place, size_t bytes, failure *why);
  void (*release)(impel_place place, void *memory, size_t bytes);
  void (*trim)(void);

  // Copies between any two of the back end's places and the host. The blocks do not overlap.
  bool (*move_bytes)(work *, void *to, impel_place to_place, const void *from, impel_place from_place, size_t bytes);

  bool (*copy)(work *, const copy_job *);
  bool (*reduce)(work *, const reduce_job *);
  bool (*find)(work *, const find_job *);
  bool (*extreme)(work *, const extreme_job *);
  bool (*scan)(work *, const scan_job *);
  bool (*select)(work *, const select_job *);
  bool (*reduce_runs)(work *, const reduce_runs_job *);
  bool (*reduce_segments)(work *, const reduce_segments_job *);
  bool (*sort)(work *, const sort_job *);
  bool (*merge)(work *, const merge_job *);
  bool (*search)(work *, const search_job *);
  bool (*histogram)(work *, const histogram_job *);

  bool sorts_by_converted_offsets;

  // Adds lines for impel-info.
  void (*describe)(text *to);
} backend;

// Calls `X(name)` for each engine.
#define EACH_ENGINE(X) \
  X(copy)              \
  X(reduce)            \
  X(find) X(extreme) X(scan) X(select) X(reduce_runs) X(reduce_segments) X(sort) X(merge) X(search) X(histogram)

// The CPU's cores.
extern const backend cpu_backend;

// Simulated devices, with their pinned and managed memory. It has no `describe`.
extern const backend simulated_backend;

// Real GPUs, with pinned and managed memory.
extern const backend cuda_backend;

// Starts the driver. Returns 0 with `why` set if there is no usable driver, NVRTC or device, or after a fork.
int cuda_device_count(failure *why);

// Whether a device below cuda_device_count is one that Impel can run on.
bool cuda_device_is_usable(int device, failure *why);

// Whether a usable device's kernels can follow pointers into ordinary host memory.
bool cuda_reaches_pageable_memory(int device);

// How much a usable device could still allocate, with the blocks that are kept for reuse. SIZE_MAX if that is unknown.
size_t cuda_spare_bytes(int device);

// Brings managed memory to the host or to a device, ahead of the work on it.
bool cuda_prefetch(work *, impel_place processor, const allocation_extent *managed);

// Finds the CUDA allocation that holds `address`. If nobody in the process has started the driver, it stays that way,
// and the answer takes a few nanoseconds.
bool cuda_find_allocation(const void *address, allocation_extent *found);

// Names the life of the context that holds a place's memory. It changes when the application resets the device, which
// destroys that memory. It is never 0, and stays as it was if the driver cannot tell.
uint64_t cuda_era(impel_place place);

// Compiles a function for a compute capability, with no driver.
bool cuda_compile_function(const user_function *function, int compute_capability, failure *why);

#endif
