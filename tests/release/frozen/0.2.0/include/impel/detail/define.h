// What a function macro expands to. For a function `f` it defines:
//   f_impel_captures     the struct of its captures
//   f_impel_body         the body as a C function, with `env` first if it has captures
//   f_impel_step, _loops the body inlined into loops over a tile
//   f_impel_declaration  its text, for NVRTC
//   f                    the impel_function that calls take
#ifndef IMPEL_DETAIL_DEFINE_H
#define IMPEL_DETAIL_DEFINE_H

#include <impel/detail/declare.h>
#include <impel/detail/loops.h>

// `with` is WITH or WITHOUT. Lists without their parentheses get one message instead of a page of them.
#define IMPEL_DEFINE(form, with, R, name, captures, parameters, ...)                                        \
  IMPEL_BEGIN_DECLARATION IMPEL_JOIN(IMPEL_DEFINE_IF_,                                                      \
                                     IMPEL_JOIN(IMPEL_IS_WRAPPED(captures), IMPEL_IS_WRAPPED(parameters)))( \
      form, with, R, name, captures, parameters, __VA_ARGS__);                                              \
  IMPEL_END_DECLARATION
#define IMPEL_DEFINE_IF_10(...) \
  _Static_assert(0, "Put the parameters in parentheses after the name: f, (int a, int b), { ... }")
#define IMPEL_DEFINE_IF_01(...) \
  _Static_assert(0, "Put the captures in parentheses after the name: f, (float scale;), (float x), { ... }")
#define IMPEL_DEFINE_IF_00 IMPEL_DEFINE_IF_01

// impel_fast_math starts with a parenthesis, and a body with a brace.
#define IMPEL_DEFINE_IF_11(form, with, R, name, captures, parameters, ...)      \
  IMPEL_JOIN(IMPEL_DEFINE_FAST_IF_, IMPEL_IS_WRAPPED(IMPEL_FIRST(__VA_ARGS__))) \
  (form, with, R, name, captures, parameters, __VA_ARGS__)
#define IMPEL_DEFINE_FAST_IF_0(...) IMPEL_DEFINE_AS(strict, __VA_ARGS__)
#define IMPEL_DEFINE_FAST_IF_1(form, with, R, name, captures, parameters, word, ...) \
  IMPEL_DEFINE_AS(fast, form, with, R, name, captures, parameters, __VA_ARGS__)
#define IMPEL_BODY_strict(...) __VA_ARGS__
#define IMPEL_BODY_fast(...) \
  { IMPEL_PRAGMAS_FOR_fast __VA_ARGS__ }

// clang-format off
#define IMPEL_DEFINE_AS(math, form_, with, R, name_, captures_, parameters, ...) \
  __extension__ typedef struct { IMPEL_UNWRAP captures_; } name_##_impel_captures; \
  typedef R name_##_impel_result; \
  struct name_##_impel_parameters { IMPEL_EACH(IMPEL_PARAMETER_FIELD, name_, IMPEL_UNWRAP parameters) }; \
  enum { name_##_impel_arity = IMPEL_COUNT parameters, name_##_impel_has_captures = IMPEL_HAS_CAPTURES_##with, \
         name_##_impel_is_fast = IMPEL_FACT_FOR_##math != 0 }; \
  IMPEL_NOTE_FMA(name_, #__VA_ARGS__) \
  IMPEL_BEGIN_SHARED_CODE \
  _Pragma("GCC diagnostic push") \
  _Pragma("GCC diagnostic error \"-Wreturn-type\"") \
  _Pragma("GCC diagnostic ignored \"-Wunused-parameter\"") \
  IMPEL_FLATTEN_portable IMPEL_OPTIONS_FOR_##math \
  static inline R name_##_impel_body(IMPEL_ONLY_##with(const name_##_impel_captures env,) IMPEL_UNWRAP parameters) \
    IMPEL_BODY_##math(__VA_ARGS__) \
  IMPEL_CHECK_SIGNATURE(with, R, name_, parameters) \
  IMPEL_CHECK_##form_(R, name_) \
  IMPEL_FLATTEN_portable IMPEL_OPTIONS_OF(name_) \
  IMPEL_INLINE void name_##_impel_step(const void *captures, void *out, const void *const *in, size_t i) { \
    IMPEL_STORE_##form_(R) name_##_impel_body(IMPEL_ONLY_##with(*(const name_##_impel_captures *)captures,) \
                                              IMPEL_EACH(IMPEL_ARGUMENT, name_, IMPEL_UNWRAP parameters)); \
  } \
  IMPEL_##form_##_LOOPS(name_) \
  _Pragma("GCC diagnostic pop") \
  IMPEL_END_SHARED_CODE \
  static const impel_member name_##_impel_members[] = {IMPEL_EACH(IMPEL_MEMBER, name_, IMPEL_UNWRAP parameters)}; \
  IMPEL_DECLARE_WITH(IMPEL_FACT_FOR_##math, name_##_impel_declaration, \
                .form = IMPEL_FORM_##form_, .name = #name_, .text = #__VA_ARGS__, \
                .members = name_##_impel_members, .member_count = name_##_impel_arity, \
                IMPEL_ONLY_##with(.captures = IMPEL_SPELLING(IMPEL_TEXT captures_, name_##_impel_captures),) \
                IMPEL_RESULT_##form_(R) .loops = &name_##_impel_loops) \
  static const impel_function name_ IMPEL_UNUSED = {.declaration = &name_##_impel_declaration}
// clang-format on

#define IMPEL_ONLY_WITH(...) __VA_ARGS__
#define IMPEL_ONLY_WITHOUT(...)
#define IMPEL_HAS_CAPTURES_WITH 1
#define IMPEL_HAS_CAPTURES_WITHOUT 0

// `point p, impel_1;` gives the member impel_1 the parameter's type. Parameters count down, so the last is 1.
#define IMPEL_PARAMETER_FIELD(name, k, parameter) parameter, impel_##k;
#define IMPEL_PARAMETER_TYPE(name, k) __typeof__(((struct name##_impel_parameters *)0)->impel_##k)
#define IMPEL_LISTED_TYPE(name, k, parameter) IMPEL_PARAMETER_TYPE(name, k) IMPEL_COMMA_AFTER(k)
#define IMPEL_ARGUMENT(name, k, parameter) \
  ((IMPEL_PARAMETER_TYPE(name, k) const *)in[name##_impel_arity - k])[i] IMPEL_COMMA_AFTER(k)
#define IMPEL_MEMBER(name, k, parameter) {.type = IMPEL_SPELLING(#parameter, IMPEL_PARAMETER_TYPE(name, k))},

#define IMPEL_COMMA_AFTER(k) IMPEL_SECOND(IMPEL_LAST_IS_##k, IMPEL_COMMA, )()
#define IMPEL_LAST_IS_1 ~, IMPEL_NOTHING
#define IMPEL_COMMA() ,
#define IMPEL_NOTHING()

// A star or brackets bind to the parameter's name and not to impel_1, so the two signatures then differ.
#define IMPEL_CHECK_SIGNATURE(with, R, name, parameters)                                                               \
  _Static_assert(__builtin_types_compatible_p(__typeof__(name##_impel_body),                                           \
                                              R(IMPEL_ONLY_##with(name##_impel_captures, )                             \
                                                    IMPEL_EACH(IMPEL_LISTED_TYPE, name, IMPEL_UNWRAP parameters))),    \
                 #name ": a parameter is one element, not a pointer or an array. Use a typedef, a struct or a span."); \
  _Static_assert((int)name##_impel_arity <= IMPEL_MAX_INPUTS,                                                          \
                 #name ": a function takes at most 8 parameters. Join columns into a struct with impel_zip.");         \
  _Static_assert(sizeof(name##_impel_captures) <= IMPEL_MAX_CAPTURE_BYTES,                                             \
                 #name ": captures take at most 256 bytes. Put large data in a range and capture a span of it.");

#define IMPEL_CHECK_MAP(R, name) \
  _Static_assert(!__builtin_types_compatible_p(R, void), #name ": a map returns a value. Use IMPEL_EFFECT instead.");
#define IMPEL_CHECK_EFFECT(R, name)
#define IMPEL_CHECK_OP(R, name)                                                  \
  IMPEL_CHECK_PAIR(name)                                                         \
  _Static_assert(__builtin_types_compatible_p(R, IMPEL_PARAMETER_TYPE(name, 1)), \
                 #name ": an operator returns the type of its operands. Convert with an IMPEL_MAP first.");
#define IMPEL_CHECK_LESS(R, name) IMPEL_CHECK_PAIR(name)
#define IMPEL_CHECK_EQUAL(R, name) IMPEL_CHECK_PAIR(name)
#define IMPEL_CHECK_PAIR(name)                                                                               \
  _Static_assert(name##_impel_arity == 2, #name ": give it exactly two parameters, as in (T a, T b).");      \
  _Static_assert(__builtin_types_compatible_p(IMPEL_PARAMETER_TYPE(name, 1), IMPEL_PARAMETER_TYPE(name, 2)), \
                 #name ": give both parameters the same type, as in (T a, T b).");

#define IMPEL_STORE_MAP(R) ((R *)out)[i] =
#define IMPEL_STORE_OP IMPEL_STORE_MAP
#define IMPEL_STORE_LESS IMPEL_STORE_MAP
#define IMPEL_STORE_EQUAL IMPEL_STORE_MAP
#define IMPEL_STORE_EFFECT(R)

#define IMPEL_RESULT_MAP(R) .type = IMPEL_SPELLING(#R, R),
#define IMPEL_RESULT_OP IMPEL_RESULT_MAP
#define IMPEL_RESULT_LESS IMPEL_RESULT_MAP
#define IMPEL_RESULT_EQUAL IMPEL_RESULT_MAP
#define IMPEL_RESULT_EFFECT(R)

#endif
