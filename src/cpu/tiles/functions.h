// Calls any function, a user's or a built-in one, on contiguous elements.
#ifndef IMPEL_CPU_TILES_FUNCTIONS_H
#define IMPEL_CPU_TILES_FUNCTIONS_H

#include "cpu/runtime/simd.h"
#include "engine.h"

// A function's loops. Null for a built-in function of structs, which has none.
const impel_loops *loops_of(const function *applied);

// The best of a loop's variants that may run, or null.
static inline impel_loop *best_loop(const impel_levels variants) {
  impel_simd level = simd_level();
  while (level > IMPEL_SIMD_PORTABLE && !variants[level]) level--;
  return variants[level];
}

// out[i] = applied(in[0][i], in[1][i], ...), with `descending` honoured. `out` may be one of the inputs, element for
// element, and is null for an effect. After a fault it holds zeroes.
void apply_function(struct work *work, const function *applied, void *out, const void *const *in, size_t count);

// The same for all of a map whose inputs are contiguous.
void apply_to_stored(struct work *work, const view *map, void *out);

// The same for one pair of elements and an order or an equality.
static inline bool test_pair(struct work *work, const function *test, const void *a, const void *b) {
  bool result;
  apply_function(work, test, &result, (const void *[]){a, b}, 1);
  return result;
}

// changes[i] = !equal(keys[i], keys[i + 1]) for each i below `count`
void mark_changes(struct work *work, const function *equal, unsigned char *changes, const void *keys, size_t count);

// About how many bytes of streaming one call of a function costs, for team_for.
static inline size_t function_cost(const function *applied) {
  enum { USER_COST = 8, COST_WITH_SPANS = 64 };
  return applied->can_fault ? COST_WITH_SPANS : applied->kind == FUNCTION_USER ? USER_COST : 0;
}

#endif
