#include "cpu/sort/radix/ranks.h"

#include "cpu/runtime/simd.h"

#include <string.h>

typedef uint16_t loose16 __attribute__((may_alias, aligned(1)));
typedef uint32_t loose32 __attribute__((may_alias, aligned(1)));
typedef uint64_t loose64 __attribute__((may_alias, aligned(1)));

static const uint32_t FLOAT_SIGN = UINT32_C(1) << 31, FLOAT_INFINITY = UINT32_C(0xff) << 23;
static const uint64_t DOUBLE_SIGN = UINT64_C(1) << 63, DOUBLE_INFINITY = UINT64_C(0x7ff) << 52;

IMPEL_INLINE size_t form_size(part_form form) {
  return form == FORM_8_BITS ? 1 : form <= FORM_HALF ? 2 : form <= FORM_FLOAT ? 4 : 8;
}

size_t part_size(const key_part *part) { return form_size(part->form); }

// Adds a number of up to 64 bits. Its `key_size` and `table` are still to be set.
static inline bool add_part(key_layout *layout, const impel_type *type, size_t offset, bool descending) {
  if (layout->count == MOST_PARTS || offset > UINT16_MAX) return false;
  static const part_form integers[] = {[1] = FORM_8_BITS, [2] = FORM_16_BITS, [4] = FORM_32_BITS, [8] = FORM_64_BITS};
  const uint64_t sign = UINT64_C(1) << (type->size * CHAR_BIT - 1);
  key_part *part = &layout->parts[layout->count++];
  part->offset = (uint16_t)offset;
  if (type_is_float(type)) {
    part->form = type_is_half(type) ? FORM_HALF : type->kind == IMPEL_KIND_FLOAT ? FORM_FLOAT : FORM_DOUBLE;
    part->flip = descending ? sign : 0;
    if (type_is_half(type)) part->flip |= (sign - (UINT64_C(1) << (type->number.digits - 1))) << 16;
  } else {
    part->form = integers[type->size];
    part->flip = (type_is_signed(type) ? sign : 0) ^ (descending ? sign | (sign - 1) : 0);
  }
  return true;
}

static bool is_one_part(const impel_type *type) { return type_is_number(type) && type->size <= sizeof(uint64_t); }

// Adds the numbers in one field. False if the layout ends there.
static bool add_parts(key_layout *layout, const impel_type *type, size_t offset, bool descending) {
  if (is_one_part(type)) return add_part(layout, type, offset, descending);
  if (type_is_integer(type)) {
    const size_t high = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? sizeof(uint64_t) : 0;
    const impel_type *word = type_of_kind(IMPEL_KIND_UINT64);
    return add_parts(layout, type_is_signed(type) ? type_of_kind(IMPEL_KIND_INT64) : word, offset + high, descending) &&
           add_parts(layout, word, offset + sizeof(uint64_t) - high, descending);
  }
  if (type_is_number(type)) return false;
  for (const field *member = type->fields; member < type->fields + type->field_count; member++)
    for (size_t item = 0; item < member->count; item++)
      if (!add_parts(layout, member->type, offset + member->offset + item * member->type->size, descending))
        return false;
  return true;
}

void key_layout_of(key_layout *layout, const function *less, const view *table) {
  const impel_type *type = less->parameters[0];
  layout->count = 0;
  layout->is_whole =
      less->kind != FUNCTION_USER && (is_one_part(type) ? add_part : add_parts)(layout, type, 0, less->descending);
  for (int k = 0; k < layout->count; k++) {
    layout->parts[k].key_size = (uint16_t)(table ? sizeof(int64_t) : type->size);
    layout->parts[k].table = table;
  }
}

// A float's rank is the middle plus or minus its magnitude, so both zeros get the same one.
// Ranks have a narrow and a wide spelling, since a vector holds twice as many narrow ones.
IMPEL_INLINE uint32_t narrow_rank(part_form form, const char *number, uint32_t flip) {
  if (form == FORM_8_BITS) return *(const uint8_t *)number ^ flip;
  if (form == FORM_16_BITS) return *(const loose16 *)number ^ flip;
  if (form == FORM_HALF) {
    const uint32_t half = *(const loose16 *)number ^ flip, size = half & 0x7fff;
    return size > flip >> 16 ? 0xffff : half & 0x8000 ? 0x8000 - size : 0x8000 + size;
  }
  const uint32_t bits = *(const loose32 *)number ^ flip;
  if (form == FORM_32_BITS) return bits;
  const uint32_t magnitude = bits & ~FLOAT_SIGN, negative = -(bits >> 31);
  return (FLOAT_SIGN + (magnitude ^ negative) - negative) | -((FLOAT_INFINITY - magnitude) >> 31);
}

IMPEL_INLINE uint64_t wide_rank(part_form form, const char *number, uint64_t flip) {
  const uint64_t bits = *(const loose64 *)number ^ flip;
  if (form == FORM_64_BITS) return bits;
  const uint64_t magnitude = bits & ~DOUBLE_SIGN, negative = -(bits >> 63);
  return (DOUBLE_SIGN + (magnitude ^ negative) - negative) | -((DOUBLE_INFINITY - magnitude) >> 63);
}

IMPEL_INLINE uint64_t any_rank(const key_part *part, const char *number) {
  return part->form <= FORM_FLOAT ? narrow_rank(part->form, number, (uint32_t)part->flip)
                                  : wide_rank(part->form, number, part->flip);
}

// Where one part of each key lies. A loop is compiled for those members that are constant.
typedef struct numbers {
  part_form form;
  char *keys;
  size_t stride, offset;
  const view *table;
} numbers;

IMPEL_INLINE char *number_at(numbers in, size_t i) {
  char *key = in.keys + i * in.stride;
  return (in.table ? in.table->data + *(const int64_t *)key * in.table->step : key) + in.offset;
}

uint64_t rank_of(const key_part *part, const char *key) {
  return any_rank(part, number_at((numbers){.keys = (char *)key, .offset = part->offset, .table = part->table}, 0));
}

int compare_parts(const key_layout *layout, const char *a, const char *b) {
  for (const key_part *part = layout->parts; part < layout->parts + layout->count; part++) {
    const uint64_t left = any_rank(part, a + part->offset), right = any_rank(part, b + part->offset);
    if (left != right) return left < right ? -1 : 1;
  }
  return 0;
}

// What one run of a loop works on.
typedef struct rank_task {
  enum { TASK_BOUND, TASK_WINDOWS, TASK_KEYS, TASK_ORDER, TASK_SURVEY } kind;
  size_t count;
  char *keys;
  uint32_t *words; // windows, or origins
  rank_window window;
  bool is_lossy;
  unsigned seen;
} rank_task;

#define WORD uint32_t
#define SIGNED_WORD int32_t
#define NAMED(name) narrow_##name
#include "cpu/sort/radix/rank_loops.h"

#define WORD uint64_t
#define SIGNED_WORD int64_t
#define NAMED(name) wide_##name
#include "cpu/sort/radix/rank_loops.h"

typedef enum key_shape { WHOLE_KEYS, FIELDS_OF_KEYS, FIELDS_IN_TABLE } key_shape;

IMPEL_INLINE void run_form(rank_task *task, const key_part *part, part_form form, key_shape shape) {
  numbers in = {form, task->keys, part->key_size, part->offset, shape == FIELDS_IN_TABLE ? part->table : NULL};
  if (shape == WHOLE_KEYS) in.stride = form_size(form), in.offset = 0;
  if (form <= FORM_FLOAT)
    narrow_run(task, in, (uint32_t)part->flip);
  else
    wide_run(task, in, part->flip);
}

IMPEL_INLINE void run_shape(rank_task *task, const key_part *part, key_shape shape) {
  switch (part->form) {
  case FORM_8_BITS: run_form(task, part, FORM_8_BITS, shape); break;
  case FORM_16_BITS: run_form(task, part, FORM_16_BITS, shape); break;
  case FORM_HALF: run_form(task, part, FORM_HALF, shape); break;
  case FORM_32_BITS: run_form(task, part, FORM_32_BITS, shape); break;
  case FORM_FLOAT: run_form(task, part, FORM_FLOAT, shape); break;
  case FORM_64_BITS: run_form(task, part, FORM_64_BITS, shape); break;
  case FORM_DOUBLE: run_form(task, part, FORM_DOUBLE, shape); break;
  }
}

static void run_in_table(rank_task *task, const key_part *part) { run_shape(task, part, FIELDS_IN_TABLE); }
static void run_on_fields(rank_task *task, const key_part *part) { run_shape(task, part, FIELDS_OF_KEYS); }
static void run_portable(rank_task *task, const key_part *part) { run_shape(task, part, WHOLE_KEYS); }
#ifdef __x86_64__
IMPEL_TARGET_avx2 static void run_avx2(rank_task *task, const key_part *part) { run_shape(task, part, WHOLE_KEYS); }
IMPEL_TARGET_avx512 static void run_avx512(rank_task *task, const key_part *part) { run_shape(task, part, WHOLE_KEYS); }
#endif

bool is_whole_key(const key_part *part) { return part->key_size == form_size(part->form) && !part->table; }

static void run(rank_task *task, const key_part *part, const char *keys, size_t count) {
  static void (*const levels[])(rank_task *, const key_part *) = {run_portable, IMPEL_ON_X86(run_avx2, run_avx512)};
  task->keys = (char *)keys;
  task->count = count;
  (is_whole_key(part) ? levels[simd_level()] : part->table ? run_in_table : run_on_fields)(task, part);
}

rank_bounds ranks_bound(const key_part *part, const char *keys, size_t count) {
  rank_task task = {.kind = TASK_BOUND};
  run(&task, part, keys, count);
  return (rank_bounds){task.window.low, task.window.high, task.is_lossy};
}

void ranks_to_windows(const key_part *part, const char *keys, size_t count, rank_window window, uint32_t *windows) {
  run(&(rank_task){.kind = TASK_WINDOWS, .window = window, .words = windows}, part, keys, count);
}

void ranks_to_keys(const key_part *part, char *keys, size_t count, uint64_t low, const uint32_t *windows) {
  run(&(rank_task){.kind = TASK_KEYS, .window.low = low, .words = (uint32_t *)windows}, part, keys, count);
}

void ranks_order_few(const key_part *part, const char *keys, size_t count, uint32_t *origins) {
  run(&(rank_task){.kind = TASK_ORDER, .words = origins}, part, keys, count);
}

unsigned ranks_survey(const key_part *part, const char *keys, size_t count) {
  rank_task task = {.kind = TASK_SURVEY};
  run(&task, part, keys, count);
  return task.seen;
}
