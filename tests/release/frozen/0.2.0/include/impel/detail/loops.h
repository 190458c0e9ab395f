// The loops over one tile that a function's macro emits, with its body inlined. The CPU engines call them.
// Except for `add`, they claim nothing about aliasing, since a body may write through spans and pointers.
#ifndef IMPEL_DETAIL_LOOPS_H
#define IMPEL_DETAIL_LOOPS_H

#include <impel/detail/order_loops.h>
#include <impel/detail/span_access.h>

enum {
  IMPEL_MAX_INPUTS = 8,
  IMPEL_CHAINS = 4,              // independent folds that one loop interleaves, to hide the operator's latency
  IMPEL_MAX_HELD_BYTES = 256,    // larger elements gain nothing from being held in a loop, so they get only `map`
  IMPEL_MAX_SELECTED_BYTES = 64, // and a larger one costs too much to copy in vain
};

typedef enum impel_simd { IMPEL_SIMD_PORTABLE, IMPEL_SIMD_AVX2, IMPEL_SIMD_AVX512, IMPEL_SIMD_LEVELS } impel_simd;

// What one run of a loop works on. All arrays are contiguous, and `count` is not 0. New members are appended.
typedef struct impel_tile {
  const void *captures;
  void *out;
  const void *in[IMPEL_MAX_INPUTS];
  size_t count;
} impel_tile;

typedef void impel_loop(impel_tile *tile);

// One loop for each SIMD level. Where one is null, the next lower serves.
typedef impel_loop *impel_levels[IMPEL_SIMD_LEVELS];

// New loops are appended, and the library reads only the first `size` bytes.
typedef struct impel_loops {
  size_t size;
  impel_levels map; // out[i] = f(in[0][i], in[1][i], ...)
  impel_levels add; // for a map to float or double: out[i] += f(in[0][i], ...), then the same for the next tile's `in`

  // Operators
  impel_levels reduce;      // *out = in[0][0] op in[0][1] op ...
  impel_levels prepend;     // out[i] = *in[1] op in[0][i]
  impel_levels scan;        // out[i] = in[0][0] op ... op in[0][i]
  impel_levels scan_chains; // the same for each of IMPEL_CHAINS neighbouring pieces of `count` elements
  impel_levels scan_runs;   // a scan that starts afresh wherever the byte in[1][i] is not 0

  // Orders: *(size_t *)out = the position of the first smallest element of in[0], or of the first largest
  impel_levels smallest, largest;
  const impel_order_loops *order;

  impel_levels count;  // an effect of one integer: f(first + i), where in[0] points to the int64_t `first`
  impel_levels index;  // the same up to impel_last_index(), which runs first; for a map too, if it may hold a span
  impel_levels select; // a predicate of a struct: copies the in[0][i] that pass to `out`, and moves `out` past them

  size_t unfused_levels; // how many levels, from the lowest, never fuse a product with a sum unasked
} impel_loops;

// Calls a function's body on position `i` of each input, and stores the result at position `i` of `out`.
typedef void impel_step(const void *captures, void *out, const void *const *in, size_t i);

IMPEL_INLINE void impel_map_loop(impel_tile *shared, const void *captures, impel_step *step) {
  const impel_tile tile = *shared; // a copy, which no store in the loop can change
  for (size_t i = 0; i < tile.count; i++) step(captures, tile.out, tile.in, i);
}

// The step overwrites the sum, which the compiler keeps in a register meanwhile.
IMPEL_INLINE void impel_add_step(const void *captures, impel_step *step, size_t size, void *sums, const void *const *in,
                                 size_t i) {
  if (size == sizeof(float)) {
    const float before = ((float *)sums)[i];
    step(captures, sums, in, i);
    ((float *)sums)[i] += before;
  } else {
    const double before = ((double *)sums)[i];
    step(captures, sums, in, i);
    ((double *)sums)[i] += before;
  }
}

// No input overlaps the sums. Clang tests that anyway, and leaves the loop scalar if there are too many inputs.
#ifdef __clang__
#define IMPEL_INDEPENDENT
#define IMPEL_MAX_ADDED_INPUTS 4
#else
#define IMPEL_INDEPENDENT _Pragma("GCC ivdep")
#define IMPEL_MAX_ADDED_INPUTS IMPEL_MAX_INPUTS
#endif

// It takes two tiles, since a core fetches faster from several places at once.
IMPEL_INLINE void impel_add_loop(impel_tile *shared, const void *captures, impel_step *step, size_t size) {
  const impel_tile tile = shared[0], next = shared[1];
  IMPEL_INDEPENDENT
  for (size_t i = 0; i < tile.count; i++) {
    impel_add_step(captures, step, size, tile.out, tile.in, i);
    impel_add_step(captures, step, size, tile.out, next.in, i);
  }
}

// `held` has the parameter's type, which is an integer of `size` bytes.
IMPEL_INLINE void impel_count_loop(impel_tile *tile, const void *captures, impel_step *step, void *held, size_t size) {
  const void *const in[IMPEL_MAX_INPUTS] = {held};
  const uint64_t first = *(const uint64_t *)tile->in[0];
  for (uint64_t wide = first, end = first + tile->count; wide != end; wide++) {
    const uint32_t narrow = (uint32_t)wide;
    if (size == sizeof narrow) __builtin_memcpy(held, &narrow, sizeof narrow);
    if (size == sizeof wide) __builtin_memcpy(held, &wide, sizeof wide);
    step(captures, (void *)0, in, 0);
  }
}

// An effect has no results, and `result_bytes` is 0.
IMPEL_INLINE void *impel_advanced(void *results, size_t count, size_t result_bytes) {
  return result_bytes ? (char *)results + count * result_bytes : results;
}

// Flags of structs vectorise badly, so one pass beats two. A rejected struct goes to `unwanted`, with no branch.
IMPEL_INLINE void impel_select_loop(impel_tile *shared, const void *captures, impel_step *step, size_t size) {
  enum { IMPEL_READ_AHEAD = 2048 };
  const impel_tile tile = *shared;
  char held[IMPEL_MAX_SELECTED_BYTES], unwanted[IMPEL_MAX_SELECTED_BYTES];
  uintptr_t distance = (uintptr_t)tile.out - (uintptr_t)unwanted;
  if (size > sizeof held) return;
  const size_t bytes = size < sizeof held ? size : sizeof held; // an unoptimised build would warn without this
#pragma GCC unroll 2
  for (size_t i = 0; i < tile.count; i++) {
    const void *const in[IMPEL_MAX_INPUTS] = {(const char *)tile.in[0] + i * size};
    bool passes;
    step(captures, &passes, in, 0);
    __builtin_prefetch((const void *)((uintptr_t)in[0] + IMPEL_READ_AHEAD));
    __builtin_memcpy(held, in[0], bytes);
    __builtin_memcpy((void *)((uintptr_t)unwanted + (distance & -(uintptr_t)passes)), held, bytes);
    distance += size & -(uintptr_t)passes;
  }
  shared->out = (void *)((uintptr_t)unwanted + distance);
}

// A function of two elements, and room for IMPEL_CHAINS of them that the compiler can turn into registers.
typedef struct impel_pairing {
  const void *captures;
  impel_step *step;
  void (*assign)(void *to, const void *from);
  size_t size;
  char *held;
} impel_pairing;

IMPEL_INLINE void impel_pair(impel_pairing with, void *out, const void *a, const void *b) {
  const void *const in[] = {a, b};
  with.step(with.captures, out, in, 0);
}

// Starts a chain with element `i` of `in`.
IMPEL_INLINE void impel_chain_start(impel_pairing with, size_t chain, const void *in, size_t i) {
  with.assign(with.held + chain * with.size, (const char *)in + i * with.size);
}

IMPEL_INLINE void impel_chain_extend(impel_pairing with, size_t chain, const void *in, size_t i) {
  char *total = with.held + chain * with.size;
  impel_pair(with, total, total, (const char *)in + i * with.size);
}

IMPEL_INLINE void impel_chain_store(impel_pairing with, size_t chain, void *out, size_t i) {
  with.assign((char *)out + i * with.size, with.held + chain * with.size);
}

// Each chain folds a quarter of the tile, so the operands stay in order. What is left over comes last.
IMPEL_INLINE void impel_reduce_loop(impel_tile *shared, impel_pairing with) {
  const impel_tile tile = *shared;
  const size_t part = tile.count / IMPEL_CHAINS;
  impel_chain_start(with, 0, tile.in[0], 0);
  if (part > 0) {
    impel_chain_start(with, 1, tile.in[0], part);
    impel_chain_start(with, 2, tile.in[0], 2 * part);
    impel_chain_start(with, 3, tile.in[0], 3 * part);
    for (size_t i = 1; i < part; i++) {
      impel_chain_extend(with, 0, tile.in[0], i);
      impel_chain_extend(with, 1, tile.in[0], part + i);
      impel_chain_extend(with, 2, tile.in[0], 2 * part + i);
      impel_chain_extend(with, 3, tile.in[0], 3 * part + i);
    }
    impel_chain_extend(with, 0, with.held, 1);
    impel_chain_extend(with, 2, with.held, 3);
    impel_chain_extend(with, 0, with.held, 2);
  }
  for (size_t i = part == 0; i < tile.count % IMPEL_CHAINS; i++)
    impel_chain_extend(with, 0, tile.in[0], IMPEL_CHAINS * part + i);
  impel_chain_store(with, 0, tile.out, 0);
}

IMPEL_INLINE void impel_prepend_loop(impel_tile *shared, impel_pairing with) {
  const impel_tile tile = *shared;
  impel_chain_start(with, 0, tile.in[1], 0);
  for (size_t i = 0; i < tile.count; i++)
    impel_pair(with, (char *)tile.out + i * with.size, with.held, (const char *)tile.in[0] + i * with.size);
}

IMPEL_INLINE void impel_scan_step(impel_pairing with, size_t chain, const impel_tile *tile, size_t i, bool starts) {
  if (starts)
    impel_chain_start(with, chain, tile->in[0], i);
  else
    impel_chain_extend(with, chain, tile->in[0], i);
  impel_chain_store(with, chain, tile->out, i);
}

IMPEL_INLINE void impel_scan_loop(impel_tile *shared, impel_pairing with) {
  const impel_tile tile = *shared;
  impel_scan_step(with, 0, &tile, 0, true);
  for (size_t i = 1; i < tile.count; i++) impel_scan_step(with, 0, &tile, i, false);
}

IMPEL_INLINE void impel_scan_runs_loop(impel_tile *shared, impel_pairing with) {
  const impel_tile tile = *shared;
  impel_scan_step(with, 0, &tile, 0, true);
  for (size_t i = 1; i < tile.count; i++) impel_scan_step(with, 0, &tile, i, ((const char *)tile.in[1])[i]);
}

IMPEL_INLINE void impel_scan_chains_step(impel_pairing with, const impel_tile *tile, size_t i, bool starts) {
  impel_scan_step(with, 0, tile, i, starts);
  impel_scan_step(with, 1, tile, tile->count + i, starts);
  impel_scan_step(with, 2, tile, 2 * tile->count + i, starts);
  impel_scan_step(with, 3, tile, 3 * tile->count + i, starts);
}

IMPEL_INLINE void impel_scan_chains_loop(impel_tile *shared, impel_pairing with) {
  const impel_tile tile = *shared;
  impel_scan_chains_step(with, &tile, 0, true);
  for (size_t i = 1; i < tile.count; i++) impel_scan_chains_step(with, &tile, i, false);
}

IMPEL_INLINE void impel_extreme_loop(impel_tile *shared, impel_pairing with, bool largest) {
  const impel_tile tile = *shared;
  size_t best = 0;
  impel_chain_start(with, 0, tile.in[0], 0);
  for (size_t i = 1; i < tile.count; i++) {
    const char *next = (const char *)tile.in[0] + i * with.size;
    bool wins;
    impel_pair(with, &wins, largest ? with.held : next, largest ? next : with.held);
    if (__builtin_expect(!wins, true)) continue;
    impel_chain_start(with, 0, next, 0);
    best = i;
    __asm__ volatile(""); // keeps the branch, which is well predicted; a conditional move would chain the comparisons
  }
  *(size_t *)tile.out = best;
}

IMPEL_INLINE void impel_smallest_loop(impel_tile *tile, impel_pairing with) { impel_extreme_loop(tile, with, false); }
IMPEL_INLINE void impel_largest_loop(impel_tile *tile, impel_pairing with) { impel_extreme_loop(tile, with, true); }

#define IMPEL_TARGET_portable
#ifdef __x86_64__
#define IMPEL_TARGET_fused __attribute__((target("avx2,fma,bmi,bmi2,popcnt")))
#define IMPEL_TARGET_avx512 __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,fma,bmi,bmi2,popcnt")))
#define IMPEL_ON_X86(...) __VA_ARGS__
#else
#define IMPEL_ON_X86(...)
#endif

// When GCC before 16 vectorises products that are subtracted and added in turn, as in a complex product, it fuses them
// whatever fp-contract says. That needs instructions which by default only the AVX-512 level has. If an -march option
// gives them to every level, the portable loops are kept from vectorising. The library runs a function that may have
// such products at an unfused level.
#ifdef IMPEL_EVERY_LEVEL_CAN_FUSE
#define IMPEL_UNFUSED_LEVELS IMPEL_SIMD_AVX2
// GCC vectorises no loop on a path that calls a cold function. An option would do that too, but would end inlining.
__attribute__((cold, noinline, unused)) static void impel_stay_scalar(void) { __asm__ volatile(""); }
#define IMPEL_ENTER_portable(name) \
  if (!name##_impel_is_fast && (IMPEL_ON_X86(true ||) !IMPEL_RETURNS_A_NUMBER(name))) impel_stay_scalar();
// The loops take in the body and its helpers, whose inner loops would else be vectorised on their own.
#define IMPEL_FLATTEN_portable __attribute__((flatten))
// Other processors have no second level, so there the loops of a function that returns a number still vectorise.
#define IMPEL_RETURNS_A_NUMBER(name)                                                                         \
  _Generic((name##_impel_result *)0, bool * : 1, int * : 1, unsigned * : 1, long * : 1, unsigned long * : 1, \
           float * : 1, double * : 1, default : 0)
#else
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12 && __GNUC__ < 16
#define IMPEL_UNFUSED_LEVELS IMPEL_SIMD_AVX512
#else
#define IMPEL_UNFUSED_LEVELS IMPEL_SIMD_LEVELS
#endif
#define IMPEL_ENTER_portable(name)
#define IMPEL_FLATTEN_portable
#endif
#define IMPEL_ENTER_avx2(name)
#define IMPEL_ENTER_avx512(name)
#define IMPEL_ENTER_fused(name)
#define IMPEL_FLATTEN_avx2
#define IMPEL_FLATTEN_avx512
#define IMPEL_FLATTEN_fused

// GCC inlines a function only into one that has the same options.
#ifdef IMPEL_GCC_OPTIONS
#define IMPEL_OPTIONS_OF(name) \
  __attribute__((optimize(__builtin_choose_expr(name##_impel_is_fast, IMPEL_FAST_OPTIONS, "fp-contract=off"))))
#else
#define IMPEL_OPTIONS_OF(name)
#endif

// The function of a loop. Its statements have `impel_run`, and a copy of the `captures`.
#define IMPEL_LOOP_FUNCTION(name, loop, level, ...)                                                            \
  IMPEL_TARGET_##level IMPEL_FLATTEN_##level IMPEL_OPTIONS_OF(name) static void name##_impel_##loop##_##level( \
      impel_tile *impel_run) {                                                                                 \
    name##_impel_captures captures;                                                                            \
    __builtin_memcpy(&captures, impel_run->captures, sizeof captures);                                         \
    IMPEL_ENTER_##level(name) __VA_ARGS__;                                                                     \
  }

// `fma` is one instruction from the AVX2 level on. A GCC with the fault above gets that instruction only in a second
// variant of the level, for a map or an effect whose body calls `fma` or `fmaf`, or has impel_fast_math.
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12 && __GNUC__ < 16
#define IMPEL_TARGET_avx2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define IMPEL_NOTE_FMA(name, text)                                                                                 \
  __extension__ enum {                                                                                             \
    name##_impel_fuses = name##_impel_is_fast || __builtin_strstr(text, "fma(") || __builtin_strstr(text, "fmaf(") \
  };
#define IMPEL_AT_AVX2(loops, name) IMPEL_ON_X86(loops(name, avx2) loops(name, fused))
#define IMPEL_BEST_AVX2(entry, name) name##_impel_fuses ? entry(name, fused) : entry(name, avx2)
#else
#define IMPEL_TARGET_avx2 IMPEL_TARGET_fused
#define IMPEL_NOTE_FMA(name, text)
#define IMPEL_AT_AVX2(loops, name) IMPEL_ON_X86(loops(name, avx2))
#define IMPEL_BEST_AVX2(entry, name) entry(name, avx2)
#endif

#define IMPEL_LOOP(name, loop, level) \
  IMPEL_LOOP_FUNCTION(name, loop, level, impel_##loop##_loop(impel_run, &captures, name##_impel_step))

#define IMPEL_ADD_LOOP(name, level)     \
  IMPEL_LOOP_FUNCTION(name, add, level, \
                      impel_add_loop(impel_run, &captures, name##_impel_step, sizeof(name##_impel_result)))
#define IMPEL_IF_ADDED(name, level)                                    \
  (int)name##_impel_arity <= (int)IMPEL_MAX_ADDED_INPUTS &&            \
          (__builtin_types_compatible_p(name##_impel_result, float) || \
           __builtin_types_compatible_p(name##_impel_result, double))  \
      ? name##_impel_add_##level                                       \
      : (impel_loop *)0

#define IMPEL_COUNT_LOOP(name, level)                                              \
  IMPEL_LOOP_FUNCTION(name, count, level, {                                        \
    name##_impel_element held;                                                     \
    impel_count_loop(impel_run, &captures, name##_impel_step, &held, sizeof held); \
  })
#define IMPEL_IF_COUNTED(name, level)                                                                        \
  name##_impel_arity == 1 && IMPEL_KIND_OF(name##_impel_element) >=                                          \
                                 IMPEL_KIND_INT32 &&IMPEL_KIND_OF(name##_impel_element) <= IMPEL_KIND_UINT64 \
      ? name##_impel_count_##level                                                                           \
      : (impel_loop *)0

// A check that passed on the last index tells the compiler that all before it pass, if the whole body is inlined. GCC
// flattens only direct calls, so this loop cannot be a function that takes the step.
#define IMPEL_INDEX_LOOP(name, level, bytes)                                                            \
  __attribute__((flatten)) IMPEL_LOOP_FUNCTION(name, index, level, {                                    \
    const uint64_t impel_last = impel_last_index();                                                     \
    uint64_t impel_next = *(const uint64_t *)impel_run->in[0];                                          \
    void *out = impel_run->out;                                                                         \
    if (impel_last == 0) return;                                                                        \
    IMPEL_INDEX_STEP(name, &captures, impel_advanced(out, impel_last - impel_next, bytes), impel_last); \
    for (; impel_next < impel_last; impel_next++, out = impel_advanced(out, 1, bytes))                  \
      IMPEL_INDEX_STEP(name, &captures, out, impel_next);                                               \
  })
#define IMPEL_INDEX_STEP(name, captures, out, index) \
  name##_impel_step(captures, out, (const void *const[IMPEL_MAX_INPUTS]){&(uint64_t){index}}, 0)
#define IMPEL_IF_INDEXED(name, level)                                                      \
  name##_impel_arity == 1 && sizeof(name##_impel_captures) >= sizeof(struct impel_span) && \
          (IMPEL_HAS_TYPE(*(name##_impel_element *)0, int64_t) ||                          \
           IMPEL_HAS_TYPE(*(name##_impel_element *)0, uint64_t))                           \
      ? name##_impel_index_##level                                                         \
      : (impel_loop *)0

// It is made for one level only, since it holds two copies of the body.
#ifdef __x86_64__
#define IMPEL_INDEX_LOOPS(name, result_bytes)
#define IMPEL_INDEX_ENTRY(name) .index = {[IMPEL_SIMD_AVX2] = IMPEL_BEST_AVX2(IMPEL_IF_INDEXED, name)}
#else
#define IMPEL_INDEX_LOOPS(name, result_bytes) IMPEL_INDEX_LOOP(name, portable, result_bytes)
#define IMPEL_INDEX_ENTRY(name) .index = {IMPEL_IF_INDEXED(name, portable)}
#endif

#define IMPEL_SELECT_LOOP(name)               \
  IMPEL_LOOP_FUNCTION(name, select, portable, \
                      impel_select_loop(impel_run, &captures, name##_impel_step, sizeof(name##_impel_element)))
#define IMPEL_IF_SELECTING(name)                                                                                      \
  name##_impel_arity == 1 && __builtin_types_compatible_p(name##_impel_result, bool) &&                               \
          sizeof(name##_impel_element) > sizeof(uint64_t) && sizeof(name##_impel_element) <= IMPEL_MAX_SELECTED_BYTES \
      ? name##_impel_select_portable                                                                                  \
      : (impel_loop *)0

#define IMPEL_EVERY_LEVEL(name, loop) \
  IMPEL_LOOP(name, loop, portable) IMPEL_ON_X86(IMPEL_LOOP(name, loop, avx2) IMPEL_LOOP(name, loop, avx512))
#define IMPEL_LEVEL_TABLE(name, loop) \
  { name##_impel_##loop##_portable, IMPEL_ON_X86(name##_impel_##loop##_avx2, name##_impel_##loop##_avx512) }

// A loop for a function of two `name##_impel_element`.
#define IMPEL_PAIR_LOOP(name, loop, level)                                                                            \
  IMPEL_LOOP_FUNCTION(name, loop, level, {                                                                            \
    name##_impel_element held[IMPEL_CHAINS];                                                                          \
    impel_##loop##_loop(                                                                                              \
        impel_run, (impel_pairing){&captures, name##_impel_step, name##_impel_assign, sizeof held[0], (char *)held}); \
  })
#define IMPEL_IF_HELD(name, loop, level) \
  sizeof(name##_impel_element) <= IMPEL_MAX_HELD_BYTES ? name##_impel_##loop##_##level : (impel_loop *)0

// Every variant costs the user compile time. So loops that cannot vectorise get one, and the others here get two.
#define IMPEL_SCALAR_LOOP(name, loop) IMPEL_PAIR_LOOP(name, loop, portable)
#define IMPEL_SCALAR_ENTRY(name, loop) .loop = {IMPEL_IF_HELD(name, loop, portable)}
#define IMPEL_VECTOR_LOOP(name, loop) IMPEL_SCALAR_LOOP(name, loop) IMPEL_ON_X86(IMPEL_PAIR_LOOP(name, loop, avx2))
#define IMPEL_VECTOR_ENTRY(name, loop) \
  .loop = {IMPEL_IF_HELD(name, loop, portable), IMPEL_ON_X86(IMPEL_IF_HELD(name, loop, avx2))}

// The comma operator drops a `const` from the parameter's type.
#define IMPEL_ELEMENT_TYPE(name) \
  typedef __typeof__((void)0, ((struct name##_impel_parameters *)0)->impel_1) name##_impel_element;

// After an assignment each field can live in a register of its own. But what is only compared may have const fields.
#define IMPEL_ASSIGN_BY_FIELDS(name)                                                                       \
  IMPEL_OPTIONS_OF(name) static inline IMPEL_UNUSED void name##_impel_assign(void *to, const void *from) { \
    *(name##_impel_element *)to = *(const name##_impel_element *)from;                                     \
  }
#define IMPEL_ASSIGN_BY_BYTES(name)                                                                        \
  IMPEL_OPTIONS_OF(name) static inline IMPEL_UNUSED void name##_impel_assign(void *to, const void *from) { \
    __builtin_memcpy(to, from, sizeof(name##_impel_element));                                              \
  }

// Each form defines `name##_impel_loops`.
#define IMPEL_LOOP_TABLE(name, ...)                                                                                   \
  static const impel_loops name##_impel_loops = {.size = sizeof(impel_loops),                                         \
                                                 .unfused_levels =                                                    \
                                                     name##_impel_is_fast ? IMPEL_SIMD_LEVELS : IMPEL_UNFUSED_LEVELS, \
                                                 __VA_ARGS__};

#define IMPEL_PLAIN_LOOPS(name) IMPEL_EVERY_LEVEL(name, map) IMPEL_LOOP_TABLE(name, .map = IMPEL_LEVEL_TABLE(name, map))
#define IMPEL_EQUAL_LOOPS(name) IMPEL_PLAIN_LOOPS(name)

// clang-format off
#define IMPEL_MAP_AT(name, level) name##_impel_map_##level
#define IMPEL_MAPS_AROUND_AVX2(name) IMPEL_LOOP(name, map, portable) IMPEL_ON_X86(IMPEL_LOOP(name, map, avx512))
#define IMPEL_MAP_ENTRY(name) \
  .map = {name##_impel_map_portable, IMPEL_ON_X86(IMPEL_BEST_AVX2(IMPEL_MAP_AT, name), name##_impel_map_avx512)}

#define IMPEL_EFFECT_AVX2(name, level) IMPEL_LOOP(name, map, level) IMPEL_COUNT_LOOP(name, level) IMPEL_INDEX_LOOP(name, level, 0)
#define IMPEL_EFFECT_LOOPS(name) \
  IMPEL_ELEMENT_TYPE(name) \
  IMPEL_MAPS_AROUND_AVX2(name) \
  IMPEL_COUNT_LOOP(name, portable) \
  IMPEL_INDEX_LOOPS(name, 0) \
  IMPEL_AT_AVX2(IMPEL_EFFECT_AVX2, name) \
  IMPEL_LOOP_TABLE(name, IMPEL_MAP_ENTRY(name), IMPEL_INDEX_ENTRY(name), \
                   .count = {IMPEL_IF_COUNTED(name, portable), IMPEL_ON_X86(IMPEL_BEST_AVX2(IMPEL_IF_COUNTED, name))})

#define IMPEL_MAP_AVX2(name, level) \
  IMPEL_LOOP(name, map, level) IMPEL_ADD_LOOP(name, level) IMPEL_INDEX_LOOP(name, level, sizeof(name##_impel_result))
#define IMPEL_MAP_LOOPS(name) \
  IMPEL_ELEMENT_TYPE(name) \
  IMPEL_MAPS_AROUND_AVX2(name) \
  IMPEL_ADD_LOOP(name, portable) \
  IMPEL_INDEX_LOOPS(name, sizeof(name##_impel_result)) \
  IMPEL_AT_AVX2(IMPEL_MAP_AVX2, name) \
  IMPEL_SELECT_LOOP(name) \
  IMPEL_LOOP_TABLE(name, IMPEL_MAP_ENTRY(name), IMPEL_INDEX_ENTRY(name), \
                   .select = {IMPEL_IF_SELECTING(name)}, \
                   .add = {IMPEL_IF_ADDED(name, portable), IMPEL_ON_X86(IMPEL_BEST_AVX2(IMPEL_IF_ADDED, name))})

#define IMPEL_OP_LOOPS(name) \
  IMPEL_ELEMENT_TYPE(name) \
  IMPEL_ASSIGN_BY_FIELDS(name) \
  IMPEL_LOOP(name, map, portable) \
  IMPEL_ON_X86(IMPEL_LOOP(name, map, avx2)) \
  IMPEL_VECTOR_LOOP(name, reduce) \
  IMPEL_VECTOR_LOOP(name, prepend) \
  IMPEL_SCALAR_LOOP(name, scan) \
  IMPEL_SCALAR_LOOP(name, scan_chains) \
  IMPEL_SCALAR_LOOP(name, scan_runs) \
  IMPEL_LOOP_TABLE(name, .map = {name##_impel_map_portable, IMPEL_ON_X86(name##_impel_map_avx2)}, \
                   IMPEL_VECTOR_ENTRY(name, reduce), IMPEL_VECTOR_ENTRY(name, prepend), \
                   IMPEL_SCALAR_ENTRY(name, scan), IMPEL_SCALAR_ENTRY(name, scan_chains), \
                   IMPEL_SCALAR_ENTRY(name, scan_runs))

#define IMPEL_LESS_LOOPS(name) \
  IMPEL_ELEMENT_TYPE(name) \
  IMPEL_ASSIGN_BY_BYTES(name) \
  IMPEL_EVERY_LEVEL(name, map) \
  IMPEL_SCALAR_LOOP(name, smallest) \
  IMPEL_SCALAR_LOOP(name, largest) \
  IMPEL_USER_ORDER_LOOPS(name) \
  IMPEL_LOOP_TABLE(name, .map = IMPEL_LEVEL_TABLE(name, map), .order = &name##_impel_order_loops, \
                   IMPEL_SCALAR_ENTRY(name, smallest), IMPEL_SCALAR_ENTRY(name, largest))
// clang-format on

#endif
