// The second parameter of the kernels that group. The host compiles this file too, so it names only built-in types.
#ifndef IMPEL_GPU_KERNELS_GROUPS_JOBS_H
#define IMPEL_GPU_KERNELS_GROUPS_JOBS_H

enum {
  MOST_PARTITIONS = 2048,
  SKETCH_BITS = 10,
  LONGEST_STRETCH = 1 << 30, // a block counts its positions in 32 bits
  MOST_SLICES = 1024,        // of evenly filled partitions, all together
  SHORTEST_SLICE = 1 << 17,  // unless such a partition is shorter
};

// What the kernels of one job leave for each other. It starts as zeroes if there are partitions.
typedef struct grouping_plan {
  long long rows;           // that the tables leave, or the input's length if they are of no use
  unsigned long long taken; // counts the pieces that have room for their rows, and those rows
  int partitions, pieces;
  int cut_pieces; // the first ones, which share their partitions
  int expected;   // groups of a partition
  unsigned sketch[1 << SKETCH_BITS];
  unsigned long long counts[MOST_PARTITIONS];  // of the finest partitions
  unsigned long long cursors[MOST_PARTITIONS]; // where the next row of each chosen partition goes
} grouping_plan;

// Block b takes `stretch` rows from b * stretch on, unless `bounds` says where each block's piece begins and ends.
typedef struct folding_parameters {
  long long length, stretch, room;
  int capacity; // a block gives up at more groups
  grouping_plan *plan;
  const long long *bounds;
} folding_parameters;

// Block b takes `stretch` rows from b * stretch on.
typedef struct partition_parameters {
  long long length, stretch, room;
  int fewest, ample, most; // partitions. There are more than `ample` only if the groups would not fit
  int roomy, fitting;      // groups of a partition, on average
  int has_tried;           // the rows have been folded without partitions
  grouping_plan *plan;
  long long *bounds;
  unsigned *block_counts; // `most` for each block
  void *rows;
} partition_parameters;

#endif
