#include "gpu/engines/sort/radix_sort.h"

static const kernel_file SURVEY_FILE = {"sort/radix/survey.cu", {"impel_radix_survey"}};
static const kernel_file COUNT_FILE = {"sort/radix/count.cu", {"impel_radix_count"}};
static const kernel_file SCATTER_FILE = {"sort/radix/scatter.cu", {"impel_radix_scatter"}};
static const kernel_file MERGE_FILE = {"sort/radix/merge.cu", {"impel_radix_merge"}};
static const kernel_file DIGITS_FILE = {"sort/radix/digits.cu", {"impel_radix_digits"}};
static const kernel_file FINISH_FILE = {"sort/radix/finish.cu", {"impel_radix_finish"}};

static const block_shape SURVEY_SHAPE = {.threads = 512, .items = 1, .resident = 2};
static const block_shape COUNT_SHAPE = {.threads = 256, .items = 16, .resident = 4};
static const block_shape MERGE_SHAPE = {.threads = 256, .items = 9, .resident = 5};

enum { BIN_CHUNK_BYTES = 16, FEWEST_BUCKETS = 16, FINISH_STATIC_BYTES = 1024, SCATTER_STATIC_BYTES = 8192 };

enum { SURVEY_BYTES = 40 << 10, COUNT_BYTES = 4 << 10 }; // of shared memory
enum { MOST_BLOCKS_EACH = 32 };                          // multiprocessor, in a survey or a count

static size_t rank_bytes(block_shape shape) {
  return (size_t)(shape.threads / WARP + 1) * MAX_BUCKETS * sizeof(uint32_t);
}

static int bin_chunks_of(const sorter *sort) {
  const bool is_wide = sort->key_bytes + sort->value_bytes > sizeof(uint32_t);
  return is_wide ? sort->limits->wide_bin_chunks : sort->limits->bin_chunks;
}

// More cells would take memory from the multiprocessor's cache, which slows all pieces down.
static int cells_of(const sorter *sort, block_shape shape) {
  return sort->job->values ? shape.threads : shape.threads * bin_chunks_of(sort) / 2;
}

// A piece's bins and its ranks share their memory. Its cells come on top.
static size_t bin_bytes(const sorter *sort, block_shape shape) {
  const size_t bytes = (size_t)shape.threads * (size_t)bin_chunks_of(sort) * BIN_CHUNK_BYTES;
  return (bytes > rank_bytes(shape) ? bytes : rank_bytes(shape)) + (size_t)cells_of(sort, shape) * sizeof(uint32_t);
}

static bool is_near_reach_of_rounds(const sorter *sort, int64_t capacity) {
  for (int64_t reach = capacity * MAX_BUCKETS; reach * sort->limits->least_doubled_percent / 100 < sort->length;
       reach *= MAX_BUCKETS)
    if (sort->length < 2 * reach) return true;
  return false;
}

static block_shape doubled_shape(block_shape usual) {
  return (block_shape){2 * usual.threads, usual.items, usual.resident / 2};
}

// Doubled pieces sort more slowly, but they save a round if the input is about as long as some rounds can reach.
static block_shape finish_shape(const sorter *sort) {
  const block_shape usual = sorter_shape(sort, RADIX_FINISH);
  if (sort->scope.listed || !is_near_reach_of_rounds(sort, slots_of(usual))) return usual;
  const block_shape doubled = doubled_shape(usual);
  const size_t bytes = stage_bytes(sort, doubled) + bin_bytes(sort, doubled) + FINISH_STATIC_BYTES;
  return bytes <= (size_t)sort->run.gpu->max_shared_bytes ? doubled : usual;
}

static int piece_capacity(const sorter *sort) { return slots_of(finish_shape(sort)); }

// Neighbouring tiles share a sector of memory in each bucket of each array. If too many sectors wait for their second
// part, the cache completes them from memory, which is slow. So narrow pairs have half as many tiles, twice as long.
static block_shape round_shape(const sorter *sort) {
  enum { NARROWEST_VALUE = 4, WIDEST_PAIR = 16 };
  const block_shape usual = sorter_shape(sort, RADIX_ROUND);
  if (sort->value_bytes < NARROWEST_VALUE || sort->key_bytes + sort->value_bytes > WIDEST_PAIR) return usual;
  const block_shape doubled = doubled_shape(usual);
  const size_t bytes = stage_bytes(sort, doubled) + rank_bytes(doubled) + SCATTER_STATIC_BYTES;
  return bytes <= (size_t)sort->run.gpu->max_shared_bytes ? doubled : usual;
}

static program *bind_digits(radix_sort *radix, const sorter *sort) {
  const block_shape shape = sorter_shape(sort, RADIX_DIGITS);
  number_sort_begin(&radix->digits, sort, sort->job->values, &DIGITS_FILE, shape,
                    stage_bytes(sort, shape) + rank_bytes(shape));
  return &radix->digits.kernels;
}

static program *bind_finish(radix_sort *radix, const sorter *sort) {
  const block_shape shape = finish_shape(sort);
  program *kernels = &radix->finish.kernels;
  number_sort_begin(&radix->finish, sort, sort->job->values, &FINISH_FILE, shape,
                    stage_bytes(sort, shape) + bin_bytes(sort, shape));
  bind_constant(kernels, "BIN_CHUNKS", bin_chunks_of(sort));
  bind_constant(kernels, "CELLS", cells_of(sort, shape));
  bind_constant(kernels, "COMPARISONS_PER_DIGIT", sort->limits->comparisons_per_digit);
  return kernels;
}

// The length at which each resident block gets the same number of tiles.
static int even_tile_length(const sort_program *tiled, const sorter *sort) {
  const int64_t share = divide_up(sort->length, resident_blocks(tiled, sort));
  const int64_t length = divide_up(share, divide_up(share, slots_of(tiled->shape)));
  const int64_t least = smaller(sort->limits->least_tile_length, slots_of(tiled->shape));
  return tiled->shape.threads * (int)divide_up(length > least ? length : least, tiled->shape.threads);
}

static bool is_long(const sorter *sort) {
  const int least = sort->value_bytes > 0 ? sort->limits->least_long_pair_share : sort->limits->least_long_share;
  return sort->job->source || sort->length / sort->run.gpu->multiprocessors >= least;
}

// Short inputs get smaller tiles, stripes, buckets and pieces, so that all multiprocessors have some.
static void choose_granularity(radix_sort *radix, const sorter *sort) {
  const sort_program *first = &radix->scatter;
  const order_limits *limits = sort->limits;
  radix_parameters *job = &radix->job;
  const int multiprocessors = sort->run.gpu->multiprocessors;
  const int64_t share = divide_up(sort->length, multiprocessors);
  const int64_t short_bucket = divide_up(limits->bytes_per_bucket, (int64_t)(sort->key_bytes + sort->value_bytes));
  const int long_bucket = piece_capacity(sort) / FEWEST_BUCKETS;
  job->first_tile_length = even_tile_length(first, sort);
  job->least_tiles_per_stripe =
      (int)smaller(divide_up(share, job->first_tile_length * first->shape.resident), limits->tiles_per_stripe);
  job->least_keys_per_bucket = is_long(sort) ? long_bucket : (int)smaller(short_bucket, long_bucket);
  job->tile_length = slots_of(first->shape);
  job->piece_capacity = piece_capacity(sort);
  job->joined_length = (int)smaller(limits->least_joined_length + share, piece_capacity(sort));
  job->wanted_samples = (int)(sort->length / limits->keys_per_sample);
  job->tiles_ahead = multiprocessors * limits->scattered_ahead_percent / 100;
  job->pieces_ahead = multiprocessors * limits->pieces_ahead_percent / 100;
}

static void choose_digit_tiles(radix_sort *radix, const sorter *sort) {
  digit_parameters *digits = &radix->job.digits;
  digits->tile_length = even_tile_length(&radix->digits, sort);
  digits->tile_count = (int)divide_up(sort->length, digits->tile_length);
  digits->tiles_ahead = sort->run.gpu->multiprocessors * sort->limits->tiles_ahead_percent / 100;
}

// The sort by digits keeps its rows in the table of the rounds, since only one of them needs it.
static int64_t digit_words(const radix_parameters *job) {
  return (int64_t)(MAX_DIGIT_SORTED_BYTES + job->digits.tile_count) * MAX_BUCKETS / 2;
}

static void place_digit_rows(radix_parameters *job) {
  job->digits.counts = (unsigned *)job->table;
  job->digits.board = job->digits.counts + MAX_DIGIT_SORTED_BYTES * MAX_BUCKETS;
}

// No two regions of one segment have a key in common, so there are few if keys are bytes.
static int64_t most_regions(const sorter *sort) {
  const int64_t fitting = sort->length / piece_capacity(sort);
  return sort->key_bytes == 1 && sort->most_listed == 0 ? smaller(fitting, UINT8_MAX + 1) : fitting;
}

// Makes room for the most that any round can need.
static void lay_out_tables(radix_sort *radix, const sorter *sort, table_layout *layout) {
  radix_parameters *job = &radix->job;
  const int64_t regions = most_regions(sort);
  const int64_t full_tiles = sort->length / job->first_tile_length;
  const int64_t full_stripes = full_tiles / job->least_tiles_per_stripe;
  job->totals = layout_add(layout, 1, sizeof(radix_totals));
  job->regions = layout_add(layout, regions + sort->most_listed, sizeof(radix_region));
  job->next_regions = layout_add(layout, regions, sizeof(long_segment));
  job->stripes = layout_add(layout, full_stripes + regions, sizeof(radix_stripe));
  job->tiles = layout_add(layout, full_tiles + regions, sizeof(radix_tile));

  // Beside the rows of its groups and its full tiles and stripes, a region has three wide rows and a narrow one.
  const int64_t buckets = smaller(sort->length / job->least_keys_per_bucket, regions * MAX_BUCKETS);
  const int64_t groups = 2 * full_stripes / GROUP_STRIPES;
  const int64_t words = (full_stripes + groups + divide_up(full_tiles, 2)) * MAX_BUCKETS + 3 * buckets + buckets / 2;
  job->table = layout_add(layout, words > digit_words(job) ? words : digit_words(job), sizeof *job->table);

  // A piece is part of a long bucket, or ends where the next bucket would overfill it, or at either end of a region.
  const int64_t pieces = 4 * (sort->length / job->joined_length + 1) + 2 * MAX_ROUNDS * regions + sort->most_listed;
  job->pieces = layout_add(layout, pieces, sizeof(radix_piece));
}

typedef enum radix_way {
  ONE_PIECE,
  BY_DIGITS,
  BY_ROUNDS,
  BY_ROUNDS_OR_DIGITS, // as the first sample shows
} radix_way;

static radix_way choose_way(const sorter *sort) {
  if (sort->job->source || sort->scope.listed) return BY_ROUNDS;
  if (sort->length <= piece_capacity(sort)) return ONE_PIECE;
  if (sort->key_bytes < MAX_DIGIT_SORTED_BYTES && sort->length <= 1 << DIGIT_POSITION_BITS) return BY_DIGITS;
  const bool is_enough = sort->length / sort->run.gpu->multiprocessors >= sort->limits->least_digit_sorted_share;
  return sort->key_bytes <= MAX_DIGIT_SORTED_BYTES && is_enough && !is_long(sort) ? BY_ROUNDS_OR_DIGITS : BY_ROUNDS;
}

static bool has_rounds(radix_way way) { return way != ONE_PIECE && way != BY_DIGITS; }
static bool has_digits(radix_way way) { return way == BY_DIGITS || way == BY_ROUNDS_OR_DIGITS; }

// Those that take longest to compile come first.
static bool load_programs(radix_sort *radix, sorter *sort, radix_way way) {
  launcher *run = &sort->run;
  if (way != BY_DIGITS && !launcher_load(run, bind_finish(radix, sort))) return false;
  if (has_digits(way) && !launcher_load(run, bind_digits(radix, sort))) return false;
  if (!has_rounds(way)) return true;
  const view *values = sort->job->values;
  const block_shape shape = round_shape(sort);
  number_sort_begin(&radix->scatter, sort, values, &SCATTER_FILE, shape,
                    stage_bytes(sort, shape) + (values ? rank_bytes(shape) : 0));
  number_sort_begin(&radix->count, sort, NULL, &COUNT_FILE, COUNT_SHAPE, COUNT_BYTES);
  number_sort_begin(&radix->survey, sort, NULL, &SURVEY_FILE, SURVEY_SHAPE, SURVEY_BYTES);
  number_sort_begin(&radix->merge, sort, values, &MERGE_FILE, MERGE_SHAPE, 0);
  return launcher_load(run, &radix->scatter.kernels) && launcher_load(run, &radix->count.kernels) &&
         launcher_load(run, &radix->survey.kernels) && launcher_load(run, &radix->merge.kernels);
}

static bool prepare_rounds(radix_sort *radix, sorter *sort) {
  choose_granularity(radix, sort);
  table_layout layout = {0};
  lay_out_tables(radix, sort, &layout);
  if (!sorter_take_scratch(sort, &layout)) return false;
  lay_out_tables(radix, sort, &layout);
  return true;
}

static bool take_digit_scratch(radix_parameters *job, sorter *sort) {
  table_layout layout = {0};
  layout_add(&layout, digit_words(job), sizeof *job->table);
  if (!sorter_take_scratch(sort, &layout)) return false;
  job->table = layout_add(&layout, digit_words(job), sizeof *job->table);
  return true;
}

bool radix_sort_prepare(radix_sort *radix, sorter *sort) {
  radix->job = (radix_parameters){.scope = sort->scope, .flipped_bits = flipped_bits_of(sort), .pieces_ahead = 1};
  const radix_way way = choose_way(sort);
  if (!load_programs(radix, sort, way)) return false;
  if (way == ONE_PIECE) return true;
  if (!has_digits(way)) return prepare_rounds(radix, sort);
  choose_digit_tiles(radix, sort);
  if (!(way == BY_DIGITS ? take_digit_scratch(&radix->job, sort) : prepare_rounds(radix, sort))) return false;
  place_digit_rows(&radix->job);
  return true;
}

// Blocks draw their work, so a grid need not be larger than the GPU.
static bool launch_resident(radix_sort *radix, sorter *sort, sort_program *launched, int64_t wanted, bool is_last) {
  const launch_shape grid = sort_launch(launched, smaller(wanted, resident_blocks(launched, sort)), is_last);
  return launch(&sort->run, &launched->kernels, 0, grid, &radix->job);
}

static bool launch_step(radix_sort *radix, sorter *sort, sort_program *step, int64_t blocks) {
  return launch(&sort->run, &step->kernels, 0, sort_launch(step, blocks, false), &radix->job);
}

// `length` bounds the elements of the round, and `regions` its regions.
static bool launch_round(radix_sort *radix, sorter *sort, int64_t length, int64_t regions) {
  const radix_parameters *job = &radix->job;
  const int64_t full_tiles = length / (job->round == 0 ? job->first_tile_length : job->tile_length);
  const int64_t stripes = smaller(full_tiles / job->least_tiles_per_stripe + regions, regions * MAX_STRIPES);
  const int64_t most_blocks = (int64_t)MOST_BLOCKS_EACH * sort->run.gpu->multiprocessors;
  return launch_step(radix, sort, &radix->survey, smaller(regions, most_blocks)) &&
         launch_step(radix, sort, &radix->count, smaller(stripes, most_blocks)) &&
         launch_step(radix, sort, &radix->scatter, full_tiles + smaller(regions, most_regions(sort) + 1));
}

// Launches the rounds that evenly spread keys need. The keys are cut into so many `parts` already.
static bool launch_rounds(radix_sort *radix, sorter *sort, int64_t length, int64_t parts) {
  enum { FULLEST_PERCENT = 95 }; // since the outer buckets stay empty, and all vary by chance
  const int nearly_full = piece_capacity(sort) * FULLEST_PERCENT / 100;
  radix_parameters *job = &radix->job;
  int64_t regions = sort->most_listed > 0 ? sort->most_listed : 1;
  for (job->round = 0;; job->round++) {
    parts *= MAX_BUCKETS;
    job->is_last_round = sort->length / parts <= nearly_full;
    if (!launch_round(radix, sort, length, regions)) return false;
    if (job->is_last_round) return true;
    regions = smaller(regions * MAX_BUCKETS, most_regions(sort));
  }
}

static bool sort_by_rounds(radix_sort *radix, sorter *sort, int64_t length, int64_t parts, bool is_last) {
  radix_parameters *job = &radix->job;
  const int64_t pieces = 2 * divide_up(length, job->joined_length) + sort->most_listed;
  return (!job->scope.listed || launcher_zero(&sort->run, job->totals, sizeof *job->totals)) &&
         launch_rounds(radix, sort, length, parts) &&
         (!has_digits(choose_way(sort)) ||
          launch_resident(radix, sort, &radix->digits, job->digits.tile_count, false)) &&
         launch_resident(radix, sort, &radix->finish, pieces, false) &&
         launch_resident(radix, sort, &radix->merge, divide_up(length, 4 * LEFTOVER_TILE), is_last);
}

bool radix_sort_run(radix_sort *radix, sorter *sort) {
  radix_parameters *job = &radix->job;
  job->arrays = sort->arrays;
  const radix_way way = choose_way(sort);
  if (way == ONE_PIECE) return launch_resident(radix, sort, &radix->finish, 1, true);
  if (way == BY_DIGITS)
    return launcher_zero(&sort->run, job->digits.counts, sort->key_bytes * MAX_BUCKETS * sizeof *job->digits.counts) &&
           launch_resident(radix, sort, &radix->digits, job->digits.tile_count, true);
  return sort_by_rounds(radix, sort, sort->length, 1, true);
}

// Neighbouring windows overlap by far more than a bucket is long, unless the keys defeat the samples.
static radix_windows plan_windows(const sorter *sort) {
  enum { OVERLAP_SHARE = 20 };
  const int64_t length = clamp(sort->job->spare_length, divide_up(sort->length, 4), sort->length); // for rehearsals
  const int64_t rest = sort->length - length;
  const int64_t strides = divide_up(rest, length - sort->length / OVERLAP_SHARE);
  return (radix_windows){
      .stride = strides > 0 ? divide_up(rest, strides) : 0, .length = length, .count = (int)strides + 1};
}

static void *moved_back(void *array, int64_t count, size_t element_bytes) {
  return (void *)((uintptr_t)array - (size_t)count * element_bytes); // NOLINT(performance-no-int-to-ptr)
}

static bool sort_window(radix_sort *radix, sorter *sort, const radix_windows *windows, int index) {
  radix_parameters *job = &radix->job;
  job->windows.each = NULL;
  job->scope = (sort_scope){windows->each[index].listed, &windows->each[index].count, windows->length};
  job->arrays = sort->arrays;
  job->arrays.spare_keys = moved_back(sort->arrays.spare_keys, index * windows->stride, sort->key_bytes);
  job->arrays.spare_values = moved_back(sort->arrays.spare_values, index * windows->stride, sort->value_bytes);
  return sort_by_rounds(radix, sort, windows->length, MAX_BUCKETS, false);
}

bool radix_sort_from_source(sorter *sort) {
  launcher *run = &sort->run;
  radix_sort radix;
  radix_windows windows = plan_windows(sort);
  const size_t bytes = (size_t)windows.count * sizeof *windows.each + sizeof *windows.suffice;
  sort->most_listed = MAX_BUCKETS;
  if (!radix_sort_prepare(&radix, sort) || !(windows.each = launcher_scratch(run, bytes))) return false;
  windows.suffice = (long long *)(windows.each + windows.count);

  radix.job.windows = windows;
  radix.job.drops_keys = true;
  radix.job.arrays = (sort_arrays){sort->job->source->data, NULL, sort->arrays.keys, sort->arrays.values};
  bool ok = launcher_zero(run, windows.each, bytes) && launch_round(&radix, sort, sort->length, 1);
  for (int index = 0; ok && index < windows.count; index++) ok = sort_window(&radix, sort, &windows, index);
  return ok && launcher_copy(run, sort->job->is_sorted->data, windows.suffice, sizeof *windows.suffice);
}
