// Impel's side of the benchmark: the public API with its default checks unless a row says otherwise.
#include "operations.h"

IMPEL_STRUCT(affine, { float scale, shift; });
IMPEL_STRUCT(record16, { uint64_t key, payload; });
IMPEL_STRUCT(record32, { uint64_t key, payload[3]; });
IMPEL_STRUCT(two_words, { uint32_t first, second; });

IMPEL_MAP(double, add, (double x, double y), { return x + y; });
IMPEL_MAP(float, multiply, (float x, float y), { return x * y; });
IMPEL_OP(affine, compose, (affine a, affine b), { return (affine){a.scale * b.scale, a.shift * b.scale + b.shift}; });
IMPEL_LESS(by_key16, (record16 a, record16 b), { return a.key < b.key; });
IMPEL_LESS(by_key32, (record32 a, record32 b), { return a.key < b.key; });
IMPEL_LESS(by_both_words, (two_words a, two_words b),
           { return a.first < b.first || (a.first == b.first && a.second < b.second); });
IMPEL_EFFECT_WITH(advance_state, (uint32_t * states;), (int64_t i),
                  { env.states[i] = env.states[i] * 1664525U + 1013904223U; });
IMPEL_EFFECT_WITH(advance_checked_state, (impel_writable_span states;), (int64_t i), {
  uint32_t *state = &impel_at(uint32_t, env.states, i);
  *state = *state * 1664525U + 1013904223U;
});

IMPEL_MAP_WITH(bool, keeps_u8, (uint8_t limit;), (uint8_t x), { return x < env.limit; });
IMPEL_MAP_WITH(bool, keeps_u16, (uint8_t limit;), (uint16_t x), { return (uint8_t)x < env.limit; });
IMPEL_MAP_WITH(bool, keeps_i32, (uint8_t limit;), (int32_t x), { return (uint8_t)x < env.limit; });
IMPEL_MAP_WITH(bool, keeps_u32, (uint8_t limit;), (uint32_t x), { return (uint8_t)x < env.limit; });
IMPEL_MAP_WITH(bool, keeps_u64, (uint8_t limit;), (uint64_t x), { return (uint8_t)x < env.limit; });
IMPEL_MAP_WITH(bool, keeps_record16, (uint8_t limit;), (record16 x), { return (uint8_t)x.key < env.limit; });
IMPEL_MAP_WITH(bool, keeps_record32, (uint8_t limit;), (record32 x), { return (uint8_t)x.key < env.limit; });

const impel_type *impel_type_for(element_type type) {
  switch (type) {
  case U8: return impel_type_of(uint8_t);
  case U16: return impel_type_of(uint16_t);
  case I32: return impel_type_of(int32_t);
  case U64: return impel_type_of(uint64_t);
  case F32: return impel_type_of(float);
  case F64: return impel_type_of(double);
  case F16: return impel_type_of(impel_float16);
  case BF16: return impel_type_of(impel_bfloat16);
  case U128: return impel_type_of(__uint128_t);
  case AFFINE: return impel_type_of(affine);
  case RECORD16: return impel_type_of(record16);
  case RECORD32: return impel_type_of(record32);
  default: return impel_type_of(uint32_t);
  }
}

static impel_function low_byte_under(const impel_job *job) {
  const uint8_t limit = (uint8_t)job->parameter;
  switch (job->type) {
  case U8: return impel_bind(keeps_u8, limit);
  case U16: return impel_bind(keeps_u16, limit);
  case I32: return impel_bind(keeps_i32, limit);
  case U64: return impel_bind(keeps_u64, limit);
  case RECORD16: return impel_bind(keeps_record16, limit);
  case RECORD32: return impel_bind(keeps_record32, limit);
  default: return impel_bind(keeps_u32, limit);
  }
}

static impel_status transform(impel_job *job) { return impel_transform(job->out[0], add, job->in[0], job->in[1]); }

static impel_status scan(impel_job *job) {
  if (job->type == AFFINE) return impel_inclusive_scan(job->out[0], job->in[0], .op = compose);
  return impel_inclusive_scan(job->out[0], job->in[0]);
}

static impel_status sort(impel_job *job) {
  if (job->type == RECORD16) return impel_sort(job->out[0], .less = by_key16);
  if (job->type == RECORD32) return impel_sort(job->out[0], .less = by_key32);
  return impel_sort(job->out[0]);
}

static impel_status exact_sum(impel_job *job) {
  if (job->type == F64) return impel_reduce(&job->wide_sum, job->in[0], .op = impel_exact_plus);
  return impel_reduce(&job->sum, job->in[0], .op = impel_exact_plus);
}

static impel_status minmax(impel_job *job) {
  size_t smallest = 0, largest = 0;
  IMPEL_TRY(impel_minmax_element(&smallest, &largest, job->in[0]));
  job->count = smallest * (size_t)job->length + largest;
  return IMPEL_OK;
}

// With a parameter, each access is checked. Thrust's never are.
static impel_status for_each(impel_job *job) {
  const impel_function advance = job->parameter ? impel_bind(advance_checked_state, impel_writable_span_of(job->out[0]))
                                                : impel_bind(advance_state, impel_address(job->out[0]));
  return impel_for_each(advance, impel_iota((size_t)job->length));
}

static impel_status sort_zip(impel_job *job) {
  const impel_range rows = impel_zip(two_words, job->out[0], job->out[1]);
  return job->parameter ? impel_sort(rows, .less = by_both_words) : impel_sort(rows);
}

static impel_status includes(impel_job *job) {
  bool truth = false;
  IMPEL_TRY(impel_includes(&truth, job->in[0], job->in[1]));
  job->count = truth;
  return IMPEL_OK;
}

// The operations that are one call.
#define CALL(name, ...) \
  static impel_status name(impel_job *job) { return __VA_ARGS__; }

CALL(reduce, impel_reduce(&job->sum, job->in[0]))
CALL(dot, impel_reduce(&job->sum, impel_map(multiply, job->in[0], job->in[1])))
CALL(argmax, impel_max_element(&job->count, job->in[0]))
CALL(copy_if, impel_copy_if(job->out[0], &job->count, job->in[0], low_byte_under(job)))
CALL(reduce_by_key, impel_reduce_by_key(job->out[0], job->out[1], &job->count, job->in[0], job->in[1]))
CALL(scan_by_key, impel_inclusive_scan(job->out[0], job->in[1], .keys = job->in[0]))
CALL(histogram, impel_histogram(job->out[0], job->in[0], 0, job->type == U8 ? 256 : 1))
CALL(segmented_sum, impel_reduce(job->out[0], job->in[0], .segments = job->in[1]))
CALL(segmented_sort, impel_sort(job->out[0], .segments = job->in[1]))
CALL(sort_pairs, impel_sort(job->out[0], .values = job->out[1]))
CALL(top_k, impel_top_k(job->out[0], job->in[0]))
CALL(merge, impel_merge(job->out[0], job->in[0], job->in[1]))
CALL(set_union, impel_set_union(job->out[0], &job->count, job->in[0], job->in[1]))
CALL(lower_bound, impel_lower_bound(job->out[0], job->in[0], job->in[1]))
CALL(upload, impel_copy(job->out[0], job->in[0]))
CALL(fill, impel_fill(job->out[0], (uint32_t)job->parameter))
CALL(sequence, impel_copy(job->out[0], impel_iota((size_t)job->length)))
CALL(gather, impel_gather(job->out[0], job->in[0], job->in[1]))
CALL(scatter, impel_scatter(job->out[0], job->in[0], job->in[1]))
CALL(reverse, impel_reverse(job->out[0]))
CALL(rotate, impel_rotate(job->out[0], (size_t)job->length / 3))
CALL(swap, impel_swap(job->out[0], job->out[1]))
CALL(shuffle, impel_shuffle(job->out[0], job->in[0], (uint64_t)job->parameter))
CALL(replace_if, impel_replace_if(job->out[0], low_byte_under(job), 0U))
CALL(adjacent_difference, impel_adjacent_difference(job->out[0], job->in[0]))
CALL(count_if, impel_count_if(&job->count, job->in[0], low_byte_under(job)))
CALL(find, impel_find(&job->count, job->in[0], (uint32_t)(job->length / 2)))
CALL(mismatch, impel_mismatch(&job->count, job->in[0], job->in[1]))
CALL(is_sorted, impel_is_sorted_until(&job->count, job->in[0]))
CALL(exclusive_scan, impel_exclusive_scan(job->out[0], job->in[0]))
CALL(unique, impel_unique(job->out[0], &job->count, job->in[0]))
CALL(partition, impel_partition(job->out[0], &job->count, job->out[0], low_byte_under(job)))
CALL(run_length_encode, impel_run_length_encode(job->out[0], job->out[1], &job->count, job->in[0]))
CALL(reduce_unsorted, impel_reduce_by_unsorted_key(job->out[0], job->out[1], &job->count, job->in[0], job->in[1]))
CALL(set_intersection, impel_set_intersection(job->out[0], &job->count, job->in[0], job->in[1]))
CALL(set_difference, impel_set_difference(job->out[0], &job->count, job->in[0], job->in[1]))
CALL(argsort, impel_argsort(job->out[0], job->in[0]))
CALL(partial_sort, impel_partial_sort(job->out[0], (size_t)job->parameter))
CALL(nth_element, impel_nth_element(job->out[0], (size_t)job->length / 2))
CALL(join, impel_join(job->out[0], job->out[1], &job->count, job->in[0], job->in[1]))
CALL(run_length_decode, impel_run_length_decode(job->out[0], &job->count, job->in[0], job->in[1]))
CALL(histogram_by_edges, impel_histogram_by_edges(job->out[0], job->in[0], job->in[1]))
CALL(upper_bound, impel_upper_bound(job->out[0], job->in[0], job->in[1]))
CALL(segmented_scan, impel_inclusive_scan(job->out[0], job->in[0], .segments = job->in[1]))

// clang-format off
#define DATA {.length = WHOLE}
#define FLOATS {WHOLE, F32, RANDOM}
#define POSITIONS(shape) {WHOLE, U32, shape}
#define SORTED_HALF {HALF, U32, SORTED_RANDOM}
#define SEGMENTS {.length = OFFSETS, .type = I32}
// clang-format on

// A float scan rounds once for each tile before an element, and so drifts further than a sum does.
#define SUM_TOLERANCE 1e-4F
#define SCAN_TOLERANCE 1e-3F

const operation_shape operations[OPERATION_COUNT] = {
    [TRANSFORM] = {transform, .in = {DATA, DATA}, .out = {DATA}},
    [REDUCE] = {reduce, .in = {DATA}, .tolerance = SUM_TOLERANCE, .scratch = A_SLIVER},
    [WIDENING_SUM] = {reduce, .in = {DATA}, .tolerance = SUM_TOLERANCE, .scratch = A_SLIVER},
    [EXACT_SUM] = {exact_sum, .in = {DATA}, .scratch = A_SLIVER},
    [DOT] = {dot, .in = {DATA, DATA}, .tolerance = SUM_TOLERANCE, .scratch = A_SLIVER},
    [ARGMAX] = {argmax, .in = {DATA}},
    [SCAN] = {scan, .in = {DATA}, .out = {DATA}, .tolerance = SCAN_TOLERANCE, .scratch = A_SLIVER},
    [COPY_IF] = {copy_if, .in = {DATA}, .out = {DATA}, .defined = UP_TO_COUNT, .scratch = A_SLIVER},
    [REDUCE_BY_KEY] = {reduce_by_key, .in = {DATA, FLOATS}, .out = {DATA, FLOATS}, .defined = UP_TO_COUNT,
                       .tolerance = SUM_TOLERANCE, .scratch = A_SLIVER},
    [SCAN_BY_KEY] = {scan_by_key, .in = {DATA, FLOATS}, .out = {FLOATS}, .tolerance = SUM_TOLERANCE,
                     .scratch = A_SLIVER},
    [HISTOGRAM] = {histogram, .in = {DATA}, .out = {{.length = PARAMETER, .type = U32}}},
    [SEGMENTED_SUM] = {segmented_sum, .in = {FLOATS, SEGMENTS}, .out = {{.length = PER_SEGMENT}},
                       .tolerance = SUM_TOLERANCE, .scratch = A_SLIVER},
    [SEGMENTED_SORT] = {segmented_sort, .in = {{WHOLE, U32, RANDOM}, SEGMENTS}, .out = {DATA}, .is_in_place = true},
    [SORT] = {sort, .in = {DATA}, .out = {DATA}, .is_in_place = true},
    [SORT_PAIRS] = {sort_pairs, .in = {DATA, POSITIONS(INDEX)}, .out = {DATA, POSITIONS(INDEX)}, .is_in_place = true},
    [TOP_K] = {top_k, .in = {DATA}, .out = {{.length = PARAMETER}}, .scratch = ONE_COPY},
    [MERGE] = {merge, .in = {SORTED_HALF, SORTED_HALF}, .out = {DATA}},
    [SET_UNION] = {set_union, .in = {SORTED_HALF, SORTED_HALF}, .out = {DATA}, .defined = UP_TO_COUNT},
    [LOWER_BOUND] = {lower_bound, .in = {SORTED_HALF, DATA}, .out = {DATA}},
    [UPLOAD] = {upload, .in = {DATA}, .out = {DATA}},
    [FILL] = {fill, .out = {DATA}},
    [SEQUENCE] = {sequence, .out = {DATA}},
    [GATHER] = {gather, .in = {DATA, POSITIONS(PERMUTATION)}, .out = {DATA}},
    [SCATTER] = {scatter, .in = {DATA, POSITIONS(PERMUTATION)}, .out = {DATA}},
    [REVERSE] = {reverse, .in = {DATA}, .out = {DATA}, .is_in_place = true},
    [ROTATE] = {rotate, .in = {DATA}, .out = {DATA}, .is_in_place = true},
    [SWAP] = {swap, .in = {DATA, DATA}, .out = {DATA, DATA}, .is_in_place = true},
    [SHUFFLE] = {shuffle, .in = {DATA}, .out = {DATA}, .defined = IN_ANY_ORDER},
    [REPLACE_IF] = {replace_if, .in = {DATA}, .out = {DATA}, .is_in_place = true},
    [ADJACENT_DIFFERENCE] = {adjacent_difference, .in = {DATA}, .out = {DATA}},
    [COUNT_IF] = {count_if, .in = {DATA}},
    [MINMAX] = {minmax, .in = {DATA}},
    [FIND] = {find, .in = {DATA}},
    [MISMATCH] = {mismatch, .in = {DATA, DATA}},
    [IS_SORTED] = {is_sorted, .in = {DATA}},
    [EXCLUSIVE_SCAN] = {exclusive_scan, .in = {DATA}, .out = {DATA}, .scratch = A_SLIVER},
    [UNIQUE] = {unique, .in = {DATA}, .out = {DATA}, .defined = UP_TO_COUNT},
    [PARTITION] = {partition, .in = {DATA}, .out = {DATA}, .is_in_place = true},
    [RUN_LENGTH_ENCODE] = {run_length_encode, .in = {DATA}, .out = {DATA, DATA}, .defined = UP_TO_COUNT},
    [REDUCE_BY_UNSORTED_KEY] = {reduce_unsorted, .in = {DATA, FLOATS}, .out = {DATA, FLOATS}, .defined = UP_TO_COUNT,
                                .tolerance = SCAN_TOLERANCE, .scratch = ONE_COPY},
    [SET_INTERSECTION] = {set_intersection, .in = {SORTED_HALF, SORTED_HALF}, .out = {DATA}, .defined = UP_TO_COUNT},
    [SET_DIFFERENCE] = {set_difference, .in = {SORTED_HALF, SORTED_HALF}, .out = {DATA}, .defined = UP_TO_COUNT},
    [ARGSORT] = {argsort, .in = {DATA}, .out = {POSITIONS(INDEX)}, .scratch = ONE_COPY},
    [PARTIAL_SORT] = {partial_sort, .in = {DATA}, .out = {DATA}, .is_in_place = true, .defined = UP_TO_PARAMETER},
    [NTH_ELEMENT] = {nth_element, .in = {DATA}, .out = {DATA}, .is_in_place = true, .defined = THE_MIDDLE},
    [FOR_EACH] = {for_each, .in = {DATA}, .out = {DATA}, .is_in_place = true},
    [JOIN] = {join, .in = {POSITIONS(INDEX), DATA}, .out = {DATA, DATA}, .defined = UP_TO_COUNT},
    [INCLUDES] = {includes, .in = {DATA, {.length = HALF}}},
    [RUN_LENGTH_DECODE] = {run_length_decode, .in = {{PER_SEGMENT, U32, RANDOM}, {.length = LENGTHS, .type = I32}},
                           .out = {DATA}, .defined = UP_TO_COUNT},
    [HISTOGRAM_BY_EDGES] = {histogram_by_edges, .in = {DATA, {EDGES, U32, SORTED_RANDOM}},
                            .out = {{.length = PARAMETER}}},
    [UPPER_BOUND] = {upper_bound, .in = {SORTED_HALF, DATA}, .out = {DATA}},
    [SORT_ZIP] = {sort_zip, .in = {DATA, POSITIONS(RANDOM)}, .out = {DATA, DATA}, .is_in_place = true},
    [SEGMENTED_SCAN] = {segmented_scan, .in = {POSITIONS(RANDOM), SEGMENTS}, .out = {DATA}, .scratch = A_SLIVER},
};
