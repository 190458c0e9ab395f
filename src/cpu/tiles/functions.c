#include "cpu/tiles/functions.h"

#include "cpu/runtime/faults.h"
#include "cpu/tiles/builtin/builtin.h"
#include "cpu/tiles/builtin/by_fields.h"
#include "cpu/tiles/elements.h"
#include "cpu/tiles/fields.h"
#include "cpu/tiles/keys/keys.h"
#include "cpu/tiles/keys/probe.h"

const impel_loops *loops_of(const function *applied) {
  if (applied->kind == FUNCTION_USER) return &applied->user->loops;
  const impel_type *type = applied->parameters[0];
  if (!type_is_number(type) || applied->kind == FUNCTION_HASH || part_count(applied) > 0) return NULL;
  if (type->kind > IMPEL_KIND_LONG_DOUBLE) return other_loops(applied->kind, type->kind, applied->descending);
  if (!type_is_float(type)) return integer_loops(applied->kind, type->kind);
  return applied->descending ? float_descending_loops(type->kind) : float_loops(applied->kind, type->kind);
}

static void choose_by_fields(char *out, const impel_type *type, bool largest, element_pairs pairs) {
  bool takes_b[MOST_COMPARED];
  const element_pairs swapped = {pairs.b, pairs.a, type->size, type->size, pairs.count};
  order_by_fields(takes_b, type, false, largest ? pairs : swapped);
  for (size_t i = 0; i < pairs.count; i++)
    copy_element(out + i * type->size, (takes_b[i] ? pairs.b : pairs.a) + i * type->size, type->size);
}

static void apply_by_fields(const function *applied, char *out, const char *a, const char *b, size_t count) {
  const impel_type *type = applied->parameters[0];
  for (size_t done = 0; done < count; done += MOST_COMPARED) {
    const element_pairs pairs = {a + done * type->size, b + done * type->size, type->size, type->size,
                                 count - done < MOST_COMPARED ? count - done : MOST_COMPARED};
    void *results = out + done * applied->result->size;
    if (applied->kind == FUNCTION_LESS)
      order_by_fields(results, type, applied->descending, pairs);
    else if (applied->kind == FUNCTION_EQUAL)
      equate_by_fields(results, type, pairs);
    else
      choose_by_fields(results, type, applied->kind == FUNCTION_MAX, pairs);
  }
}

void apply_function(struct work *work, const function *applied, void *out, const void *const *in, size_t count) {
  if (count == 0) return;
  const impel_loops *loops = loops_of(applied);
  if (!loops) {
    if (applied->kind == FUNCTION_HASH)
      hash_keys(out, applied->parameters[0], in[0], count);
    else if (applied->kind == FUNCTION_PROBE)
      probe_hashes(out, applied->parts[0]->captures, in[0], count);
    else if (applied->kind == FUNCTION_LOOKUP)
      look_up_keys(work, applied, out, in[0], in[1], count);
    else if (works_by_fields(applied))
      map_by_fields(work, applied, out, in[0], applied->result->size, in[1], count);
    else
      apply_by_fields(applied, out, in[0], in[1], count);
    return;
  }
  impel_tile elements;
  elements.out = out;
  elements.count = count;
  for (int k = 0; k < applied->arity; k++) elements.in[k] = in[k];
  if (applied->descending && (applied->kind == FUNCTION_USER || !type_is_float(applied->parameters[0]))) {
    elements.in[0] = in[1];
    elements.in[1] = in[0];
  }
  if (!run_loop(work, applied, best_loop(loops->map), &elements) && out) memset(out, 0, count * applied->result->size);
}

void apply_to_stored(struct work *work, const view *map, void *out) {
  const function *applied = map->function;
  impel_tile elements;
  elements.out = out;
  elements.count = (size_t)map->length;
  elements.in[0] = map->children[0]->data;
  for (int k = 1; k < map->child_count; k++) elements.in[k] = map->children[k]->data;
  if (applied->kind != FUNCTION_USER || applied->descending || elements.count == 0)
    apply_function(work, applied, out, elements.in, elements.count);
  else if (!run_loop(work, applied, best_loop(loops_of(applied)->map), &elements) && out)
    memset(out, 0, elements.count * applied->result->size);
}

void mark_changes(struct work *work, const function *equal, unsigned char *changes, const void *keys, size_t count) {
  if (count == 0) return;
  apply_function(work, equal, changes, (const void *[]){keys, element_at(keys, 1, equal->parameters[0]->size)}, count);
  flip_flags(changes, count);
}
