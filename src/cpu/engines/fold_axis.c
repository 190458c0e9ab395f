// Reduces or scans along an axis. A line is the elements that one result depends on, and a slab is the lines that lie
// side by side. There are three methods, so that each loop that runs is a long one.
#include "cpu/engines/engines.h"
#include "cpu/runtime/faults.h"
#include "cpu/runtime/memory.h"
#include "cpu/runtime/simd.h"
#include "cpu/tiles/operators.h"
#include "cpu/tiles/tiles.h"

enum {
  FEWEST_WIDE_LINES = 32,
  SHORTEST_LONG_LINE = 64,
  WIDEST_STRIP_BYTES = 8 << 10,
  NARROWEST_STRIP_BYTES = 512,
  LONGEST_PREFETCHED_BYTES = 2 << 10,
  PREFETCHED_ROWS = 2,
  READ_BYTES = 16 << 10,
  FEWEST_READ = 16, // rows or slabs at a time
  UNIT_BYTES = 512 << 10,
  MOST_UNITS = 1024,
  ENOUGH_SCANNED_UNITS = 8, // since cutting the axis costs a scan another pass
  SHORTEST_CHUNK = 16,
  UNITS_FOR_A_THREAD = 8, // in a reduction, so that others can relieve a slow thread
};

typedef enum fold_method {
  ROW_BY_ROW,   // wide slabs: a strip of neighbouring lines takes each step together
  LINE_BY_LINE, // narrow slabs: each line of a tile is gathered, and folded alone
  SLAB_BY_SLAB, // small slabs: the same line of many slabs takes each step together
} fold_method;

typedef struct axis_state {
  const fold_axis_job *job;
  axis_cut cut;
  operation with;
  fold_method method;
  int64_t width, strips; // of a slab
  int64_t batch;         // the rows or slabs that are read at a time
  int64_t chunks, units, units_in_block;
  int64_t first_ceiling; // among the carries, or 0 if there are none
  bool scans_in_output;  // each row of results is built where it stays
  buffer read, written, ceilings, lanes[3];
} axis_state;

static fold_method method_for(const axis_cut *cut) {
  return cut->inner >= FEWEST_WIDE_LINES ? ROW_BY_ROW : cut->length >= SHORTEST_LONG_LINE ? LINE_BY_LINE : SLAB_BY_SLAB;
}

static int64_t units_wanted(const axis_cut *cut, size_t size) {
  const int64_t units = parts_needed(cut->outer * cut->length * cut->inner, elements_in(UNIT_BYTES, size));
  return units < MOST_UNITS ? units : MOST_UNITS;
}

// Enough for `units` in all, if the rows are that wide. Strips never change a result, so they may depend on the
// threads.
static int64_t strips_for(const axis_cut *cut, size_t size, int64_t units) {
  const int64_t fewest = parts_needed(cut->inner, elements_in(WIDEST_STRIP_BYTES, size));
  const int64_t most = parts_needed(cut->inner, elements_in(NARROWEST_STRIP_BYTES, size));
  const int64_t wanted = parts_needed(units, cut->outer);
  return wanted < fewest ? fewest : wanted < most ? wanted : most;
}

// A scan prefers narrow strips to chunks.
static int64_t chunk_for(const axis_cut *cut, size_t size) {
  const int64_t units = cut->outer * strips_for(cut, size, cut->scans ? units_wanted(cut, size) : 1);
  if (method_for(cut) == SLAB_BY_SLAB || (cut->scans && units >= ENOUGH_SCANNED_UNITS)) return cut->length;
  const int64_t chunk = parts_needed(cut->length, parts_needed(units_wanted(cut, size), units));
  return chunk < SHORTEST_CHUNK ? SHORTEST_CHUNK : chunk;
}

// The engine cuts a reduction by itself, so that one team runs both of its passes.
int64_t cpu_axis_chunk(const axis_cut *cut, size_t size) { return cut->scans ? chunk_for(cut, size) : cut->length; }

// ---- Lines that take each step together

// Two buffers take turns, since a loop whose output is its input may not be the vectorised one.
typedef struct running_folds {
  const operation *with;
  size_t count;
  bool exist;
  void *now, *before;
} running_folds;

static running_folds start_folds(const axis_state *state, const worker *self, size_t count, const void *init) {
  const running_folds folds = {&state->with, count, init != NULL, worker_buffer(self, state->lanes[0]),
                               worker_buffer(self, state->lanes[1])};
  if (init) copy_strided(folds.now, (int64_t)state->with.size, init, 0, state->with.size, count);
  return folds;
}

static void extend_folds(running_folds *folds, const void *next) {
  void *const older = folds->before;
  folds->before = folds->now;
  folds->now = older;
  if (folds->exist)
    apply_function(folds->with->work, folds->with->op, folds->now, (const void *[]){folds->before, next}, folds->count);
  else
    memcpy(folds->now, next, folds->count * folds->with->size);
  folds->exist = true;
}

static const void *scanned(const axis_state *state, const running_folds *folds) {
  return state->cut.is_exclusive ? folds->before : folds->now;
}

// One strip of one chunk of one slab.
typedef struct unit {
  int64_t first; // the position of its first element
  int64_t rows, result;
  bool has_carries;
  running_folds folds;
} unit;

// They are repeated for each row of a batch.
static void read_ceilings(const axis_state *state, const worker *self, const unit *own) {
  const tile at = tile_of(self, state->first_ceiling + own->result, own->folds.count);
  const size_t row_bytes = at.count * state->with.size;
  char *first = worker_buffer(self, state->ceilings);
  tile_read_into(&at, state->job->carries, first);
  copy_strided(first + row_bytes, (int64_t)row_bytes, first, 0, row_bytes, (size_t)state->batch - 1);
}

static void write_scanned(const axis_state *state, const tile *at, const void *sums) {
  if (state->first_ceiling) {
    const impel_type *type = state->job->in->type;
    const function lower = {FUNCTION_MIN, .arity = 2, .result = type, .parameters = {type, type}};
    void *capped = worker_buffer(at->worker, state->written);
    apply_function(state->with.work, &lower, capped, (const void *[]){sums, worker_buffer(at->worker, state->ceilings)},
                   at->count);
    sums = capped;
  }
  tile_write(at, state->job->out, sums);
}

static unit start_unit(const axis_state *state, const worker *self, int64_t number) {
  const axis_cut *cut = &state->cut;
  const int64_t chunk = number / state->strips;
  const interval lines = part_of(number % state->strips, state->width, cut->inner);
  const interval rows = part_of(chunk % state->chunks, cut->chunk, cut->length);
  unit own = {(chunk / state->chunks * cut->length + rows.begin) * cut->inner + lines.begin, rows.end - rows.begin,
              chunk * cut->inner + lines.begin, cut->scans && rows.begin > 0,
              start_folds(state, self, (size_t)(lines.end - lines.begin), state->job->init)};
  const tile carries = tile_of(self, own.result - cut->inner, own.folds.count);
  if (own.has_carries) tile_read_into(&carries, state->job->carries, own.folds.now);
  own.folds.exist |= own.has_carries;
  if (state->first_ceiling) read_ceilings(state, self, &own);
  return own;
}

static void write_results(const axis_state *state, const worker *self, const unit *own) {
  const tile at = tile_of(self, own->result, own->folds.count);
  if (!state->cut.scans) tile_write(&at, state->job->out, own->folds.now);
}

// The processor does not foresee the jump from one narrow strip to the next.
// It must be inlined, since GCC drops a call of a function that only prefetches.
IMPEL_INLINE void prefetch_output(const view *out, int64_t first, size_t count) {
  const size_t bytes = count * out->type->size;
  if (!view_is_contiguous(out) || bytes > LONGEST_PREFETCHED_BYTES) return;
  for (size_t line = 0; line < bytes; line += CACHE_LINE) __builtin_prefetch(out->data + first * out->step + line, 1);
}

static bool adds_floats(const axis_state *state, const void *elements) {
  const impel_type *type = state->job->in->type;
  return !state->cut.scans && state->job->op->kind == FUNCTION_PLUS && (uintptr_t)elements % type->size == 0 &&
         (type->kind == IMPEL_KIND_FLOAT || type->kind == IMPEL_KIND_DOUBLE);
}

// Floats or doubles.
typedef struct stored_rows {
  void *sums;
  const void *first;
  size_t size, pitch, width, count; // the count of rows is a multiple of four
} stored_rows;

// Adds the rows in their order. A core fetches faster from four places at once, and the sums are stored less often.
#define ADD_ROWS(T, all)                                                                                           \
  for (size_t k = 0; k < all.count; k += 4) {                                                                      \
    const T *a = (const T *)all.first + k * all.pitch, *b = a + all.pitch, *c = b + all.pitch, *d = c + all.pitch; \
    T *restrict sums = all.sums;                                                                                   \
    for (size_t i = 0; i < all.width; i++) sums[i] = sums[i] + a[i] + b[i] + c[i] + d[i];                          \
  }

// The options of shared code vectorise the loop.
IMPEL_BEGIN_SHARED_CODE

IMPEL_INLINE void add_rows(const stored_rows all) {
  if (all.size == sizeof(float)) {
    ADD_ROWS(float, all)
  } else {
    ADD_ROWS(double, all)
  }
}

static void add_rows_portable(const stored_rows all) { add_rows(all); }
IMPEL_ON_X86(IMPEL_TARGET_avx2) static void add_rows_avx2(const stored_rows all) { add_rows(all); }
IMPEL_ON_X86(IMPEL_TARGET_avx512) static void add_rows_avx512(const stored_rows all) { add_rows(all); }

IMPEL_END_SHARED_CODE

// Adds most rows after the first, if they are stored floats. Returns how many.
static int64_t add_later_rows(const axis_state *state, const unit *own) {
  const view *in = state->job->in;
  const size_t size = in->type->size, pitch = (size_t)state->cut.inner, count = (size_t)(own->rows - 1) / 4 * 4;
  if (!view_is_contiguous(in) || !adds_floats(state, in->data) || count == 0) return 0;
  const stored_rows all = {
      own->folds.now, in->data + ((size_t)own->first + pitch) * size, size, pitch, own->folds.count, count};
  static void (*const levels[])(stored_rows) = {add_rows_portable, add_rows_avx2, add_rows_avx512};
  levels[simd_level()](all);
  return (int64_t)count;
}

IMPEL_ON_X86(__attribute__((target("prfchw"))))
static void fold_rows(const axis_state *state, const worker *self, int64_t number) {
  unit own = start_unit(state, self, number);
  for (int64_t row = 0; row < own.rows; row++) {
    if (state->cut.scans && state->strips > 1 && row + PREFETCHED_ROWS < own.rows)
      prefetch_output(state->job->out, own.first + (row + PREFETCHED_ROWS) * state->cut.inner, own.folds.count);
    tile at = tile_of(self, own.first + row * state->cut.inner, own.folds.count);
    if (state->scans_in_output) own.folds.before = tile_target(&at, state->job->out, NULL);
    extend_folds(&own.folds, tile_read(&at, state->job->in, worker_buffer(self, state->read)));
    if (state->cut.scans && !state->scans_in_output) write_scanned(state, &at, scanned(state, &own.folds));
    if (row == 0) row += add_later_rows(state, &own);
  }
  write_results(state, self, &own);
}

// Adds up a line from each quarter at a time. The quarters may overlap.
#define ADD_LINES(T)                                                                                   \
  const T start = init ? *(const T *)init : (T)-0.0, *in = lines;                                      \
  T *out = sums;                                                                                       \
  for (size_t a = 0, d = count - quarter, b = d / 3, c = 2 * d / 3; a < quarter; a++, b++, c++, d++) { \
    T own[] = {start, start, start, start};                                                            \
    for (size_t i = 0; i < length; i++)                                                                \
      own[0] += in[a * length + i], own[1] += in[b * length + i], own[2] += in[c * length + i],        \
          own[3] += in[d * length + i];                                                                \
    out[a] = own[0], out[b] = own[1], out[c] = own[2], out[d] = own[3];                                \
  }

static void add_lines(void *sums, const void *init, const void *lines, size_t size, size_t length, size_t count) {
  const size_t quarter = (count + 3) / 4;
  if (size == sizeof(float)) {
    ADD_LINES(float)
  } else {
    ADD_LINES(double)
  }
}

static void fold_slabs(const axis_state *state, const worker *self, int64_t number) {
  const axis_cut *cut = &state->cut;
  const interval slabs = part_of(number, state->batch, cut->outer);
  const size_t count = (size_t)(slabs.end - slabs.begin), size = state->with.size;
  const int64_t each = cut->length * cut->inner, step = (int64_t)size, written = cut->scans ? each : cut->inner;
  tile at = tile_of(self, slabs.begin * each, count * (size_t)each);
  const void *elements = tile_read(&at, state->job->in, worker_buffer(self, state->read));
  void *results = worker_buffer(self, state->written), *next = worker_buffer(self, state->lanes[2]);
  const bool adds_lines = cut->inner == 1 && adds_floats(state, elements);
  if (adds_lines) add_lines(results, state->job->init, elements, size, (size_t)each, count);
  for (int64_t line = 0; line < cut->inner && !adds_lines; line++) {
    running_folds folds = start_folds(state, self, count, state->job->init);
    for (int64_t k = line; k < each; k += cut->inner) {
      copy_strided(next, step, element_at(elements, k, size), each * step, size, count);
      extend_folds(&folds, next);
      if (cut->scans)
        copy_strided(element_at(results, k, size), each * step, scanned(state, &folds), step, size, count);
    }
    if (!cut->scans) copy_strided(element_at(results, line, size), written * step, folds.now, step, size, count);
  }
  at = tile_of(self, slabs.begin * written, count * (size_t)written);
  tile_write(&at, state->job->out, results);
}

// ---- Lines that go alone

// Continues `*total` over `count` elements. A scan works in `line`, which is `in` and has room for one more before it.
static void fold_line(const axis_state *state, void *total, bool exists, char *line, const void *in, size_t count) {
  const operation *with = &state->with;
  if (!state->cut.scans) {
    fold(with, exists ? line : total, in, count);
    if (exists) combine(with, total, total, line);
    return;
  }
  char *first = exists ? memcpy(line - with->size, total, with->size) : line;
  scan_pieces(with, first, first, NULL, count + exists, count + exists);
  memcpy(total, line + (count - 1) * with->size, with->size);
}

static bool commutes(const function *op) {
  return op->kind == FUNCTION_PLUS ||
         (op->kind != FUNCTION_USER && op->kind != FUNCTION_MINUS && type_is_integer(op->result));
}

// Folds the second half of the rows onto the first until one is left, so that no line is gathered.
static void fold_by_halves(running_folds *folds, const char *rows, size_t count, char *spare) {
  const size_t row_bytes = folds->count * folds->with->size;
  for (size_t half; (half = count / 2) > 0; count = half, rows = spare, spare += half * row_bytes) {
    if (count % 2) extend_folds(folds, rows + (count - 1) * row_bytes);
    apply_function(folds->with->work, folds->with->op, spare, (const void *[]){rows, rows + half * row_bytes},
                   half * folds->count);
  }
  extend_folds(folds, rows);
}

static void fold_lines(const axis_state *state, const worker *self, int64_t number) {
  const axis_cut *cut = &state->cut;
  const size_t size = state->with.size;
  const int64_t step = (int64_t)size, row_bytes = cut->inner * step;
  char *line = (char *)worker_buffer(self, state->lanes[2]) + size, *results = worker_buffer(self, state->written);
  unit own = start_unit(state, self, number);
  for (int64_t row = 0; row < own.rows; row += state->batch, own.folds.exist = true) {
    const size_t count = part_length(row, own.rows, state->batch);
    tile at = tile_of(self, own.first + row * cut->inner, count * (size_t)cut->inner);
    const char *elements = tile_read(&at, state->job->in, worker_buffer(self, state->read));
    if (!cut->scans && cut->inner > 1 && commutes(state->job->op)) {
      fold_by_halves(&own.folds, elements, count, results);
      continue;
    }
    for (int64_t k = 0; k < cut->inner; k++) {
      if (cut->inner > 1) copy_strided(line, step, elements + k * step, row_bytes, size, count);
      fold_line(state, element_at(own.folds.now, k, size), own.folds.exist, line, cut->inner > 1 ? line : elements,
                count);
      if (cut->scans) copy_strided(results + k * step, row_bytes, line - cut->is_exclusive * step, step, size, count);
    }
    if (cut->scans) write_scanned(state, &at, results);
  }
  write_results(state, self, &own);
}

static void fold_units(const axis_state *state, const worker *self, interval numbers) {
  static void (*const methods[])(const axis_state *, const worker *, int64_t) = {
      [ROW_BY_ROW] = fold_rows, [LINE_BY_LINE] = fold_lines, [SLAB_BY_SLAB] = fold_slabs};
  for (int64_t number = numbers.begin; number < numbers.end; number++) methods[state->method](state, self, number);
}

// The second pass, if it has a job, folds the totals of the first one's chunks.
static void run_passes(worker *self, void *context) {
  const axis_state *first = context, *second = first + 1;
  if (first->units <= self->count)
    fold_units(first, self, worker_share(self, first->units));
  else
    for (int64_t block; (block = worker_take(self, parts_needed(first->units, first->units_in_block))) >= 0;)
      fold_units(first, self, part_of(block, first->units_in_block, first->units));
  if (!second->job) return;
  worker_barrier(self);
  if (!has_faulted(self->work)) fold_units(second, self, worker_share(self, second->units));
}

// The lines are cut into enough strips for each thread to get `share` units.
static axis_state plan_pass(team *crew, const fold_axis_job *job, int64_t share) {
  const axis_cut *cut = job->cut;
  const size_t size = job->in->type->size;
  axis_state state = {job, *cut, operation_of(crew->work, job->op), method_for(cut), .batch = 1};
  state.chunks = parts_needed(cut->length, cut->chunk);
  const int64_t strips = strips_for(cut, size, crew->size > 1 ? parts_needed(share * crew->size, state.chunks) : 1);
  const int64_t even = parts_needed(cut->inner, strips),
                line = elements_in(CACHE_LINE, size); // threads should share none
  state.width = state.method == ROW_BY_ROW ? smaller(parts_needed(even, line) * line, cut->inner) : cut->inner;
  state.strips = parts_needed(cut->inner, state.width);
  const int64_t each = state.method == SLAB_BY_SLAB ? cut->length * cut->inner : state.width;
  if (state.method != ROW_BY_ROW) state.batch = FEWEST_READ + elements_in(READ_BYTES, (size_t)each * size);
  state.units =
      state.method == SLAB_BY_SLAB ? parts_needed(cut->outer, state.batch) : cut->outer * state.chunks * state.strips;
  state.units_in_block = parts_needed(state.units, MOST_UNITS);

  team_will_use(crew, job->out);
  state.read = team_reserve_spare(crew, job->in, state.batch * each);
  state.written = team_reserve(crew, (size_t)(state.batch * each) * size);
  const int64_t carried = cut->outer * state.chunks * cut->inner;
  if (job->carries && job->carries->length > carried) state.first_ceiling = carried;
  if (state.first_ceiling) state.ceilings = team_reserve(crew, (size_t)(state.batch * each) * size);
  state.scans_in_output = cut->scans && !cut->is_exclusive && !state.first_ceiling && view_is_contiguous(job->out) &&
                          !view_reads(job->in, job->out->data);
  for (int k = 0; k < 3; k++) state.lanes[k] = team_reserve(crew, (size_t)(state.width + state.batch) * size);
  return state;
}

static bool reduce_in_chunks(team *crew, const fold_axis_job *job, int64_t chunk) {
  const axis_cut *cut = job->cut;
  const int64_t chunks = parts_needed(cut->length, chunk), step = (int64_t)job->in->type->size;
  const axis_cut cuts[] = {{cut->outer, cut->length, cut->inner, .chunk = chunk},
                           {cut->outer, chunks, cut->inner, .chunk = chunks}};
  view totals = {VIEW_STORED, .type = job->in->type, .length = cut->outer * chunks * cut->inner, .step = step};
  totals.data = memory_get((size_t)(totals.length * step), crew->work->why);
  if (!totals.data) return false;
  const fold_axis_job jobs[] = {{&totals, job->in, .op = job->op, .cut = &cuts[0]},
                                {job->out, &totals, .op = job->op, .init = job->init, .cut = &cuts[1]}};
  axis_state passes[2];
  for (int k = 0; k < 2; k++) passes[k] = plan_pass(crew, &jobs[k], k == 0 ? UNITS_FOR_A_THREAD : 1);
  const bool ran = team_run(crew, run_passes, passes);
  memory_put(totals.data, (size_t)(totals.length * step));
  return ran;
}

bool cpu_fold_axis(struct work *work, const fold_axis_job *job) {
  const axis_cut *cut = job->cut;
  const size_t size = job->in->type->size;
  team crew = team_for(work, job->in->length, view_cost(job->in) + function_cost(job->op) + (cut->scans ? size : 0));
  const int64_t chunk = cut->scans || cut->chunk < cut->length ? cut->length : chunk_for(cut, size);
  if (chunk < cut->length) return reduce_in_chunks(&crew, job, chunk);
  axis_state passes[2] = {plan_pass(&crew, job, cut->scans)};
  return team_run(&crew, run_passes, passes);
}
