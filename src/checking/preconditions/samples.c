#include "checking/preconditions/samples.h"

#include "algorithms/segments.h"

int64_t sampled_position(int64_t k, int64_t count, int64_t length) {
  const int64_t stride = length / count, longer = length % count;
  const uint64_t jitter = (uint64_t)k * 0x9e3779b97f4a7c15U >> 16;
  return k * stride + (k < longer ? k : longer) + (int64_t)(jitter % (uint64_t)(stride + (k < longer)));
}

// A permute would need all of the range on one device.
static view *elements_one_by_one(call *c, view *range, const int64_t *positions, int64_t count) {
  view *elements = view_scratch(c, range->type, count);
  for (int64_t k = 0; k < count; k++)
    assign(c, view_slice(c, elements, k, k + 1), view_slice(c, range, positions[k], positions[k] + 1));
  return elements;
}

view *elements_at(call *c, view *range, const int64_t *positions, int64_t count) {
  if (call_is_chunked(c) && count < range->length) return elements_one_by_one(c, range, positions, count);
  view *there = view_scratch(c, INDEX_TYPE, count);
  if (call_is_ok(c)) call_move(c, there->data, c->place, positions, impel_host(), (size_t)count * sizeof *positions);
  return view_permute(c, range, there);
}

void *download(call *c, view *range) {
  range = contiguous(c, range);
  const size_t bytes = (size_t)range->length * range->type->size;
  void *here = call_memory_on(c, impel_host(), bytes);
  return here && call_move(c, here, impel_host(), range->data, c->place, bytes) ? here : NULL;
}

triples triples_of(call *c, const view *range, parts cut) {
  int64_t begin = 0, end = range->length;
  if (cut.offsets) {
    begin = fetch_integer(c, cut.offsets, 0);
    end = cut.offsets->length > 1 ? fetch_integer(c, cut.offsets, cut.offsets->length - 1) : begin;
  }
  const int64_t count = end - begin - 2;
  if (count <= 0 || !call_is_ok(c)) return (triples){0};
  if (cut.offsets) cut.runs = (runs){segment_starts(c, cut.offsets, begin, end), NULL};
  if (!cut.runs.keys) return (triples){begin, count, NULL};

  view *later = view_slice(c, cut.runs.keys, 1, count + 2);
  view *goes_on = cut.runs.equal ? VIEW_OF(c, cut.runs.equal, view_slice(c, cut.runs.keys, 0, count + 1), later)
                                 : negation(c, later);
  return (triples){begin, count,
                   VIEW_OF(c, builtin_function(c, FUNCTION_LOGICAL_AND, BOOL_TYPE), view_slice(c, goes_on, 0, count),
                           view_slice(c, goes_on, 1, count + 1))};
}

const char *function_in_words(call *c, const function *named) {
  enum { MOST_BYTES = 400 };
  const impel_declaration *declaration = named->user->declaration;
  char *words = call_memory(c, MOST_BYTES);
  if (!words) return "";
  snprintf(words, MOST_BYTES, "`%s` (%s:%d)", declaration->name, declaration->file, declaration->line);
  return words;
}
