// What the ordering engines' launchers and kernels agree on. Both compile this file, so it names only built-in types.
#ifndef IMPEL_GPU_KERNELS_SORT_JOBS_H
#define IMPEL_GPU_KERNELS_SORT_JOBS_H

// A sort moves elements back and forth between the caller's arrays and spare ones, and ends at home.
enum { HOME, SPARE };

typedef struct sort_arrays {
  void *keys, *values, *spare_keys, *spare_values;
} sort_arrays;

// A segment that the kernel for short segments leaves to a whole sort. Listed in the order of `first_tile`.
typedef struct long_segment {
  long long begin, length, first_tile;
} long_segment;

// What a whole sort works on: the listed segments, or if there is no list, all `length` elements.
typedef struct sort_scope {
  long_segment *listed;
  unsigned long long *segments_and_tiles; // of the list, as the low and the high half, so that one addition takes both
  long long length;
} sort_scope;

typedef struct short_segments_parameters {
  sort_arrays arrays;
  long long segment_count;
  int window;      // a block takes the segments that start among this many elements
  int long_tile;   // the unit in which `first_tile` counts
  sort_scope rest; // has no list if one block takes everything
} short_segments_parameters;

// The radix sort.

enum {
  DIGIT_BITS = 8,
  MAX_BUCKETS = 1 << DIGIT_BITS,
  GROUP_STRIPES = 16,               // whose counts one block adds up
  MAX_STRIPES = 32 * GROUP_STRIPES, // of one region
  MAX_ROUNDS = 8,
  LEFTOVER_TILE_BITS = 11,
  LEFTOVER_TILE = 1 << LEFTOVER_TILE_BITS, // at most, in the merge
};

// Elements that belong together and fit in a block: where they begin, how many they are, and on which side.
typedef unsigned long long radix_piece;

// How keys go into buckets, from the cheapest way to the one that suits any keys.
enum {
  MAP_EVEN,         // each bucket takes an equal part of a range of codes
  MAP_INTERPOLATED, // the range is cut into cells, and each of those evenly into as many buckets as its keys need
  MAP_SPLITTERS,    // a search among the highest codes of the buckets
  MAP_FRACTIONS,    // the same among 32 bits of wide codes, which is enough if the splitters lie far apart
};

// This and a tile have no fields under 4 bytes. CUDA 13.0's assembler can join the loads of such fields wrongly.
typedef struct radix_map {
  unsigned long long lowest, highest;
  unsigned scale;
  int shift, kind;
} radix_map;

// Elements that belong together and do not fit in a block. A block counts a stripe of its tiles.
typedef struct radix_region {
  radix_map map;
  long long begin, length;
  unsigned long long *rows; // its part of the table
  unsigned first_tile, first_stripe;
  int tile_length, tiles_per_stripe, stripe_count, bucket_count;
  int counted_groups, round;
} radix_region;

typedef struct radix_stripe {
  unsigned region;
  int counted_stripes; // of the group that starts with this one
} radix_stripe;

// All that a block needs to scatter a tile. Each row has an entry for each bucket.
typedef struct radix_tile {
  radix_map map;
  long long begin;
  unsigned long long *rows;                // of its region
  const unsigned long long *before_group;  // a row: the keys of the groups before; null if there are none
  const unsigned long long *before_stripe; // a row: the keys of this group's stripes before
  const unsigned *counts;                  // a row: the keys of this stripe, up to and with this tile
  int length, bucket_count, opens_stripe, side;
} radix_tile;

typedef struct round_totals {
  unsigned long long table_words;
  unsigned stripes, tiles, next_regions;
} round_totals;

typedef struct radix_totals {
  round_totals rounds[MAX_ROUNDS];
  unsigned long long leftovers; // and their tiles, as in a sort_scope
  int merge_passes;             // that the longest of them needs
  unsigned pieces, drawn_pieces;
  unsigned goes_by_digits;
} radix_totals;

// The sort by digits, from the lowest up. Its tables have a row for each digit of a key, and a row for each tile.
enum { MAX_DIGIT_SORTED_BYTES = 4, DIGIT_POSITION_BITS = 30 };

typedef struct digit_parameters {
  unsigned *counts, *board; // null if this sort is not to be used
  int tile_length, tile_count, tiles_ahead;
} digit_parameters;

// A sort from a source has too little spare memory for all elements. Its first round needs none, and lists each bucket
// under a window of positions that the spare memory can hold. Each window is then sorted as a list of segments.
typedef struct radix_window {
  unsigned long long count;
  long_segment listed[MAX_BUCKETS];
} radix_window;

typedef struct radix_windows {
  radix_window *each; // null in any other round
  long long *suffice; // whether they hold all buckets
  long long stride, length;
  int count;
} radix_windows;

// The tables are null if all elements make one piece.
typedef struct radix_parameters {
  sort_arrays arrays;
  sort_scope scope;
  digit_parameters digits;
  radix_windows windows;
  unsigned long long flipped_bits; // of integer keys, which makes them codes
  radix_totals *totals;
  radix_region *regions;
  radix_stripe *stripes;
  radix_tile *tiles;
  unsigned long long *table;
  long_segment *next_regions; // after the last round, the leftovers
  radix_piece *pieces;
  int round, is_last_round;
  int first_tile_length, tile_length; // at most, in the first round and in later ones
  int least_tiles_per_stripe, least_keys_per_bucket;
  int piece_capacity;
  int joined_length;             // the most that buckets may have together if they join in a piece
  int wanted_samples;            // for a region's splitters
  int drops_keys;                // nobody reads the sorted keys
  int tiles_ahead, pieces_ahead; // how far beyond its own a block fetches one into the cache
} radix_parameters;

// The counting sort. Its tables start as zeros.

typedef struct counting_parameters {
  sort_arrays arrays;
  unsigned long long flipped_bits;
  unsigned *ends;       // for each code: first how many keys have it, and then where these end
  unsigned *seen_twins; // which bits the zeros have, and the NaNs
  unsigned *tile_twins; // how many zeros each tile has, and NaNs
  unsigned length, tile_chunks, tile_count;
} counting_parameters;

// The merge sort.

enum { MERGE_WAYS = 4 };

enum { CUTS_IN_A_WARP = 7 }; // it also finds the next warp's first cut, to compare that with its own last

// How many elements of each run go before a tile.
typedef struct run_cut {
  unsigned long long taken[MERGE_WAYS];
} run_cut;

// A tile, and the segment that it is part of.
typedef struct placed_tile {
  long long segment_begin, segment_length;
  unsigned index;   // in the segment
  unsigned segment; // in the list
} placed_tile;

typedef struct merge_sort_parameters {
  sort_arrays arrays;
  sort_scope scope;
  placed_tile *tiles; // only under a list
  int *most_passes;   // that a listed segment needs, or null
  run_cut *cuts;
  int *have_crossed; // at each segment's first tile: whether its cuts have, in this pass or an earlier one
  int pass;
  int first_side; // where the elements lie before the tiles are sorted
} merge_sort_parameters;

// A round of the sample sort. Each table has a row with an entry for each bucket.
typedef struct sample_parameters {
  merge_sort_parameters sort;
  sort_scope next; // the buckets, as segments
  int bucket_bits, tiles_per_stripe, stripe_count;

  void *splitters; // a row for each segment, as in the next two
  unsigned char *repeats;
  long long *bucket_offsets; // where the bucket starts, less the counts of earlier segments
  unsigned *tile_counts;
  unsigned long long *stripe_counts;
} sample_parameters;

typedef struct rank_merge_parameters {
  sort_arrays arrays;
  unsigned long long *drifts; // one for each pass
  int length, pass, passes;
} rank_merge_parameters;

// Merging and set operations.

enum { KEEPS_FIRST_ALONE = 1, KEEPS_SECOND_ALONE = 2, KEEPS_MATCHED = 4 };

typedef struct pair_cut {
  long long first, second;
} pair_cut;

typedef struct merge_parameters {
  long long first_length, second_length, room, tiles;
  pair_cut *cuts;  // one more than the tiles; null if there is one tile
  int tiles_ahead; // how far beyond its own a block fetches a tile into the cache
} merge_parameters;

// Searching.

enum { MAX_INDEX_LEVELS = 20 };

// The index has a separator for each leaf of the sorted range at level 0, and for each node at the level above.
// The last level is the top, a binary tree in breadth-first order.
typedef struct search_parameters {
  long long sorted_length, query_count;
  void *index;
  int node_levels, top_depth;
  int leaf_bits;            // 0 if the top holds the whole range
  int leaves_outgrow_cache; // they then pass through it without pushing the index out
  long long level_starts[MAX_INDEX_LEVELS + 2];
  long long level_lengths[MAX_INDEX_LEVELS];
} search_parameters;

#endif
