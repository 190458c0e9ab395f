#include "gpu/engines/sort/sorter.h"

enum { WIDEST_UNIT = 16, TABLE_ALIGNMENT = 256, STAGE_PADDING = 512 };

// The widest unit in which a range's elements can move.
static int unit_of(const view *range) {
  const uintptr_t bits = (uintptr_t)range->data | range->type->size | WIDEST_UNIT;
  return (int)(bits & -bits);
}

// A key that has a value also has a note of where that lies.
static size_t slot_bytes_of(const sorter *sort) {
  return sort->key_bytes + (sort->job->values ? sort->value_bytes + sizeof(uint16_t) : 0);
}

block_shape sorter_shape(const sorter *sort, order_kernel kernel) {
  return order_shape(sort->run.gpu, kernel, slot_bytes_of(sort));
}

size_t stage_bytes(const sorter *sort, block_shape shape) {
  return (size_t)slots_of(shape) * slot_bytes_of(sort) + STAGE_PADDING;
}

void sort_program_begin(sort_program *begun, const sorter *sort, const kernel_file *file, block_shape shape,
                        size_t extra_bytes) {
  const view *values = sort->job->values;
  begun->shape = shape;
  begun->shared_bytes = stage_bytes(sort, shape) + extra_bytes;

  program *kernels = &begun->kernels;
  program_begin(kernels, file);
  bind_shape(kernels, shape);
  bind_type(kernels, "KeyType", sort->job->keys->type);
  bind_constant(kernels, "VALUE_BYTES", (int)sort->value_bytes);
  bind_constant(kernels, "VALUE_ALIGNMENT", values ? unit_of(values) : 1);
  bind_constant(kernels, "SHARED_BYTES", (int)begun->shared_bytes);
}

void block_sort_begin(sort_program *begun, const sorter *sort, const kernel_file *file, order_kernel kernel,
                      size_t extra_bytes) {
  sort_program_begin(begun, sort, file, sorter_shape(sort, kernel), extra_bytes);
  bind_constant(&begun->kernels, "KEY_ALIGNMENT", unit_of(sort->job->keys));
  bind_function(&begun->kernels, "Less", sort->job->less);
  bind_view(&begun->kernels, "Table", sort->job->table);
}

void *layout_add(table_layout *layout, int64_t count, size_t item_bytes) {
  void *table = layout->base ? layout->base + layout->bytes : NULL;
  layout->bytes += ((size_t)count * item_bytes + TABLE_ALIGNMENT - 1) / TABLE_ALIGNMENT * TABLE_ALIGNMENT;
  return table;
}

static void lay_out_spares(sorter *sort, table_layout *layout) {
  char *const *lent = sort->job->spares;
  sort->arrays.spare_keys = lent[0] ? lent[0] : layout_add(layout, sort->length, sort->key_bytes);
  sort->arrays.spare_values = lent[1] ? lent[1] : layout_add(layout, sort->length, sort->value_bytes);
}

bool sorter_take_scratch(sorter *sort, table_layout *tables) {
  lay_out_spares(sort, tables);
  *tables = (table_layout){launcher_scratch(&sort->run, tables->bytes), 0};
  lay_out_spares(sort, tables);
  return tables->base != NULL;
}
