// What the ways to sort have in common. Each prepares, which loads kernels and takes memory, before any of them runs.
#ifndef IMPEL_GPU_ENGINES_SORT_SORTER_H
#define IMPEL_GPU_ENGINES_SORT_SORTER_H

#include "gpu/engines/sort/tuning.h"
#include "gpu/kernels/sort/jobs.h"

typedef struct sorter {
  launcher run;
  const sort_job *job;
  const order_limits *limits;
  int64_t length;
  size_t key_bytes, value_bytes;
  sort_arrays arrays;
  sort_scope scope;
  int64_t most_listed; // long segments; 0 if the sort has no list
} sorter;

// A program, and the blocks that run it.
typedef struct sort_program {
  program kernels;
  block_shape shape;
  size_t shared_bytes;
} sort_program;

block_shape sorter_shape(const sorter *sort, order_kernel kernel);

// The shared memory that a tile takes in kernels/sort/stage.cuh.
size_t stage_bytes(const sorter *sort, block_shape shape);

// Starts a program that uses kernels/sort/radix/keys.cuh. One that moves no `values` serves sorts with any.
void number_sort_begin(sort_program *begun, const sorter *sort, const view *values, const kernel_file *file,
                       block_shape shape, size_t shared_bytes);

// What such a program's job needs to know of integer keys, beyond their size.
uint64_t flipped_bits_of(const sorter *sort);

// Starts a program that uses kernels/sort/block_sort.cuh, with `extra_bytes` of shared memory beside the stage.
void block_sort_begin(sort_program *begun, const sorter *sort, const kernel_file *file, order_kernel kernel,
                      size_t extra_bytes);

static inline int slots_of(block_shape shape) { return shape.threads * shape.items; }
static inline int block_sort_tile(block_shape shape) { return slots_of(shape) - shape.items; }

static inline int64_t resident_blocks(const sort_program *launched, const sorter *sort) {
  return (int64_t)launched->shape.resident * sort->run.gpu->multiprocessors;
}

static inline launch_shape sort_launch(const sort_program *launched, int64_t blocks, bool signals) {
  return (launch_shape){blocks, launched->shape.threads, launched->shared_bytes, signals};
}

// Lays out tables in one block of memory. With a null `base` it only measures.
typedef struct table_layout {
  char *base;
  size_t bytes;
} table_layout;

void *layout_add(table_layout *layout, int64_t count, size_t item_bytes);

// Takes the spare arrays, and behind them the memory for a measured layout, which it starts anew there.
bool sorter_take_scratch(sorter *sort, table_layout *tables);

#endif
