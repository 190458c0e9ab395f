#include "cpu/tiles/operators.h"

#include "cpu/runtime/faults.h"
#include "cpu/tiles/builtin/by_fields.h"
#include "cpu/tiles/fields.h"

static bool run(struct work *work, const function *running, const impel_levels variants, void *out, const void *in,
                const void *second, size_t count) {
  impel_tile elements;
  elements.out = out;
  elements.in[0] = in;
  elements.in[1] = second;
  elements.count = count;
  return run_loop(work, running, best_loop(variants), &elements);
}

// Compares a window of elements with the best so far. The window doubles while none wins, so the time is linear.
static size_t extreme_by_fields(const impel_type *type, bool descending, bool largest, const char *in, size_t count) {
  const size_t size = type->size;
  size_t best = 0;
  for (size_t next = 1, window = 1; next < count;) {
    if (window > count - next) window = count - next;
    const char *holder = in + best * size, *others = in + next * size;
    bool wins[MOST_COMPARED];
    order_by_fields(wins, type, descending,
                    largest ? (element_pairs){holder, others, 0, size, window}
                            : (element_pairs){others, holder, size, 0, window});
    const size_t winner = find_element(wins, &(bool){true}, 1, window);
    if (winner < window) {
      best = next + winner;
      next = best + 1;
      window = 1;
    } else {
      next += window;
      window = 2 * window < MOST_COMPARED ? 2 * window : MOST_COMPARED;
    }
  }
  return best;
}

// For these, the built-in minimum or maximum gives the very bytes of the first extreme.
static bool has_extreme_operator(const function *less) {
  const impel_type *type = less->parameters[0];
  return less->kind != FUNCTION_USER && type_is_number(type) && type->size <= sizeof(uint64_t) &&
         !(less->descending && type_is_float(type));
}

static size_t extreme_by_user(struct work *work, const function *less, bool largest, const char *in, size_t count) {
  const impel_loops *loops = loops_of(less);
  const size_t size = less->parameters[0]->size;
  size_t best = 0;
  if (loops->smallest[IMPEL_SIMD_PORTABLE]) {
    run(work, less, largest != less->descending ? loops->largest : loops->smallest, &best, in, NULL, count);
    return best;
  }
  for (size_t i = 1; i < count; i++)
    if (test_pair(work, less, in + (largest ? best : i) * size, in + (largest ? i : best) * size)) best = i;
  return best;
}

size_t extreme_position(struct work *work, const function *less, bool largest, const void *in, size_t count) {
  const impel_type *type = less->parameters[0];
  if (less->kind == FUNCTION_USER) return extreme_by_user(work, less, largest, in, count);
  if (!has_extreme_operator(less)) return extreme_by_fields(type, less->descending, largest, in, count);
  uint64_t value;
  extreme_element(work, less, largest, &value, in, count);
  return find_element(in, &value, type->size, count - 1);
}

void extreme_element(struct work *work, const function *less, bool largest, void *out, const void *in, size_t count) {
  const impel_type *type = less->parameters[0];
  if (has_extreme_operator(less)) {
    const function choose = {.kind = largest != less->descending ? FUNCTION_MAX : FUNCTION_MIN, .parameters = {type}};
    run(work, &choose, loops_of(&choose)->reduce, out, in, NULL, count);
  } else {
    copy_element(out, element_at(in, (int64_t)extreme_position(work, less, largest, in, count), type->size),
                 type->size);
  }
}

void fold(const operation *with, void *out, const void *in, size_t count) {
  const function *op = with->op;
  if (with->loops) {
    run(with->work, op, with->loops->reduce, out, in, NULL, count);
  } else if (works_by_fields(op)) {
    fold_by_fields(with->work, op, out, in, count);
  } else if (op->kind != FUNCTION_USER) {
    const size_t best = extreme_by_fields(op->result, false, op->kind == FUNCTION_MAX, in, count);
    copy_element(out, element_at(in, (int64_t)best, with->size), with->size);
  } else {
    copy_element(out, in, with->size);
    for (size_t i = 1; i < count; i++) combine(with, out, out, element_at(in, (int64_t)i, with->size));
  }
}

void prepend(const operation *with, void *out, const void *first, const void *in, size_t count) {
  if (count == 0) return;
  if (!first) {
    if (out != in) memcpy(out, in, count * with->size);
  } else if (with->loops) {
    run(with->work, with->op, with->loops->prepend, out, in, first, count);
  } else if (works_by_fields(with->op)) {
    map_by_fields(with->work, with->op, out, first, 0, in, count);
  } else {
    for (size_t at = 0; at < count * with->size; at += with->size)
      combine(with, (char *)out + at, first, (const char *)in + at);
  }
}

static void scan_piece(const operation *with, char *out, const char *in, const unsigned char *heads, size_t count) {
  if (with->loops) {
    run(with->work, with->op, heads ? with->loops->scan_runs : with->loops->scan, out, in, heads, count);
    return;
  }
  if (works_by_fields(with->op)) {
    scan_by_fields(with->work, with->op, out, in, heads, count);
    return;
  }
  for (size_t i = 0, at = 0; i < count; i++, at += with->size) {
    if (i == 0 || (heads && heads[i]))
      copy_element(out + at, in + at, with->size);
    else
      combine(with, out + at, out + at - with->size, in + at);
  }
}

void scan_pieces(const operation *with, void *out, const void *in, const unsigned char *heads, size_t count,
                 size_t piece) {
  const bool has_chains = !heads && with->loops && with->loops->scan_chains[IMPEL_SIMD_PORTABLE];
  for (size_t done = 0; done < count;) {
    char *to = element_at(out, (int64_t)done, with->size);
    const char *from = element_at(in, (int64_t)done, with->size);
    if (has_chains && count - done >= IMPEL_CHAINS * piece) {
      run(with->work, with->op, with->loops->scan_chains, to, from, NULL, piece);
      done += IMPEL_CHAINS * piece;
    } else {
      scan_piece(with, to, from, heads ? heads + done : NULL, count - done < piece ? count - done : piece);
      done += piece;
    }
  }
}
