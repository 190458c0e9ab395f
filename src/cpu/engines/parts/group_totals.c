// Sums go straight to their totals, floats as doubles, and so do the extremes of most numbers. For any other operator a
// tile's values are lined up group by group, each behind its total so far, so that the operator's own loops can fold
// them.
#include "cpu/engines/parts/group_totals.h"

#include "cpu/runtime/faults.h"

enum { WORD = sizeof(uint64_t), MOST_IN_A_PART = 8, SHORTEST_FOLDED_RUN = 16 };
enum { READ_BYTES = 12 << 10, READ_MULTIPLE = 32 }; // of terms at once, which leaves vector loops no remainder

// An addition waits for the one before it to the same total. So the rows of few groups take turns at several totals.
enum { LANES = 4, MOST_GROUPS_IN_LANES = 32 };

// False if a number does not fit a word.
static bool list_parts(group_totals *plan, const impel_type *type, size_t offset) {
  for (const field *each = type->fields; each && each < type->fields + type->field_count; each++)
    for (size_t item = 0; item < each->count; item++)
      if (!list_parts(plan, each->type, offset + each->offset + item * each->type->size)) return false;
  if (type->field_count > 0) return true;
  if (type->size > WORD || type->kind == IMPEL_KIND_BOOL || type_is_half(type)) return false;
  summed_part *last = plan->part_count > 0 ? &plan->parts[plan->part_count - 1] : NULL;
  if (last && last->type == type && last->count < MOST_IN_A_PART && last->offset + last->count * type->size == offset)
    last->count++;
  else
    plan->parts[plan->part_count++] = (summed_part){type, offset, plan->total_bytes / WORD, 1};
  plan->total_bytes += WORD;
  return true;
}

// The first term of a new group is its first total. In the built-in order, NaNs go last.
#define DEFINE_EXTREME(name, T, low, high)                                                                 \
  static void name(void *room, const uint32_t *groups, const void *values, size_t count, uint32_t known) { \
    __typeof__(T) *totals = room;                                                                          \
    const T *terms = values;                                                                               \
    for (size_t i = 0; i < count; i++) {                                                                   \
      const T term = terms[i], total = groups[i] == known ? term : totals[groups[i]];                      \
      known += groups[i] == known;                                                                         \
      totals[groups[i]] = ((low == low) & !(high <= low)) ? term : total;                                  \
    }                                                                                                      \
  }
#define DEFINE_EXTREMES(KIND, T) DEFINE_EXTREME(min_##KIND, T, term, total) DEFINE_EXTREME(max_##KIND, T, total, term)
#define PICK_EXTREME(KIND, T) \
  if (op->result->kind == IMPEL_KIND_##KIND) return op->kind == FUNCTION_MIN ? min_##KIND : max_##KIND;
#define EACH_COMMON_KIND(X) \
  X(INT32, int32_t) X(UINT32, uint32_t) X(INT64, int64_t) X(UINT64, uint64_t) X(FLOAT, float) X(DOUBLE, double)

EACH_COMMON_KIND(DEFINE_EXTREMES) // NOLINT(misc-redundant-expression)

static extreme_loop *extreme_loop_for(const function *op) {
  if (op->kind != FUNCTION_MIN && op->kind != FUNCTION_MAX) return NULL;
  EACH_COMMON_KIND(PICK_EXTREME)
  return NULL;
}

void group_totals_reserve(group_totals *plan, team *crew, const fold_groups_job *job, int64_t expected, size_t groups) {
  const function *op = job->op;
  const view *values = job->values;
  const bool widens = op->kind == FUNCTION_PLUS && op->result->kind == IMPEL_KIND_INT64 &&
                      values->kind == VIEW_CONVERT && values->children[0]->type->kind == IMPEL_KIND_INT32;
  *plan = (group_totals){.with = operation_of(crew->work, op), .terms = widens ? values->children[0] : values};
  plan->lanes = expected <= MOST_GROUPS_IN_LANES ? LANES : 1;
  plan->read_length = (int64_t)part_length(0, elements_in(READ_BYTES, plan->terms->type->size), MOST_KEYS_AT_ONCE);
  plan->read_length -= plan->read_length % READ_MULTIPLE;
  plan->tile_length = MOST_KEYS_AT_ONCE;
  if (op->kind != FUNCTION_PLUS || !list_parts(plan, op->result, 0)) {
    plan->part_count = 0;
    plan->total_bytes = op->result->size;
    plan->lanes = 1;
    plan->tile_length = plan->read_length;
    plan->keep_extremes = extreme_loop_for(op);
    plan->cursors = team_reserve(crew, groups * sizeof(uint32_t));
    plan->lined_up = team_reserve(crew, 2 * (size_t)plan->tile_length * op->result->size);
  }
  // A processor hands a stored vector on to the next load only slowly if it is not aligned.
  if (plan->lanes > 1 && plan->total_bytes > 2 * WORD) plan->total_bytes = whole_lines(plan->total_bytes);
  plan->spare = team_reserve_spare(crew, plan->terms, plan->read_length);
  plan->totals = team_reserve(crew, groups * plan->lanes * plan->total_bytes);
}

typedef struct summing {
  char *totals, *values; // of the part's first number
  size_t total_step, value_step;
  const uint32_t *groups;
  size_t count;
} summing;

// Each width gets a loop of its own, and so does a value that is one number.
#define DEFINE_SUMS(name, T, Total, zero)                                                                             \
  IMPEL_INLINE void add_##name##_by(summing rows, size_t width) {                                                     \
    _Pragma("GCC unroll 2") for (size_t i = 0; i < rows.count; i++) {                                                 \
      Total *total = (Total *)(rows.totals + rows.groups[i] * rows.total_step);                                       \
      const char *terms = rows.values + i * rows.value_step;                                                          \
      Total sums[MOST_IN_A_PART];                                                                                     \
      _Pragma("GCC unroll 8") for (size_t k = 0; k < width; k++) {                                                    \
        T term;                                                                                                       \
        memcpy(&term, terms + k * sizeof term, sizeof term);                                                          \
        sums[k] = total[k] + term;                                                                                    \
      }                                                                                                               \
      _Pragma("GCC unroll 8") for (size_t k = 0; k < width; k++) total[k] = sums[k];                                  \
    }                                                                                                                 \
  }                                                                                                                   \
  static inline void add_##name(summing rows, size_t width, size_t known, size_t met) {                               \
    for (size_t group = known; group < met; group++)                                                                  \
      for (size_t k = 0; k < width; k++) ((Total *)(rows.totals + group * rows.total_step))[k] = zero;                \
    switch (rows.value_step == sizeof(T) ? 0 : width) {                                                               \
    case 0: add_##name##_by((summing){rows.totals, rows.values, WORD, sizeof(T), rows.groups, rows.count}, 1); break; \
    case 1: add_##name##_by(rows, 1); break;                                                                          \
    case 2: add_##name##_by(rows, 2); break;                                                                          \
    case 3: add_##name##_by(rows, 3); break;                                                                          \
    case 4: add_##name##_by(rows, 4); break;                                                                          \
    case 5: add_##name##_by(rows, 5); break;                                                                          \
    case 6: add_##name##_by(rows, 6); break;                                                                          \
    case 7: add_##name##_by(rows, 7); break;                                                                          \
    default: add_##name##_by(rows, MOST_IN_A_PART);                                                                   \
    }                                                                                                                 \
  }                                                                                                                   \
  static void write_##name(summing rows, size_t width, size_t lanes) {                                                \
    for (size_t i = 0; i < rows.count; i++)                                                                           \
      for (size_t k = 0; k < width; k++) {                                                                            \
        Total sum = zero;                                                                                             \
        for (size_t lane = i * lanes; lane < (i + 1) * lanes; lane++)                                                 \
          sum += ((Total *)(rows.totals + lane * rows.total_step))[k];                                                \
        memcpy(rows.values + i * rows.value_step + k * sizeof(T), &(T){(T)sum}, sizeof(T));                           \
      }                                                                                                               \
  }

// NOLINTBEGIN(bugprone-macro-parentheses)
DEFINE_SUMS(bytes, uint8_t, uint64_t, 0)
DEFINE_SUMS(shorts, uint16_t, uint64_t, 0)
DEFINE_SUMS(ints, uint32_t, uint64_t, 0)
DEFINE_SUMS(longs, uint64_t, uint64_t, 0)
DEFINE_SUMS(floats, float, double, -0.0)
DEFINE_SUMS(doubles, double, double, -0.0)
// NOLINTEND(bugprone-macro-parentheses)

#define BY_TYPE(verb, type)                                                    \
  (type_is_float(type) ? (type)->size == WORD ? verb##_doubles : verb##_floats \
   : (type)->size == 1 ? verb##_bytes                                          \
   : (type)->size == 2 ? verb##_shorts                                         \
   : (type)->size == 4 ? verb##_ints                                           \
                       : verb##_longs)

static summing summing_of(const group_totals *plan, const worker *self, const summed_part *part, const char *values,
                          const uint32_t *groups, size_t count) {
  return (summing){(char *)worker_buffer(self, plan->totals) + part->first_word * WORD,
                   (char *)values + part->offset,
                   plan->total_bytes,
                   plan->with.size,
                   groups,
                   count};
}

// A cursor counts its group's values, then shows where the next one goes, and is 0 between tiles.
static void fold_lined_up(const group_totals *plan, const worker *self, const uint32_t *groups, const char *values,
                          size_t count, uint32_t known, uint32_t met) {
  char *totals = worker_buffer(self, plan->totals), *lined_up = worker_buffer(self, plan->lined_up);
  uint32_t *cursors = worker_buffer(self, plan->cursors);
  uint32_t present[MOST_KEYS_AT_ONCE + 1];
  unsigned char heads[2 * MOST_KEYS_AT_ONCE] = {0};
  const size_t size = plan->with.size;
  size_t run_count = 0, length = 0;
  memset(cursors + known, 0, (met - known) * sizeof *cursors);
  for (size_t i = 0; i < count; i++) {
    present[run_count] = groups[i];
    run_count += cursors[groups[i]]++ == 0;
  }
  for (size_t run = 0; run < run_count; run++) {
    const uint32_t group = present[run], members = cursors[group];
    heads[length] = 1;
    if (group < known) copy_element(lined_up + length++ * size, totals + group * size, size);
    cursors[group] = (uint32_t)length;
    length += members;
  }
  for (size_t i = 0; i < count; i++) copy_element(lined_up + cursors[groups[i]]++ * size, values + i * size, size);

  const bool scans = run_count * SHORTEST_FOLDED_RUN > count;
  if (scans) scan_pieces(&plan->with, lined_up, lined_up, heads, length, length);
  for (size_t run = 0, begin = 0; run < run_count; run++) {
    const size_t group = present[run], end = cursors[group];
    if (scans)
      copy_element(totals + group * size, lined_up + (end - 1) * size, size);
    else
      fold(&plan->with, totals + group * size, lined_up + begin * size, end - begin);
    cursors[group] = 0;
    begin = end;
  }
}

// A pass of its own would wait for memory with nothing else to do.
static void add_widened(uint64_t *totals, const uint32_t *groups, const int32_t *terms, size_t count) {
  enum { LINE = CACHE_LINE / sizeof *terms };
  size_t i = 0;
  for (; i + LINE <= count; i += LINE) {
    prefetch_ahead(terms + i, MOST_KEYS_AT_ONCE * sizeof *terms);
    UNROLLED for (size_t k = i; k < i + LINE; k++) totals[groups[k]] += (uint64_t)terms[k];
  }
  for (; i < count; i++) totals[groups[i]] += (uint64_t)terms[i];
}

#ifdef __x86_64__
// Wider vectors halve the stores for a struct of doubles.
IMPEL_TARGET_avx2 __attribute__((flatten)) static void add_doubles_avx2(summing rows, size_t width, size_t known,
                                                                        size_t met) {
  add_doubles(rows, width, known, met);
}
#endif

static void add_terms(const group_totals *plan, const worker *self, const uint32_t *groups, const char *terms,
                      size_t count, size_t known, size_t met) {
  if (plan->terms->type->size < plan->with.size) {
    uint64_t *totals = worker_buffer(self, plan->totals);
    memset(totals + known, 0, (met - known) * sizeof *totals);
    add_widened(totals, groups, (const int32_t *)terms, count);
    return;
  }
  for (const summed_part *part = plan->parts; part < plan->parts + plan->part_count; part++) {
    void (*add)(summing, size_t, size_t, size_t) = BY_TYPE(add, part->type);
    IMPEL_ON_X86(if (add == add_doubles && simd_level() >= IMPEL_SIMD_AVX2) add = add_doubles_avx2;)
    add(summing_of(plan, self, part, terms, groups, count), part->count, known, met);
  }
}

static void spread_over_lanes(uint32_t *groups, size_t count) {
  typedef uint32_t lane_numbers __attribute__((vector_size(LANES * sizeof(uint32_t)), aligned(4), may_alias));
#pragma GCC unroll 4
  for (size_t i = 0; i < count / LANES; i++)
    ((lane_numbers *)groups)[i] = ((lane_numbers *)groups)[i] * LANES + (lane_numbers){0, 1, 2, 3};
  for (size_t i = count - count % LANES; i < count; i++) groups[i] *= LANES;
}

void add_to_groups(const group_totals *plan, const tile *whole, uint32_t *groups, uint32_t known, uint32_t met) {
  const worker *self = whole->worker;
  if (plan->lanes > 1) spread_over_lanes(groups, whole->count);
  for (int64_t done = 0; done < (int64_t)whole->count; done += plan->read_length, known = met) {
    tile at = tile_of(self, whole->first + done, part_length(done, (int64_t)whole->count, plan->read_length));
    const char *terms = tile_read(&at, plan->terms, worker_buffer(self, plan->spare));
    if (has_faulted(self->work)) return;
    if (plan->keep_extremes)
      plan->keep_extremes(worker_buffer(self, plan->totals), groups, terms, at.count, known);
    else if (plan->part_count == 0)
      fold_lined_up(plan, self, groups, terms, at.count, known, met);
    else
      add_terms(plan, self, groups + done, terms, at.count, known * plan->lanes, met * plan->lanes);
  }
}

void write_totals(const group_totals *plan, const worker *self, char *out, size_t count) {
  if (plan->part_count == 0) memcpy(out, worker_buffer(self, plan->totals), count * plan->total_bytes);
  for (const summed_part *part = plan->parts; part < plan->parts + plan->part_count; part++)
    BY_TYPE(write, part->type)(summing_of(plan, self, part, out, NULL, count), part->count, plan->lanes);
}
