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

static void stage_begin(sort_program *begun, const view *values, const kernel_file *file, block_shape shape,
                        size_t shared_bytes) {
  begun->shape = shape;
  begun->shared_bytes = shared_bytes;

  program *kernels = &begun->kernels;
  program_begin(kernels, file);
  bind_shape(kernels, shape);
  bind_constant(kernels, "VALUE_BYTES", values ? (int)values->type->size : 0);
  bind_constant(kernels, "VALUE_ALIGNMENT", values ? unit_of(values) : 1);
  bind_constant(kernels, "SHARED_BYTES", (int)shared_bytes);
}

void number_sort_begin(sort_program *begun, const sorter *sort, const view *values, const kernel_file *file,
                       block_shape shape, size_t shared_bytes) {
  static const impel_kind UNSIGNED_KINDS[] = {
      [1] = IMPEL_KIND_UINT8, [2] = IMPEL_KIND_UINT16, [4] = IMPEL_KIND_UINT32, [8] = IMPEL_KIND_UINT64};
  const impel_type *type = sort->job->keys->type;
  stage_begin(begun, values, file, shape, shared_bytes);
  bind_type(&begun->kernels, "KeyType", type_is_float(type) ? type : type_of_kind(UNSIGNED_KINDS[type->size]));
  bind_constant(&begun->kernels, "DESCENDING", type_is_float(type) && sort->job->less->descending);
}

uint64_t flipped_bits_of(const sorter *sort) {
  const uint64_t sign = (uint64_t)type_is_signed(sort->job->keys->type) << (sort->key_bytes * CHAR_BIT - 1);
  return sort->job->less->descending ? ~sign : sign;
}

void block_sort_begin(sort_program *begun, const sorter *sort, const kernel_file *file, order_kernel kernel,
                      size_t extra_bytes) {
  const block_shape shape = sorter_shape(sort, kernel);
  stage_begin(begun, sort->job->values, file, shape, stage_bytes(sort, shape) + extra_bytes);
  bind_type(&begun->kernels, "KeyType", sort->job->keys->type);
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
