// Chooses how to sort. Short segments go many to a block; long ones, or everything, go to the radix or the merge sort.
#include "gpu/engines/engines.h"

#include "gpu/engines/sort/counting_sort.h"
#include "gpu/engines/sort/merge_sort.h"
#include "gpu/engines/sort/radix_sort.h"

static const kernel_file SHORT_SEGMENTS_FILE = {"sort/short_segments.cu", {"impel_short_segments"}};

typedef struct whole_sort {
  bool by_radix;
  union {
    radix_sort radix;
    merge_sort merging;
  };
} whole_sort;

static bool sorts_by_bits(const sort_job *job) {
  return job->less->kind == FUNCTION_LESS && !job->table && type_is_number(job->keys->type) &&
         job->keys->type->size <= sizeof(uint64_t);
}

static bool whole_sort_prepare(whole_sort *whole, sorter *sort) {
  whole->by_radix = sorts_by_bits(sort->job);
  return whole->by_radix ? radix_sort_prepare(&whole->radix, sort) : merge_sort_prepare(&whole->merging, sort);
}

static bool whole_sort_run(whole_sort *whole, sorter *sort) {
  return whole->by_radix ? radix_sort_run(&whole->radix, sort) : merge_sort_run(&whole->merging, sort);
}

static bool sort_everything(sorter *sort) {
  if (sort->job->source) return radix_sort_from_source(sort);
  if (sorts_by_bits(sort->job) && counting_sort_suits(sort)) return counting_sort(sort);
  whole_sort whole;
  return whole_sort_prepare(&whole, sort) && whole_sort_run(&whole, sort);
}

static bool sort_segments(sorter *sort) {
  sort_program blocks;
  block_sort_begin(&blocks, sort, &SHORT_SEGMENTS_FILE, SHORT_SEGMENTS, 0);
  bind_view(&blocks.kernels, "Offsets", sort->job->offsets);
  if (!launcher_load(&sort->run, &blocks.kernels)) return false;
  const int tile = block_sort_tile(blocks.shape);
  short_segments_parameters job = {.arrays = sort->arrays,
                                   .segment_count = sort->job->offsets->length - 1,
                                   .window = tile,
                                   .long_tile = block_sort_tile(sorter_shape(sort, MERGE_SORT))};
  if (sort->length <= tile) return launch(&sort->run, &blocks.kernels, 0, sort_launch(&blocks, 1, true), &job);

  // Each window leaves at most one segment, so that is the room that the list needs. A limit makes only one segment.
  whole_sort whole;
  job.window = tile * sort->limits->window_percent / 100;
  const int64_t windows = sort->most_listed = sort->job->keys->limit ? 1 : divide_up(sort->length, job.window);
  sort_scope *rest = &sort->scope;
  const size_t count_bytes = sizeof *rest->segments_and_tiles;
  rest->segments_and_tiles = launcher_scratch(&sort->run, count_bytes + (size_t)windows * sizeof *rest->listed);
  if (!rest->segments_and_tiles) return false;
  rest->listed = (long_segment *)(rest->segments_and_tiles + 1);
  job.rest = *rest;
  return whole_sort_prepare(&whole, sort) && launcher_zero(&sort->run, rest->segments_and_tiles, count_bytes) &&
         launch(&sort->run, &blocks.kernels, 0, sort_launch(&blocks, windows, false), &job) &&
         whole_sort_run(&whole, sort);
}

static bool sort_keys(struct work *work, const sort_job *job) {
  sorter sort = {.job = job,
                 .length = job->keys->length,
                 .scope.length = job->keys->length,
                 .key_bytes = job->keys->type->size,
                 .value_bytes = job->values ? job->values->type->size : 0,
                 .arrays = {.keys = job->keys->data, .values = job->values ? job->values->data : NULL}};
  if (!launcher_begin(&sort.run, work)) return false;
  sort.limits = order_limits_of(sort.run.gpu);
  return launcher_end(&sort.run, job->offsets ? sort_segments(&sort) : sort_everything(&sort));
}

// A sort up to a limit is a sort of one segment, whose offsets are min(i * length, limit) for i = 0 and 1.
static bool sort_within_limit(struct work *work, sort_job job) {
  const impel_type *index = type_of_kind(IMPEL_KIND_INT64), *count = job.keys->limit->type;
  const function least = {.kind = FUNCTION_MIN, .arity = 2, .result = count, .parameters = {count, count}};
  view limit = *job.keys->limit, ends = {.kind = VIEW_SEQUENCE, .type = index, .length = 2, .step = job.keys->length};
  limit.step = 0;
  view wide_ends = {VIEW_CONVERT, 1, count, .length = 2, .children = {&ends}};
  view cut_ends = {VIEW_MAP, 2, count, .length = 2, .function = &least, .children = {&wide_ends, &limit}};
  job.offsets = &(view){VIEW_CONVERT, 1, index, .length = 2, .children = {&cut_ends}};
  return sort_keys(work, &job);
}

int64_t gpu_shortest_sort_source(int device) {
  return (int64_t)gpu_at(device)->multiprocessors * order_limits_of(gpu_at(device))->least_source_share;
}

bool gpu_sort(struct work *work, const sort_job *job) {
  return job->keys->limit ? sort_within_limit(work, *job) : sort_keys(work, job);
}
