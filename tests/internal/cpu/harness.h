// Builds views and functions by hand, to call the CPU engines directly.
#ifndef IMPEL_TESTS_CPU_HARNESS_H
#define IMPEL_TESTS_CPU_HARNESS_H

#include "cpu/runtime/simd.h"
#include "engine.h"
#include "expect.h"
#include "translator/units.h"

// Runs an engine on `threads` threads, and expects neither a failure nor a fault.
#define RUN(engine, threads, ...)                                          \
  do {                                                                     \
    struct work call = work_on(threads);                                   \
    EXPECT(cpu_backend.engine(&call, &(const engine##_job){__VA_ARGS__})); \
    EXPECT(call.fault.kind == FAULT_NONE);                                 \
  } while (0)

#define EACH_SIMD_LEVEL for (simd_chosen_level = 0; next_level_exists(); simd_chosen_level++)

static inline bool next_level_exists(void) {
  if (simd_chosen_level <= simd_best_level()) return true;
  simd_chosen_level = simd_best_level();
  return false;
}

static inline struct work work_on(int threads) {
  static _Thread_local failure why;
  return (struct work){.threads = threads, .why = &why};
}

static inline uint32_t random_word(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(state >> 32);
}

// Exactly as long as asked, so that a sanitizer sees any access past the end.
static inline void *new_array(int64_t length, size_t size) {
  void *array = calloc(length > 0 ? (size_t)length : 1, size);
  EXPECT(array != NULL);
  return array;
}

// A job's scalar, in a variable.
#define SCALAR(type_, address) \
  (&(const view){              \
      .kind = VIEW_STORED, .type = (type_), .length = 1, .data = (char *)(address), .place = {IMPEL_PLACE_HOST, 0}})
#define COUNT(variable) SCALAR(type_of_kind(IMPEL_KIND_INT64), &(variable))

static inline view stored(const impel_type *type, void *data, int64_t length) {
  return (view){.kind = VIEW_STORED, .type = type, .length = length, .data = data, .step = (int64_t)type->size};
}

static inline view reversed(view range) {
  range.data += (range.length - 1) * range.step;
  range.step = -range.step;
  return range;
}

static inline view over(view_kind kind, const impel_type *type, view *first, view *second) {
  return (view){.kind = kind,
                .type = type,
                .length = second ? second->length : first->length,
                .child_count = second ? 2 : 1,
                .children = {first, second}};
}

static inline view mapped(const function *applied, view *first, view *second) {
  view map = over(VIEW_MAP, applied->result, first, second);
  map.function = applied;
  return map;
}

static inline function builtin(function_kind kind, const impel_type *type) {
  const bool is_test = kind == FUNCTION_LESS || kind == FUNCTION_EQUAL;
  return (function){
      .kind = kind, .arity = 2, .result = is_test ? impel_type_of(bool) : type, .parameters = {type, type}};
}

// `captures` is null for a function without any. The only captures here are spans.
static inline function users(impel_function defined, void *captures) {
  static _Alignas(16) char none[16];
  const user_function *user = user_function_of(defined.declaration, work_on(1).why);
  EXPECT(user != NULL);
  function made = {.can_fault = captures != NULL, .arity = user->arity, .result = user->result, .user = user};
  made.captures = captures ? captures : none;
  memcpy(made.parameters, user->parameters, sizeof made.parameters);
  return made;
}

#endif
