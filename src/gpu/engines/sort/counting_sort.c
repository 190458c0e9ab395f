#include "gpu/engines/sort/counting_sort.h"

static const kernel_file COUNTING_FILE = {"sort/counting_sort.cu", {"impel_counting_sort"}};

enum { CHUNK_BYTES = 16, TWIN_KINDS = 2, STATIC_BYTES = 1024 };
enum { LEAST_KEYS_PER_CODE = 32 }; // which keeps the table small beside the data
static const block_shape SHAPE = {.threads = 1024, .items = 4, .resident = 1}; // an item is a chunk

static int codes_of(const sorter *sort) { return 1 << sort->key_bytes * CHAR_BIT; }

// No block has room for 2^16 counters, so two blocks read each key, and the second finds it in the cache.
static int parts_of(const sorter *sort) { return (int)sort->key_bytes; }

static size_t counter_bytes(const sorter *sort) {
  return (size_t)(codes_of(sort) / parts_of(sort) + 1) * sizeof(uint32_t);
}

bool counting_sort_suits(const sorter *sort) {
  if (sort->job->values || sort->key_bytes > sizeof(uint16_t) || sort->length > UINT32_MAX - SHAPE.threads)
    return false;
  if (sort->key_bytes == 1) return sort->length > slots_of(sorter_shape(sort, RADIX_FINISH));
  return counter_bytes(sort) + STATIC_BYTES <= (size_t)sort->run.gpu->max_shared_bytes &&
         sort->length >= LEAST_KEYS_PER_CODE * codes_of(sort) &&
         sort->length / sort->run.gpu->multiprocessors >= sort->limits->least_counted_share;
}

static void lay_out_counts(counting_parameters *job, const sorter *sort, table_layout *layout) {
  job->ends = layout_add(layout, codes_of(sort), sizeof *job->ends);
  job->seen_twins = layout_add(layout, TWIN_KINDS, sizeof *job->seen_twins);
  job->tile_twins = layout_add(layout, type_is_float(sort->job->keys->type) ? job->tile_count : 0,
                               TWIN_KINDS * sizeof *job->tile_twins);
}

bool counting_sort(sorter *sort) {
  launcher *run = &sort->run;
  sort_program counting;
  number_sort_begin(&counting, sort, NULL, &COUNTING_FILE, SHAPE, counter_bytes(sort));
  bind_constant(&counting.kernels, "PARTS", parts_of(sort));
  if (!launcher_load(run, &counting.kernels)) return false;

  const int64_t chunks = divide_up(sort->length * (int64_t)sort->key_bytes, CHUNK_BYTES);
  const int64_t stripes =
      smaller(divide_up(chunks, SHAPE.threads), divide_up(run->gpu->multiprocessors, parts_of(sort)));
  const int64_t share = divide_up(chunks, stripes * SHAPE.threads),
                rows = divide_up(share, divide_up(share, SHAPE.items));
  counting_parameters job = {.flipped_bits = flipped_bits_of(sort),
                             .length = (unsigned)sort->length,
                             .tile_chunks = (unsigned)(rows * SHAPE.threads)};
  job.tile_count = (unsigned)divide_up(chunks, job.tile_chunks);

  // Only the zeros and NaNs of floats need the spare array.
  table_layout layout = {0};
  lay_out_counts(&job, sort, &layout);
  const size_t table_bytes = layout.bytes;
  if (!type_is_float(sort->job->keys->type))
    layout = (table_layout){launcher_scratch(run, table_bytes), 0};
  else if (!sorter_take_scratch(sort, &layout))
    return false;
  lay_out_counts(&job, sort, &layout);
  job.arrays = sort->arrays;
  return layout.base && launcher_zero(run, job.ends, table_bytes) &&
         launch(run, &counting.kernels, 0, sort_launch(&counting, stripes * parts_of(sort), true), &job);
}
