#include "cases.h"

#include "operations.h"

#define AT(log2n) (UINT32_C(1) << (log2n))

enum { KEEP_1_PERCENT = 3, KEEP_HALF = 128, KEEP_99_PERCENT = 253 };

// The other peers take many times as long on these keys.
#define BESIDE_IPS4O .only_peer = {"IPS4o"}

static const bench_case targets[] = {
    {"transform_f64", TRANSFORM, F64, RANDOM, .sizes = {AT(28), AT(24)}},
    {"reduce_f32", REDUCE, F32, RANDOM, .sizes = {AT(28), AT(24) | AT(12)}},
    {"reduce_f32_to_host", REDUCE, F32, RANDOM, .sizes = {AT(20) | AT(12)}, .only_peer = {"plain Thrust"}},
    {"dot_f32", DOT, F32, RANDOM, .sizes = {AT(28), AT(24)}},
    {"argmax_f32", ARGMAX, F32, RANDOM, .sizes = {AT(28), AT(24)}},
    {"scan_i32", SCAN, I32, RANDOM, .sizes = {AT(28) | AT(20) | AT(12), AT(24) | AT(12)}},
    {"scan_f32", SCAN, F32, RANDOM, .sizes = {AT(28), AT(24)}},
    {"scan_struct8", SCAN, AFFINE, RANDOM, .sizes = {AT(28)}},
    {"copy_if_i32", COPY_IF, I32, RANDOM, .sizes = {AT(28) | AT(20) | AT(12), AT(24)}, KEEP_HALF},
    {"reduce_by_key", REDUCE_BY_KEY, I32, RUNS, .sizes = {AT(28), AT(24)}},
    {"scan_by_key", SCAN_BY_KEY, I32, RUNS, .sizes = {AT(28)}},
    {"histogram_256", HISTOGRAM, U8, RANDOM, .sizes = {AT(30)}, 256},
    {"histogram_4096", HISTOGRAM, F32, RANDOM, .sizes = {AT(28)}, 4096},
    {"segmented_sum_16", SEGMENTED_SUM, F32, EVEN_OFFSETS, .sizes = {AT(28)}, 16},
    {"segmented_sum_mixed", SEGMENTED_SUM, F32, POWER_LAW_OFFSETS, .sizes = {AT(28)}, AT(24)},
    {"segmented_sort_256", SEGMENTED_SORT, U32, EVEN_OFFSETS, .sizes = {AT(28)}, 256},
    {"segmented_sort_mixed", SEGMENTED_SORT, U32, POWER_LAW_OFFSETS, .sizes = {AT(28)}, AT(24)},
    {"sort_u32", SORT, U32, RANDOM, .sizes = {AT(28) | AT(24) | AT(20) | AT(12), AT(24) | AT(12)}},
    {"sort_u32_skewed", SORT, U32, SKEWED, .sizes = {AT(28), AT(24)}},
    {"sort_u32_zipf", SORT, U32, ZIPF, .sizes = {AT(28)}},
    {"sort_f32_normal", SORT, F32, NORMAL, .sizes = {AT(28), AT(24)}},
    {"sort_u64", SORT, U64, RANDOM, .sizes = {AT(28) | AT(12), AT(24)}},
    {"sort_u64_narrow", SORT, U64, NARROW, .sizes = {AT(28)}},
    {"sort_u64", SORT, U64, RANDOM, .sizes = {[CPU] = AT(27)}, BESIDE_IPS4O},
    {"sort_u64_exponential", SORT, U64, EXPONENTIAL, .sizes = {[CPU] = AT(24)}, BESIDE_IPS4O},
    {"sort_u64_nearly_sorted", SORT, U64, NEARLY_SORTED, .sizes = {[CPU] = AT(24)}, BESIDE_IPS4O},
    {"sort_f64_normal", SORT, F64, NORMAL, .sizes = {[CPU] = AT(24)}, BESIDE_IPS4O},
    {"sort_u64_edges", SORT, U64, GRAPH_EDGES, .sizes = {AT(28)}, 32 + 24},
    {"sort_pairs_u32", SORT_PAIRS, U32, RANDOM, .sizes = {AT(28), AT(24)}},
    {"sort_pairs_cells16", SORT_PAIRS, U32, CELLS, .sizes = {AT(28)}, 16},
    {"sort_pairs_cells21", SORT_PAIRS, U32, CELLS, .sizes = {AT(28)}, 21},
    {"argsort_f32", ARGSORT, F32, RANDOM, .sizes = {AT(28)}},
    {"sort_struct16", SORT, RECORD16, TIED, .sizes = {AT(28), AT(24)}},
    {"top_k_1000", TOP_K, F32, RANDOM, .sizes = {AT(28)}, 1000},
    {"merge_u32", MERGE, U32, RANDOM, .sizes = {AT(28), AT(24)}},
    {"set_union_u32", SET_UNION, U32, RANDOM, .sizes = {AT(28)}},
    {"lower_bound_u32", LOWER_BOUND, U32, RANDOM, .sizes = {AT(28), AT(24)}},
    {"exact_sum_f32", EXACT_SUM, F32, SPREAD, .sizes = {AT(28), AT(24)}, .only_peer = {"CUB", "inexact"}},
    {"exact_sum_f64", EXACT_SUM, F64, SPREAD, .sizes = {AT(28), AT(24)}, .only_peer = {"CUB", "inexact"}},
    {"sort_f16", SORT, F16, NORMAL, .sizes = {AT(28)}},
    {"sort_u128", SORT, U128, RANDOM, .sizes = {AT(26)}},
    {"reduce_bf16", WIDENING_SUM, BF16, RANDOM, .sizes = {AT(28)}},
    {"copy_pageable_to_device", UPLOAD, F32, RANDOM, .sizes = {AT(28)}},
    {0},
};

#define BESIDE_THRUST .only_peer = {"Thrust"}, .sizes = {AT(24), AT(24)}

static const bench_case families[] = {
    {"fill", FILL, U32, RANDOM, BESIDE_THRUST, 7},
    {"sequence", SEQUENCE, U32, RANDOM, BESIDE_THRUST},
    {"gather", GATHER, U32, RANDOM, BESIDE_THRUST},
    {"scatter", SCATTER, U32, RANDOM, BESIDE_THRUST},
    {"reverse", REVERSE, U32, RANDOM, BESIDE_THRUST},
    {"rotate", ROTATE, U32, RANDOM, BESIDE_THRUST},
    {"swap", SWAP, U32, RANDOM, BESIDE_THRUST},
    {"shuffle", SHUFFLE, U32, RANDOM, BESIDE_THRUST, 7},
    {"replace_if", REPLACE_IF, U32, RANDOM, BESIDE_THRUST, KEEP_HALF},
    {"adjacent_difference", ADJACENT_DIFFERENCE, U32, RANDOM, BESIDE_THRUST},
    {"count_if", COUNT_IF, U32, RANDOM, BESIDE_THRUST, KEEP_HALF},
    {"minmax_element", MINMAX, U32, RANDOM, BESIDE_THRUST},
    {"find_in_the_middle", FIND, U32, INDEX, BESIDE_THRUST},
    {"mismatch_of_equals", MISMATCH, U32, INDEX, BESIDE_THRUST},
    {"is_sorted", IS_SORTED, U32, ASCENDING, BESIDE_THRUST},
    {"exclusive_scan", EXCLUSIVE_SCAN, U32, RANDOM, BESIDE_THRUST},
    {"inclusive_scan_by_key", SCAN_BY_KEY, I32, RUNS, BESIDE_THRUST},
    {"unique", UNIQUE, U32, RUNS, BESIDE_THRUST},
    {"partition", PARTITION, U32, RANDOM, BESIDE_THRUST, KEEP_HALF},
    {"run_length_encode", RUN_LENGTH_ENCODE, U32, RUNS, BESIDE_THRUST},
    {"reduce_by_unsorted_key", REDUCE_BY_UNSORTED_KEY, U32, ZIPF, BESIDE_THRUST},
    {"set_union", SET_UNION, U32, RANDOM, BESIDE_THRUST},
    {"set_intersection", SET_INTERSECTION, U32, RANDOM, BESIDE_THRUST},
    {"set_difference", SET_DIFFERENCE, U32, RANDOM, BESIDE_THRUST},
    {"argsort", ARGSORT, U32, RANDOM, BESIDE_THRUST},
    {"top_k", TOP_K, F32, RANDOM, BESIDE_THRUST, 1000},
    {"partial_sort", PARTIAL_SORT, U32, RANDOM, BESIDE_THRUST, 1000},
    {"nth_element", NTH_ELEMENT, U32, RANDOM, BESIDE_THRUST},
    {"for_each", FOR_EACH, U32, RANDOM, BESIDE_THRUST},
    {"for_each_with_a_span", FOR_EACH, U32, RANDOM, BESIDE_THRUST, 1},
    {"join", JOIN, U32, RUNS, BESIDE_THRUST},
    {"includes", INCLUDES, U32, SORTED_RANDOM, BESIDE_THRUST},
    {"run_length_decode", RUN_LENGTH_DECODE, U32, POWER_LAW_OFFSETS, BESIDE_THRUST, 4096},
    {"histogram_by_edges", HISTOGRAM_BY_EDGES, U32, RANDOM, BESIDE_THRUST, 256},
    {"upper_bound", UPPER_BOUND, U32, RANDOM, BESIDE_THRUST},
    {"sort_zip", SORT_ZIP, U32, ZIPF, BESIDE_THRUST},
    {"sort_zip_by_function", SORT_ZIP, U32, ZIPF, BESIDE_THRUST, 1},
    {"segmented_scan_16", SEGMENTED_SCAN, U32, EVEN_OFFSETS, BESIDE_THRUST, 16},
    {"segmented_scan_mixed", SEGMENTED_SCAN, U32, POWER_LAW_OFFSETS, BESIDE_THRUST, AT(24)},
    {0},
};

#define MIDDLE_SIZES (AT(10) | AT(13) | AT(16) | AT(19) | AT(22) | AT(25))
#define CPU_SIZES (AT(4) | AT(7) | MIDDLE_SIZES) // the CPU's peers take minutes to sort 2^28 elements
#define GPU_SORT_SIZES (AT(LARGEST_LOG2N + 1) - AT(10))
#define ALL_SIZES .sizes = {MIDDLE_SIZES | AT(28), CPU_SIZES | AT(28)}
#define SORT_SIZES .sizes = {GPU_SORT_SIZES, CPU_SIZES}
#define ONE_SIZE .sizes = {AT(26), AT(22)}

static const bench_case sweep[] = {
    {"sort_u32_random", SORT, U32, RANDOM, .sizes = {GPU_SORT_SIZES, CPU_SIZES | AT(28)}},
    {"sort_u32_sorted", SORT, U32, ASCENDING, SORT_SIZES},
    {"sort_u32_reversed", SORT, U32, DESCENDING, SORT_SIZES},
    {"sort_u32_constant", SORT, U32, CONSTANT, SORT_SIZES},
    {"sort_u32_few", SORT, U32, FEW, SORT_SIZES},
    {"sort_u32_zipf", SORT, U32, ZIPF, SORT_SIZES},
    {"sort_u32_skewed", SORT, U32, SKEWED, SORT_SIZES},
    {"sort_u32_narrow", SORT, U32, NARROW, SORT_SIZES},
    {"sort_u32_prefixed", SORT, U32, PREFIXED, SORT_SIZES},
    {"sort_f32_normal", SORT, F32, NORMAL, SORT_SIZES},
    {"sort_f32_exponential", SORT, F32, EXPONENTIAL, SORT_SIZES},
    {"sort_u64_random", SORT, U64, RANDOM, SORT_SIZES},
    {"sort_u64_prefixed", SORT, U64, PREFIXED, SORT_SIZES},
    {"sort_u64_log_uniform", SORT, U64, LOG_UNIFORM, SORT_SIZES},
    {"sort_u64_almost_sorted", SORT, U64, NEARLY_SORTED, SORT_SIZES},
    {"sort_u32_almost_sorted", SORT, U32, NEARLY_SORTED, SORT_SIZES},
    {"sort_u32_cells16", SORT, U32, CELLS, SORT_SIZES, 16},
    {"sort_pairs_cells8", SORT_PAIRS, U32, CELLS, SORT_SIZES, 8},
    {"sort_pairs_random", SORT_PAIRS, U32, RANDOM, SORT_SIZES},
    {"sort_pairs_zipf", SORT_PAIRS, U32, ZIPF, SORT_SIZES},
    {"sort_pairs_skewed", SORT_PAIRS, U32, SKEWED, SORT_SIZES},
    {"sort_pairs_prefixed", SORT_PAIRS, U32, PREFIXED, SORT_SIZES},
    {"sort_pairs_f32_normal", SORT_PAIRS, F32, NORMAL, .sizes = {GPU_SORT_SIZES}},
    {"sort_by_comparator", SORT, RECORD16, TIED, .sizes = {MIDDLE_SIZES | AT(28), CPU_SIZES}},
    {"reduce_f32", REDUCE, F32, RANDOM, ALL_SIZES},
    {"scan_i32", SCAN, I32, RANDOM, ALL_SIZES},
    {"copy_if_kept_50", COPY_IF, I32, RANDOM, ALL_SIZES, KEEP_HALF},
    {"copy_if_kept_1", COPY_IF, I32, RANDOM, ONE_SIZE, KEEP_1_PERCENT},
    {"copy_if_kept_99", COPY_IF, I32, RANDOM, ONE_SIZE, KEEP_99_PERCENT},
    {"scan_width_1", SCAN, U8, RANDOM, ONE_SIZE},
    {"scan_width_2", SCAN, U16, RANDOM, ONE_SIZE},
    {"scan_width_4", SCAN, I32, RANDOM, ONE_SIZE},
    {"scan_width_8", SCAN, U64, RANDOM, ONE_SIZE},
    {"copy_if_width_1", COPY_IF, U8, RANDOM, ONE_SIZE, KEEP_HALF},
    {"copy_if_width_2", COPY_IF, U16, RANDOM, ONE_SIZE, KEEP_HALF},
    {"copy_if_width_4", COPY_IF, I32, RANDOM, ONE_SIZE, KEEP_HALF},
    {"copy_if_width_8", COPY_IF, U64, RANDOM, ONE_SIZE, KEEP_HALF},
    {"copy_if_width_16", COPY_IF, RECORD16, RANDOM, ONE_SIZE, KEEP_HALF},
    {"copy_if_width_32", COPY_IF, RECORD32, RANDOM, ONE_SIZE, KEEP_HALF},
    {"sort_width_1", SORT, U8, RANDOM, ONE_SIZE},
    {"sort_width_2", SORT, U16, RANDOM, ONE_SIZE},
    {"sort_width_16", SORT, RECORD16, TIED, ONE_SIZE},
    {"sort_width_32", SORT, RECORD32, TIED, ONE_SIZE},
    {"transform_misaligned", TRANSFORM, F64, RANDOM, ONE_SIZE, .misalignment = 1},
    {"reduce_misaligned", REDUCE, F32, RANDOM, ONE_SIZE, .misalignment = 1},
    {"scan_misaligned", SCAN, I32, RANDOM, ONE_SIZE, .misalignment = 1},
    {"scan_misaligned_width_1", SCAN, U8, RANDOM, ONE_SIZE, .misalignment = 1},
    {"scan_misaligned_width_2", SCAN, U16, RANDOM, ONE_SIZE, .misalignment = 1},
    {"scan_misaligned_width_8", SCAN, U64, RANDOM, ONE_SIZE, .misalignment = 1},
    {"copy_if_misaligned_width_1", COPY_IF, U8, RANDOM, ONE_SIZE, KEEP_HALF, .misalignment = 1},
    {"copy_if_misaligned_width_2", COPY_IF, U16, RANDOM, ONE_SIZE, KEEP_HALF, .misalignment = 1},
    {"copy_if_misaligned", COPY_IF, I32, RANDOM, ONE_SIZE, KEEP_HALF, .misalignment = 1},
    {"sort_misaligned", SORT, U32, RANDOM, ONE_SIZE, .misalignment = 1},
    {0},
};

// A call on the CPU is timed at its smallest. On the GPU, first use is timed at a size that needs every kernel.
#define OVERHEAD_SIZES .sizes = {AT(24), AT(4)}

static const bench_case overhead[] = {
    {"transform_f64", TRANSFORM, F64, RANDOM, OVERHEAD_SIZES},
    {"reduce_f32", REDUCE, F32, RANDOM, OVERHEAD_SIZES},
    {"dot_f32", DOT, F32, RANDOM, OVERHEAD_SIZES},
    {"scan_i32", SCAN, I32, RANDOM, OVERHEAD_SIZES},
    {"copy_if_i32", COPY_IF, I32, RANDOM, OVERHEAD_SIZES, KEEP_HALF},
    {"reduce_by_key", REDUCE_BY_KEY, I32, RUNS, OVERHEAD_SIZES},
    {"histogram_256", HISTOGRAM, U8, RANDOM, OVERHEAD_SIZES, 256},
    {"segmented_sum_16", SEGMENTED_SUM, F32, EVEN_OFFSETS, OVERHEAD_SIZES, 16},
    {"sort_u32", SORT, U32, RANDOM, OVERHEAD_SIZES},
    {"sort_f32_normal", SORT, F32, NORMAL, .sizes = {AT(24)}},
    {"sort_struct16", SORT, RECORD16, TIED, OVERHEAD_SIZES},
    {"merge_u32", MERGE, U32, RANDOM, OVERHEAD_SIZES},
    {"lower_bound_u32", LOWER_BOUND, U32, RANDOM, OVERHEAD_SIZES},
    {0},
};

// Every peer on every number of threads would take minutes. These are the two on OpenMP, and any that beats them.
#define BESIDE_OPENMP_AND(other) .only_peer = {"Thrust OpenMP", "__gnu_parallel", other}

static const bench_case scaling[] = {
    {"transform_f64", TRANSFORM, F64, RANDOM, .sizes = {[CPU] = AT(24)}, BESIDE_OPENMP_AND(NULL)},
    {"reduce_f32", REDUCE, F32, RANDOM, .sizes = {[CPU] = AT(24)}, BESIDE_OPENMP_AND("par_unseq")},
    {"scan_i32", SCAN, I32, RANDOM, .sizes = {[CPU] = AT(24)}, BESIDE_OPENMP_AND(NULL)},
    {"copy_if_i32", COPY_IF, I32, RANDOM, .sizes = {[CPU] = AT(24)}, KEEP_HALF, BESIDE_OPENMP_AND("serial")},
    {"reduce_by_key", REDUCE_BY_KEY, I32, RUNS, .sizes = {[CPU] = AT(24)}, BESIDE_OPENMP_AND("Thrust TBB")},
    {"sort_u32", SORT, U32, RANDOM, .sizes = {[CPU] = AT(24)}, BESIDE_OPENMP_AND("vqsort")},
    {"sort_struct16", SORT, RECORD16, TIED, .sizes = {[CPU] = AT(21)}, BESIDE_OPENMP_AND(NULL)},
    {"merge_u32", MERGE, U32, RANDOM, .sizes = {[CPU] = AT(24)}, BESIDE_OPENMP_AND(NULL)},
    {0},
};

// Its rows are those of guards/guards.h.
static const bench_case checking[] = {{0}};

static const bench_case streamed[] = {
    {"streamed_reduce_f32", REDUCE, F32, RANDOM, .sizes = {AT(28)}, .is_streamed = true},
    {"streamed_scan_i32", SCAN, I32, RANDOM, .sizes = {AT(28)}, .is_streamed = true},
    {"streamed_sort_u32", SORT, U32, RANDOM, .sizes = {AT(28)}, .is_streamed = true},
    {0},
};

#define QUEUED .sizes = {AT(12), AT(12)}, .is_queued = true

static const bench_case queued[] = {
    {"queued_transform_f64", TRANSFORM, F64, RANDOM, QUEUED},
    {"queued_reduce_f32", REDUCE, F32, RANDOM, QUEUED},
    {"queued_scan_i32", SCAN, I32, RANDOM, QUEUED},
    {"queued_copy_if_i32", COPY_IF, I32, RANDOM, QUEUED, .parameter = KEEP_HALF},
    {"queued_sort_u32", SORT, U32, RANDOM, QUEUED},
    {0},
};

const case_group groups[] = {
    {"targets", .cases = targets},
    {"families", .cases = families},
    {"sweep", .cases = sweep, .is_ragged = true},
    {"overhead", .cases = overhead, .times_first_use = true},
    {"streamed", .cases = streamed},
    {"queued", .cases = queued},
    {"scaling", .cases = scaling, .varies_threads = true},
    {"checking", .cases = checking},
    {0},
};
