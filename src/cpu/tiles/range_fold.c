#include "cpu/tiles/range_fold.h"

#include "cpu/runtime/faults.h"

enum {
  TOTALS_BYTES = 1024,
  // A user's operator reads a tile in several places at once, and each stream must be long for the prefetcher to help.
  CHAINED_TILE_BYTES = IMPEL_CHAINS * ((16 << 10) + 4 * CACHE_LINE),
  MOST_ROWS = 128, // that a map adds up
};

// In a sum of a map, as in a dot product, memory would stand idle while each tile of results is folded.
static impel_loop *adding_loop(const function *op, const view *in) {
  if (op->kind != FUNCTION_PLUS || in->kind != VIEW_MAP || !suits_long_tiles(in) || in->function->kind != FUNCTION_USER)
    return NULL;
  for (int k = 0; k < in->child_count; k++)
    if (!view_is_contiguous(in->children[k])) return NULL;
  return best_loop(loops_of(in->function)->add);
}

// Each new tile costs the prefetcher a new start. The half row keeps the halves of a tile in different cache sets.
static int64_t added_tile_length(const view *in, int64_t row_length) {
  return (int64_t)part_length(0, in->length / FEWEST_LONG_TILES / row_length, MOST_ROWS) * row_length + row_length / 2;
}

range_fold range_fold_plan(team *crew, const function *op, const view *in) {
  const size_t size = in->type->size;
  range_fold plan = {.with = operation_of(crew->work, op), .in = in, .add = adding_loop(op, in)};
  plan.tile_length = op->kind == FUNCTION_USER ? elements_in(CHAINED_TILE_BYTES, size) : read_tile_length(in);
  plan.spare = team_reserve_spare(crew, in, plan.tile_length);
  if (plan.add) plan.tile_length = added_tile_length(in, plan.tile_length);
  if (in->length > plan.tile_length) {
    plan.most_totals = elements_in(TOTALS_BYTES, size) + 1;
    plan.totals = team_reserve(crew, (size_t)plan.most_totals * size);
  }
  return plan;
}

// Cuts both halves of a tile into rows, and adds up all rows. An odd element starts the first sum.
static void fold_rows(const range_fold *plan, const worker *self, void *result, const tile *whole) {
  const view *in = plan->in;
  const size_t size = plan->with.size;
  const int64_t row_length = elements_in(TILE_BYTES, size), half = (int64_t)whole->count / 2;
  const size_t sum_count = part_length(0, half > 0 ? half : 1, row_length);
  void *sums = worker_buffer(self, plan->spare);
  copy_strided(sums, (int64_t)size, size == sizeof(float) ? (void *)&(float){-0.0F} : &(double){-0.0}, 0, size,
               sum_count);
  const tile odd = tile_of(self, whole->first + 2 * half, whole->count % 2);
  tile_read_into(&odd, in, sums);
  impel_tile rows[2] = {{.out = sums}};
  for (int64_t done = 0; done < half; done += row_length) {
    rows[0].count = part_length(done, half, row_length);
    for (int k = 0; k < in->child_count; k++) {
      rows[0].in[k] = element_at(in->children[k]->data, whole->first + done, in->children[k]->type->size);
      rows[1].in[k] = element_at(rows[0].in[k], half, in->children[k]->type->size);
    }
    run_loop(self->work, in->function, plan->add, rows);
  }
  fold(&plan->with, result, sums, sum_count);
}

static void fold_tile(const range_fold *plan, const worker *self, void *result, int64_t first, int64_t end) {
  tile at = tile_of(self, first, part_length(first, end, plan->tile_length));
  if (plan->add)
    fold_rows(plan, self, result, &at);
  else
    fold(&plan->with, result, tile_read(&at, plan->in, worker_buffer(self, plan->spare)), at.count);
}

// The tiles' totals are gathered and folded in batches, which loses less precision than one running total.
void range_fold_run(const range_fold *plan, const worker *self, void *result, interval stretch) {
  if (stretch.end - stretch.begin <= plan->tile_length) {
    fold_tile(plan, self, result, stretch.begin, stretch.end);
    return;
  }
  void *totals = worker_buffer(self, plan->totals);
  int64_t count = 0;
  for (int64_t first = stretch.begin; first < stretch.end; first += plan->tile_length) {
    if (has_faulted(self->work)) return;
    if (count == plan->most_totals) {
      fold(&plan->with, totals, totals, (size_t)count);
      count = 1;
    }
    fold_tile(plan, self, element_at(totals, count++, plan->with.size), first, stretch.end);
  }
  fold(&plan->with, result, totals, (size_t)count);
}
