// Each number of a strip of structs is gathered into a column, for the loops of its own type.
#include "cpu/tiles/builtin/by_fields.h"

#include "cpu/tiles/operators.h"

enum { STRIP = 256, LARGEST_NUMBER = 16 };

typedef struct columns {
  struct work *work;
  const function *op;
  char *out;
  const char *first, *in; // `first` is the left operand of a map, or the result so far; it may be null
  int64_t first_step;
  const unsigned char *heads;
  size_t count;
  _Alignas(CACHE_LINE) char left[(STRIP + 1) * LARGEST_NUMBER];
  _Alignas(CACHE_LINE) char right[STRIP * LARGEST_NUMBER];
} columns;

typedef void column_step(columns *strip, const operation *with, size_t offset);

static void visit_numbers(columns *strip, column_step *step, const impel_type *type, size_t offset) {
  if (type_is_number(type)) {
    const function op = {.kind = strip->op->kind, .arity = 2, .result = type, .parameters = {type, type}};
    const operation with = operation_of(strip->work, &op);
    step(strip, &with, offset);
    return;
  }
  for (const field *part = type->fields; part < type->fields + type->field_count; part++)
    for (size_t item = 0; item < part->count; item++)
      visit_numbers(strip, step, part->type, offset + part->offset + item * part->type->size);
}

static void gather_column(const columns *strip, char *to, size_t size, size_t offset) {
  copy_strided(to, (int64_t)size, strip->in + offset, (int64_t)strip->op->result->size, size, strip->count);
}

static void scatter_column(const columns *strip, const char *from, size_t size, size_t offset) {
  copy_strided(strip->out + offset, (int64_t)strip->op->result->size, from, (int64_t)size, size, strip->count);
}

static void map_column(columns *strip, const operation *with, size_t offset) {
  copy_strided(strip->left, (int64_t)with->size, strip->first + offset, strip->first_step, with->size, strip->count);
  gather_column(strip, strip->right, with->size, offset);
  apply_function(strip->work, with->op, strip->left, (const void *[]){strip->left, strip->right}, strip->count);
  scatter_column(strip, strip->left, with->size, offset);
}

static void fold_column(columns *strip, const operation *with, size_t offset) {
  gather_column(strip, strip->left, with->size, offset);
  fold(with, strip->left, strip->left, strip->count);
  if (strip->first) combine(with, strip->left, memcpy(strip->right, strip->first + offset, with->size), strip->left);
  memcpy(strip->out + offset, strip->left, with->size);
}

// A later strip starts one element early, at the result so far.
static void scan_column(columns *strip, const operation *with, size_t offset) {
  const size_t lead = strip->first != NULL, length = lead + strip->count;
  if (lead) memcpy(strip->left, strip->first + offset, with->size);
  gather_column(strip, strip->left + lead * with->size, with->size, offset);
  scan_pieces(with, strip->left, strip->left, strip->heads ? strip->heads - lead : NULL, length, length);
  scatter_column(strip, strip->left + lead * with->size, with->size, offset);
}

static void begin_strip(columns *strip, struct work *work, const function *op, const void *in, size_t done,
                        size_t count) {
  strip->work = work;
  strip->op = op;
  strip->in = (const char *)in + done * op->result->size;
  strip->count = count - done < STRIP ? count - done : STRIP;
}

void map_by_fields(struct work *work, const function *op, void *out, const void *a, size_t a_step, const void *b,
                   size_t count) {
  columns strip;
  for (size_t done = 0; done < count; done += STRIP) {
    begin_strip(&strip, work, op, b, done, count);
    strip.out = (char *)out + done * op->result->size;
    strip.first = (const char *)a + done * a_step;
    strip.first_step = (int64_t)a_step;
    visit_numbers(&strip, map_column, op->result, 0);
  }
}

void fold_by_fields(struct work *work, const function *op, void *out, const void *in, size_t count) {
  columns strip;
  for (size_t done = 0; done < count; done += STRIP) {
    begin_strip(&strip, work, op, in, done, count);
    strip.out = out;
    strip.first = done > 0 ? out : NULL;
    visit_numbers(&strip, fold_column, op->result, 0);
  }
}

void scan_by_fields(struct work *work, const function *op, void *out, const void *in, const unsigned char *heads,
                    size_t count) {
  columns strip;
  for (size_t done = 0; done < count; done += STRIP) {
    begin_strip(&strip, work, op, in, done, count);
    strip.out = (char *)out + done * op->result->size;
    strip.first = done > 0 ? strip.out - op->result->size : NULL;
    strip.heads = heads ? heads + done : NULL;
    visit_numbers(&strip, scan_column, op->result, 0);
  }
}
