#include "gpu/engines/sort/tuning.h"

enum { SIZE_CLASSES = 8, ROOMY_SHARED_BYTES = 160 << 10 };

static const size_t CLASS_BYTES[SIZE_CLASSES] = {2, 4, 8, 10, 18, 34, 74, 130};

typedef struct architecture {
  block_shape shapes[SIZE_CLASSES][ORDER_KERNEL_COUNT];
  order_limits limits;
} architecture;

// clang-format off

// Measured on an H100.
static const architecture ROOMY = {
  .shapes = {
    // round          finish         digits         merge sort     segments       merge          set operation
    {{1024, 20, 1}, {512, 17, 2},  {512, 24, 2},  {512, 15, 2},  {256, 15, 4},  {256, 31, 4},  {256, 31, 3}}, // up to 2 bytes
    {{512, 28, 2},  {512, 17, 2},  {512, 24, 2},  {512, 15, 2},  {256, 15, 4},  {256, 31, 4},  {256, 31, 3}}, // up to 4 bytes
    {{512, 20, 2},  {512, 17, 2},  {512, 16, 2},  {256, 15, 3},  {256, 11, 4},  {256, 11, 4},  {256, 11, 4}}, // up to 8 bytes
    {{512, 18, 2},  {512, 17, 2},  {512, 16, 2},  {512, 9, 2},   {256, 9, 4},   {256, 7, 4},   {256, 7, 4}},  // up to 10 bytes
    {{512, 10, 2},  {512, 9, 2},   {256, 12, 3},  {256, 11, 3},  {256, 7, 4},   {256, 7, 4},   {256, 7, 4}},  // up to 18 bytes
    {{512, 5, 2},   {512, 5, 2},   {256, 8, 2},   {256, 7, 2},   {256, 7, 2},   {256, 3, 4},   {256, 3, 4}},  // up to 34 bytes
    {{256, 5, 2},   {256, 5, 2},   {256, 4, 2},   {256, 3, 2},   {256, 3, 2},   {128, 3, 4},   {128, 3, 4}},  // up to 74 bytes
    {{256, 3, 2},   {256, 3, 2},   {256, 3, 2},   {256, 3, 2},   {256, 3, 2},   {128, 3, 4},   {128, 3, 4}},  // up to 130 bytes
  },
  .limits = {
    .cut_threads = 64, .tiles_ahead_percent = 100,
    .least_tile_length = 8192, .tiles_per_stripe = 8, .bytes_per_bucket = 1024, .bin_chunks = 5, .wide_bin_chunks = 3,
    .keys_per_sample = 1 << 16, .scattered_ahead_percent = 30,
    .least_joined_length = 1024, .pieces_ahead_percent = 125, .comparisons_per_digit = 6,
    .least_digit_sorted_share = 6000, .least_long_share = 120000, .least_long_pair_share = 1 << 18,
    .least_source_share = 30000, .least_doubled_percent = 72, .least_counted_share = 40000,
    .most_ranked_share = 2304,
    .least_sampled_share = 1 << 12, .bucket_tiles_percent = 140,
    .window_percent = 75,
    .search_threads = 512, .search_blocks = 3, .top_bytes = 64 << 10, .leaf_bits = 4,
    .widest_indexed_bytes = 16, .least_indexed_queries = 1 << 18,
  },
};

// Fits the 64 KB of shared memory and the 1024 threads that a multiprocessor has at compute capability 7.5.
static const architecture PLAIN = {
  .shapes = {
    // round          finish         digits         merge sort     segments       merge          set operation
    {{512, 32, 1},  {256, 17, 2},  {256, 28, 2},  {256, 15, 4},  {256, 15, 4},  {256, 15, 4},  {256, 15, 4}}, // up to 2 bytes
    {{512, 16, 2},  {256, 17, 2},  {256, 20, 2},  {256, 15, 4},  {256, 15, 4},  {256, 15, 4},  {256, 15, 4}}, // up to 4 bytes
    {{256, 16, 2},  {256, 17, 2},  {256, 10, 2},  {256, 11, 2},  {256, 11, 2},  {256, 7, 4},   {256, 7, 4}},  // up to 8 bytes
    {{256, 16, 2},  {256, 17, 2},  {256, 8, 2},   {256, 7, 2},   {256, 7, 2},   {256, 5, 4},   {256, 5, 4}},  // up to 10 bytes
    {{256, 10, 2},  {256, 11, 2},  {256, 10, 1},  {256, 7, 2},   {256, 7, 2},   {256, 3, 4},   {256, 3, 4}},  // up to 18 bytes
    {{256, 5, 2},   {256, 5, 2},   {256, 5, 1},   {128, 7, 2},   {128, 7, 2},   {128, 3, 4},   {128, 3, 4}},  // up to 34 bytes
    {{256, 2, 2},   {256, 2, 2},   {256, 2, 1},   {128, 3, 2},   {128, 3, 2},   {128, 3, 2},   {128, 3, 2}},  // up to 74 bytes
    {{256, 1, 2},   {256, 1, 2},   {256, 1, 1},   {128, 3, 1},   {128, 3, 1},   {128, 3, 2},   {128, 3, 2}},  // up to 130 bytes
  },
  .limits = {
    .cut_threads = 256, .tiles_ahead_percent = 100,
    .least_tile_length = 8192, .tiles_per_stripe = 8, .bytes_per_bucket = 1024, .bin_chunks = 5, .wide_bin_chunks = 3,
    .keys_per_sample = 1 << 16, .scattered_ahead_percent = 50,
    .least_joined_length = 1024, .pieces_ahead_percent = 150, .comparisons_per_digit = 6,
    .least_digit_sorted_share = 6000, .least_long_share = 120000, .least_long_pair_share = 1 << 18,
    .least_source_share = 30000, .least_doubled_percent = 72, .least_counted_share = 40000,
    .most_ranked_share = 4096,
    .least_sampled_share = 1 << 14, .bucket_tiles_percent = 140,
    .window_percent = 75,
    .search_threads = 512, .search_blocks = 2, .top_bytes = 16 << 10, .leaf_bits = 4,
    .widest_indexed_bytes = 16, .least_indexed_queries = 1 << 16,
  },
};

// clang-format on

static const architecture *architecture_of(const gpu *device) {
  return device->max_shared_bytes >= ROOMY_SHARED_BYTES ? &ROOMY : &PLAIN;
}

block_shape order_shape(const gpu *device, order_kernel kernel, size_t slot_bytes) {
  int size_class = 0;
  while (slot_bytes > CLASS_BYTES[size_class]) size_class++;
  return architecture_of(device)->shapes[size_class][kernel];
}

void bind_shape(program *kernels, block_shape shape) {
  bind_constant(kernels, "THREADS", shape.threads);
  bind_constant(kernels, "ITEMS", shape.items);
  bind_constant(kernels, "RESIDENT_BLOCKS", shape.resident);
}

const order_limits *order_limits_of(const gpu *device) { return &architecture_of(device)->limits; }
