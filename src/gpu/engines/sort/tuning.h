// The numbers that decide how fast the ordering engines are, and nothing else about them.
#ifndef IMPEL_GPU_ENGINES_SORT_TUNING_H
#define IMPEL_GPU_ENGINES_SORT_TUNING_H

#include "gpu/runtime/launcher.h"

typedef enum order_kernel {
  RADIX_ROUND,
  RADIX_FINISH,
  RADIX_DIGITS,
  MERGE_SORT,
  SHORT_SEGMENTS,
  MERGE,
  SET_OPERATION,
  ORDER_KERNEL_COUNT,
} order_kernel;

typedef struct block_shape {
  int threads;
  int items;    // for each thread; odd except for rounds and digits, and under 32 where keys are compared
  int resident; // blocks that a multiprocessor runs at once, which caps their registers
} block_shape;

// `slot_bytes` is the shared memory that an element takes, with its value.
block_shape order_shape(const gpu *device, order_kernel kernel, size_t slot_bytes);

// Binds THREADS, ITEMS and RESIDENT_BLOCKS.
void bind_shape(program *kernels, block_shape shape);

typedef struct order_limits {
  int cut_threads;
  int tiles_ahead_percent; // of the multiprocessors, which is how far ahead a block fetches a tile

  // The radix sort.
  int least_tile_length;           // to which the tiles of a short input shrink
  int tiles_per_stripe;            // at least, unless the stripes would be too few to fill the GPU
  int bytes_per_bucket;            // at least, on average; this keeps the table small beside the data
  int bin_chunks, wide_bin_chunks; // of 4 bins, for each thread of a piece; odd. Wide elements leave them less room
  int least_joined_length;         // up to which short buckets join in a piece, however short the input
  int keys_per_sample;             // of a long sort, for the splitters of each region
  int scattered_ahead_percent;     // of the multiprocessors, which is how far ahead a round fetches a tile
  int pieces_ahead_percent;        // of the multiprocessors, which is how far ahead a block fetches a piece
  int comparisons_per_digit;       // for each key in its bin, which cost as much as sorting by one digit
  int least_doubled_percent;       // of what some rounds can reach, from which pieces are doubled

  // Its ways change at these numbers of elements for each multiprocessor.
  int least_digit_sorted_share;                // uneven 4-byte keys go digit by digit
  int least_long_share, least_long_pair_share; // all keys go by rounds, and into longer buckets
  int least_source_share;                      // an argsort reads the keys where they are

  int least_counted_share; // of 2-byte keys for each multiprocessor, from which the counting sort takes them

  int most_ranked_share; // for each multiprocessor, up to which the merge sort ranks each element by searches

  // It starts with rounds of a sample sort from this length on.
  int least_sampled_share;  // for each multiprocessor
  int bucket_tiles_percent; // the least mean length of their last buckets

  int window_percent; // of a tile, in which a block's short segments start

  // Searching.
  int search_threads, search_blocks; // on a multiprocessor
  int top_bytes;                     // of the index, in shared memory
  int leaf_bits;
  int widest_indexed_bytes;
  int least_indexed_queries; // and no fewer than there are leaves
} order_limits;

const order_limits *order_limits_of(const gpu *device);

#endif
