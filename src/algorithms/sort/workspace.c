#include "algorithms/sort/workspace.h"

workspace workspace_new(call *c, int64_t length, size_t row_bytes) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(length, row_bytes, &bytes) || __builtin_add_overflow(bytes, WORKSPACE_PADDING, &bytes))
    REFUSE(c, LIMIT, "%lld elements of %zu bytes are more than any memory holds.", (long long)length, row_bytes);
  char *memory = call_memory_on(c, c->place, bytes);
  return (workspace){memory, memory ? bytes : 0};
}

char *workspace_take(workspace *from, const impel_type *type, int64_t length) {
  if (from->bytes == 0 || (size_t)length > from->bytes / type->size) return NULL;
  const size_t skipped = -(uintptr_t)from->memory % SPARE_ALIGNMENT, bytes = (size_t)length * type->size;
  const size_t used = skipped + bytes + -bytes % SPARE_ALIGNMENT;
  if (used > from->bytes) return NULL;
  char *taken = from->memory + skipped;
  *from = (workspace){from->memory + used, from->bytes - used};
  return taken;
}

view *workspace_array(call *c, workspace *from, const impel_type *type, int64_t length) {
  char *memory = workspace_take(from, type, length);
  if (!memory) return view_scratch(c, type, length);
  view *array = view_new(c, VIEW_STORED, type, length, 0);
  array->data = memory;
  array->step = (int64_t)type->size;
  return array;
}

view *workspace_copy(call *c, workspace *from, view *range) {
  view *copy = view_limited_as(workspace_array(c, from, range->type, range->length), range);
  copy->argument = range->argument;
  assign(c, copy, range);
  return copy;
}
