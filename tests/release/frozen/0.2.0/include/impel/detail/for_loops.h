// What a loop in place expands to: its text for a GPU, and an OpenMP region for the CPU.
#ifndef IMPEL_DETAIL_FOR_LOOPS_H
#define IMPEL_DETAIL_FOR_LOOPS_H

#include <impel/atomic.h>
#include <impel/detail/for_list.h>
#include <impel/grid.h>

IMPEL_INLINE IMPEL_MUST_USE impel_status impel_for_status(impel_status status) { return status; }

// The first index for which C's `i < end` is false. An unsigned end that wrapped around stays huge, and is refused.
IMPEL_INLINE int64_t impel_for_bound(long double end) {
  if (!(end > (long double)INT64_MIN)) return INT64_MIN;
  return end < (long double)INT64_MAX ? (int64_t)end + ((long double)(int64_t)end < end) : INT64_MAX;
}
#define IMPEL_FOR_AXIS(begin, end) (int64_t)(begin), impel_for_bound((long double)(end))

#ifndef _OPENMP
#define IMPEL_FOR(...)                                                                                        \
  (IMPEL_REQUIRE(0, "impel_for runs on OpenMP's threads. Compile and link this file with -fopenmp, which in " \
                    "CMake is OpenMP::OpenMP_C."),                                                            \
   IMPEL_OK)
#else
#include <setjmp.h>

int impel_thread_number(void) __asm__("omp_get_thread_num");

// GCC calls the C library for fmin and fmax, which keeps a loop from vectorising. In a body the names mean these.
// clang-format off
IMPEL_INLINE double impel_fmin(double a, double b) { const double c = b < a ? b : a; return a != a ? b : c; }
IMPEL_INLINE double impel_fmax(double a, double b) { const double c = b > a ? b : a; return a != a ? b : c; }
IMPEL_INLINE float impel_fminf(float a, float b) { const float c = b < a ? b : a; return a != a ? b : c; }
IMPEL_INLINE float impel_fmaxf(float a, float b) { const float c = b > a ? b : a; return a != a ? b : c; }

// IMPEL_DEFINE_TILES stands before the OpenMP region, and IMPEL_RUN_TILES inside it.
#ifdef __clang__
#define IMPEL_DEFINE_TILES(math, ...)
#define IMPEL_RUN_TILES(math, ...) { IMPEL_FOR_PRAGMAS_##math IMPEL_TILES(__VA_ARGS__) }
#define IMPEL_FOR_PRAGMAS_strict _Pragma("STDC FP_CONTRACT OFF")
#define IMPEL_FOR_PRAGMAS_fast IMPEL_PRAGMAS_FOR_fast
#define IMPEL_FOR_SILENCE
// Clang vectorises without being asked, and would warn wherever it was asked in vain.
#define IMPEL_FOR_VECTORISE(entries)
#else
// GCC has options only for whole functions, so the work is a nested one. It is called directly, and needs no trampoline.
#define IMPEL_FOR_OPTIONS_strict IMPEL_STRICT_OPTIONS
#define IMPEL_FOR_OPTIONS_fast IMPEL_STRICT_OPTIONS, IMPEL_FAST_OPTIONS
#define IMPEL_FOR_FLATTEN_strict
#define IMPEL_FOR_FLATTEN_fast , flatten
#define IMPEL_TILES_FUNCTION(name, start, ...) \
  __attribute__((noinline)) void name(impel_for_tile *const impel_own) { \
    IMPEL_UNUSED double (*const fmin)(double, double) = impel_fmin, (*const fmax)(double, double) = impel_fmax; \
    IMPEL_UNUSED float (*const fminf)(float, float) = impel_fminf, (*const fmaxf)(float, float) = impel_fmaxf; \
    start IMPEL_TILES(__VA_ARGS__) \
  }
#define IMPEL_FOR_SILENCE _Pragma("GCC diagnostic ignored \"-Wclobbered\"")
#define IMPEL_FOR_VECTORISE(entries) \
  IMPEL_APPLY(IMPEL_PRAGMA, omp simd safelen(impel_lanes) IMPEL_EACH_ENTRY(IMPEL_CLAUSE_PART, entries))
#define IMPEL_DEFINE_TILES(math, shape, indices, entries, ...) \
  __attribute__((optimize(IMPEL_FOR_OPTIONS_##math IMPEL_EACH_ENTRY(IMPEL_OPTION_PART, entries)) IMPEL_FOR_FLATTEN_##math)) \
  IMPEL_TILES_FUNCTION(impel_vector_tiles, , shape, indices, entries, __VA_ARGS__) \
  IMPEL_SCALAR_TILES_##math(shape, indices, entries, __VA_ARGS__)
#define IMPEL_RUN_TILES(math, ...) { IMPEL_TRY_SCALAR_##math impel_vector_tiles(impel_own); }
#define IMPEL_SCALAR_TILES_fast(...)
#define IMPEL_TRY_SCALAR_fast
#ifdef IMPEL_EVERY_LEVEL_CAN_FUSE
// The text stands twice, since an `if` clause on `omp simd` would keep the other copy from vectorising too.
#define IMPEL_SCALAR_TILES_strict(...) \
  __attribute__((optimize(IMPEL_STRICT_OPTIONS), flatten)) \
  IMPEL_TILES_FUNCTION(impel_scalar_tiles, enum { impel_lanes = 1 }; impel_stay_scalar();, __VA_ARGS__)
#define IMPEL_TRY_SCALAR_strict if (impel_run.may_fuse) impel_scalar_tiles(impel_own); else
#else
#define IMPEL_SCALAR_TILES_strict(...)
#define IMPEL_TRY_SCALAR_strict
#endif
#endif

// `space` is (shape, (indices), (bounds), lengths, the text of the arguments).
#define IMPEL_FOR(space, variables, ...) IMPEL_JOIN(IMPEL_FOR_IF_, IMPEL_IS_WRAPPED(variables))(space, variables, __VA_ARGS__)
#define IMPEL_FOR_IF_0(...) \
  (IMPEL_REQUIRE(0, "List the loop's variables in parentheses before its body: (x, y), { ... }"), IMPEL_OK)
#define IMPEL_FOR_IF_1(space, variables, ...) IMPEL_FOR_PEELED(IMPEL_UNWRAP space, IMPEL_PEEL_ALL(variables, (), __VA_ARGS__))
#define IMPEL_FOR_PEELED(...) IMPEL_FOR_LISTED(__VA_ARGS__)
#define IMPEL_FOR_LISTED(shape, indices, bounds, lengths, text, list, options, ...) \
  IMPEL_FOR_ENTERED(shape, indices, bounds, lengths, IMPEL_FOR_OPTIONS(IMPEL_UNWRAP options IMPEL_CALLED(text)), \
                (IMPEL_EACH(IMPEL_ENTRY, ~, IMPEL_UNWRAP list)), __VA_ARGS__)
#define IMPEL_FOR_ENTERED(shape, indices, bounds, lengths, options, entries, ...) \
  IMPEL_FOR_WITH(IMPEL_SECOND(IMPEL_EACH_ENTRY(IMPEL_FAST_PART, entries) ~, strict, ), shape, indices, bounds, lengths, \
                 (options), entries, __VA_ARGS__)
#define IMPEL_FOR_WITH(...) IMPEL_FOR_NOW(__VA_ARGS__)
#define IMPEL_FOR_OPTIONS(...) IMPEL_OPTIONS(__VA_ARGS__)
#define IMPEL_INDEX_NAME(unused, k, index) #index,

#define IMPEL_FOR_NOW(math, shape, indices_, bounds, lengths, options, entries, ...) \
  impel_for_status(__extension__({ \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"") IMPEL_FOR_SILENCE \
    struct impel_for_captures { \
      IMPEL_EACH_ENTRY(IMPEL_MEMBER_PART, entries) \
    } impel_captured = {IMPEL_EACH_ENTRY(IMPEL_VALUE_PART, entries)}; \
    enum { impel_lanes IMPEL_UNUSED = IMPEL_EACH_ENTRY(IMPEL_PUSHES_PART, entries) false ? 1 : 64 }; \
    static const impel_listed impel_list[] = {IMPEL_EACH_ENTRY(IMPEL_DESCRIBE_PART, entries)}; \
    static impel_for_source impel_source = { \
        .text = #__VA_ARGS__ IMPEL_HEADERS_HERE, \
        .indices = {IMPEL_EACH(IMPEL_INDEX_NAME, ~, IMPEL_UNWRAP indices_)}, .index_count = IMPEL_COUNT indices_, \
        .listed = impel_list, .listed_count = sizeof impel_list / sizeof *impel_list, \
        .folds_extremes = IMPEL_FOLDS_EXTREMES, \
        .captures = {0, sizeof impel_captured, __alignof__(struct impel_for_captures), IMPEL_KIND_OTHER}, \
        .unit = &impel_this_unit}; \
    impel_for_run impel_run; \
    impel_for_begin(&impel_run, &impel_source, IMPEL_FACTS_HERE | IMPEL_FACT_HEADERS | IMPEL_FACT_FOR_##math | IMPEL_FACTS_OF_FILE, \
                    &impel_captured, (const int64_t[]){IMPEL_UNWRAP bounds}, lengths, options); \
    IMPEL_DEFINE_TILES(math, shape, indices_, entries, __VA_ARGS__) \
    if (impel_run.threads > 0) { \
      _Pragma("omp parallel num_threads(impel_run.threads) if (impel_run.threads > 1)") { \
        impel_for_tile *const impel_own = impel_for_join(impel_run.team, impel_thread_number()); \
        if (impel_own) { \
          if (setjmp(*(jmp_buf *)impel_own->way_out) == 0) \
            IMPEL_RUN_TILES(math, shape, indices_, entries, __VA_ARGS__) \
          impel_for_leave(impel_own); \
        } \
      } \
      impel_run.status = impel_for_end(&impel_run); \
    } \
    IMPEL_EACH_ENTRY(IMPEL_RESULT_PART, entries) \
    _Pragma("GCC diagnostic pop") \
    impel_run.status; \
  }))

#define IMPEL_TILES(shape, indices, entries, ...) \
  while (impel_for_next(impel_own)) { \
    IMPEL_UNUSED const struct impel_for_captures *const impel_moved = impel_own->captures; \
    IMPEL_UNUSED int64_t impel_done = 0, impel_inside = INT64_MAX; \
    IMPEL_EACH_ENTRY(IMPEL_COPY_PART, entries) \
    IMPEL_OUTER_LOOPS_##shape indices \
      IMPEL_UNUSED const int64_t impel_shift = impel_done - impel_begin; \
      impel_done += impel_end - impel_begin; \
      IMPEL_EACH_ENTRY(IMPEL_OPEN_ROW_PART, entries) \
      IMPEL_SECOND(IMPEL_EACH_ENTRY(IMPEL_GRID_PART, entries) ~, IMPEL_PLAIN_ROW, ) \
          (IMPEL_INNER_INDEX_##shape indices, entries, __VA_ARGS__) \
      IMPEL_EACH_ENTRY(IMPEL_CLOSE_ROW_PART, entries) \
    } \
  }

#define IMPEL_ITERATION(index, entries, ...) \
  IMPEL_UNUSED const int64_t index = impel_inner; \
  IMPEL_EACH_ENTRY(IMPEL_START_PART, entries) \
  do { __VA_ARGS__ } while (0); \
  IMPEL_EACH_ENTRY(IMPEL_FINISH_PART, entries)

#define IMPEL_PLAIN_ROW(index, entries, ...) \
  IMPEL_FOR_VECTORISE(entries) for (int64_t impel_inner = impel_begin; impel_inner < impel_end; impel_inner++) { \
    IMPEL_ITERATION(index, entries, __VA_ARGS__) \
  }

// With a grid in the list, the body stands twice. See impel_row.
#define IMPEL_GRID_ROW(index, entries, ...) \
  const int64_t impel_stop = impel_inside < impel_end ? impel_inside : impel_end; \
  for (int64_t impel_edge = impel_begin; impel_edge < impel_end;) { \
    { \
      const int64_t impel_inner = impel_edge++; \
      IMPEL_UNUSED const impel_row impel_this_row = {true, impel_inner, (void *)0}; \
      IMPEL_ITERATION(index, entries, __VA_ARGS__) \
    } \
    if (impel_edge < IMPEL_MARGIN || impel_edge >= impel_stop) continue; \
    IMPEL_FOR_VECTORISE(entries) for (int64_t impel_inner = impel_edge; impel_inner < impel_stop; impel_inner++) { \
      IMPEL_UNUSED const impel_row impel_this_row = {true, impel_inner, &impel_source}; \
      IMPEL_ITERATION(index, entries, __VA_ARGS__) \
    } \
    impel_edge = impel_stop; \
  }

// Each opens a block that is run for each row of a tile, and has the bounds of the innermost index.
#define IMPEL_ALONG(axis) \
  for (int64_t impel_at_##axis = impel_own->begin[axis], impel_stop_##axis = impel_own->end[axis]; \
       impel_at_##axis < impel_stop_##axis; impel_at_##axis++)
#define IMPEL_INNER_AXIS(axis) const int64_t impel_begin = impel_own->begin[axis], impel_end = impel_own->end[axis];
#define IMPEL_OUTER_LOOPS_1(i) { IMPEL_INNER_AXIS(0)
#define IMPEL_OUTER_LOOPS_2(i, j) IMPEL_ALONG(0) { IMPEL_UNUSED const int64_t i = impel_at_0; IMPEL_INNER_AXIS(1)
#define IMPEL_OUTER_LOOPS_3(i, j, k) \
  IMPEL_ALONG(0) IMPEL_ALONG(1) { IMPEL_UNUSED const int64_t i = impel_at_0, j = impel_at_1; IMPEL_INNER_AXIS(2)
#define IMPEL_OUTER_LOOPS_ragged(i, k) \
  const int64_t *const impel_ends = impel_own->ends, impel_first = impel_own->begin[0], impel_last = impel_own->end[0]; \
  for (int64_t impel_position = impel_own->position, impel_origin = impel_position ? impel_ends[impel_position - 1] : 0; \
       impel_origin < impel_last; impel_origin = impel_ends[impel_position++]) { \
    IMPEL_UNUSED const int64_t i = impel_position; \
    const int64_t impel_begin = impel_origin < impel_first ? impel_first - impel_origin : 0; \
    const int64_t impel_end = (impel_ends[i] < impel_last ? impel_ends[i] : impel_last) - impel_origin;
#define IMPEL_INNER_INDEX_1(i) i
#define IMPEL_INNER_INDEX_2(i, j) j
#define IMPEL_INNER_INDEX_3(i, j, k) k
#define IMPEL_INNER_INDEX_ragged(i, k) k

// A thread gathers its elements, since one counter for all is slow. A GPU's thread has room only for small ones.
#define IMPEL_PUSH(array, ...) \
  ((void)__extension__({ \
    const __typeof__(*array) impel_item = (__VA_ARGS__); \
    IMPEL_NATIVE_ELSE( \
        __builtin_memcpy(impel_room_to_push(array##_impel_pushed, sizeof impel_item), &impel_item, sizeof impel_item), \
        __extension__({ \
          if (!impel_gather_push((int)array##_impel_list, (const void *)&impel_item, sizeof impel_item, (void *)array, \
                                 array##_impel_counter.memory.data, array##_impel_room)) { \
            const int64_t impel_target = impel_atomic_add(&impel_at(int64_t, array##_impel_counter, 0), 1); \
            if (impel_target < array##_impel_room) array[impel_target] = impel_item; \
          } \
          (void *)0; \
        })); \
  }))
// clang-format on

// The GPU's own. Only ever named.
bool impel_gather_push(int list, const void *element, size_t size, void *array, void *counter, int64_t room);

IMPEL_INLINE void *impel_room_to_push(impel_pushed *pushed, size_t size) {
  if (pushed->next == pushed->end) impel_for_flush(pushed);
  pushed->next += size;
  return pushed->next - size;
}

#endif

#endif
