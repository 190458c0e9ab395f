// Functions: ordinary C that is compiled twice, natively by your compiler and for a GPU when first used there.
#ifndef IMPEL_FUNCTION_H
#define IMPEL_FUNCTION_H

#include <impel/detail/declare.h>
#include <impel/error.h>

// Functions are defined in C.
#ifndef __cplusplus
#include <impel/detail/assertion.h>
#include <impel/detail/define.h>
#include <impel/detail/embed.h>
#endif

enum { IMPEL_MAX_CAPTURE_BYTES = 256 };

/// The built-in operators by number, for `impel_builtin_function`.
typedef enum impel_builtin {
  IMPEL_BUILTIN_NONE,
  IMPEL_BUILTIN_PLUS,
  IMPEL_BUILTIN_TIMES,
  IMPEL_BUILTIN_MIN,
  IMPEL_BUILTIN_MAX,
  IMPEL_BUILTIN_BIT_AND,
  IMPEL_BUILTIN_BIT_OR,
  IMPEL_BUILTIN_BIT_XOR,
  IMPEL_BUILTIN_LOGICAL_AND,
  IMPEL_BUILTIN_LOGICAL_OR,
  IMPEL_BUILTIN_MINUS,
  IMPEL_BUILTIN_EXACT_PLUS,
} impel_builtin;

/// A function with its captures. It is a plain value: copy it, store it, return it. The members are private.
typedef struct impel_function {
  impel_declaration *declaration;
  impel_builtin builtin;
  uint32_t is_bound;
  uint64_t captures[IMPEL_MAX_CAPTURE_BYTES / 8];
} impel_function;

/// Defines `name`, which maps up to eight elements to one of type `R`. With `bool` for `R` it is a predicate.
///
///     IMPEL_MAP(double, hypot2, (double x, double y), { return x * x + y * y; });
#define IMPEL_MAP(R, name, ...) IMPEL_DEFINE(MAP, WITHOUT, R, name, (char impel_unused), __VA_ARGS__)

/// Defines an associative operator on `T`. It gets its operands in order and needs no identity.
#define IMPEL_OP(T, name, ...) IMPEL_DEFINE(OP, WITHOUT, T, name, (char impel_unused), __VA_ARGS__)

/// Defines a strict weak order: true if the first parameter goes before the second.
#define IMPEL_LESS(name, ...) IMPEL_DEFINE(LESS, WITHOUT, bool, name, (char impel_unused), __VA_ARGS__)

/// Defines an equality: true if the two parameters count as the same.
#define IMPEL_EQUAL(name, ...) IMPEL_DEFINE(EQUAL, WITHOUT, bool, name, (char impel_unused), __VA_ARGS__)

/// Defines a function that returns nothing and is run for its effects, by `impel_for_each`.
#define IMPEL_EFFECT(name, ...) IMPEL_DEFINE(EFFECT, WITHOUT, void, name, (char impel_unused), __VA_ARGS__)

/// The same five forms with captures, which are listed like the fields of a struct and read through `env`.
/// They take at most 256 bytes, and get their values from `impel_bind`.
///
///     IMPEL_MAP_WITH(float, scaled, (float factor;), (float x), { return env.factor * x; });
#define IMPEL_MAP_WITH(R, name, ...) IMPEL_DEFINE(MAP, WITH, R, name, __VA_ARGS__)
#define IMPEL_OP_WITH(T, name, ...) IMPEL_DEFINE(OP, WITH, T, name, __VA_ARGS__)
#define IMPEL_LESS_WITH(name, ...) IMPEL_DEFINE(LESS, WITH, bool, name, __VA_ARGS__)
#define IMPEL_EQUAL_WITH(name, ...) IMPEL_DEFINE(EQUAL, WITH, bool, name, __VA_ARGS__)
#define IMPEL_EFFECT_WITH(name, ...) IMPEL_DEFINE(EFFECT, WITH, void, name, __VA_ARGS__)

/// Declares helpers, typedefs, enums and constant tables for the functions that follow it in this file.
#define IMPEL_SHARED(...) IMPEL_SHARED_AS(IMPEL_JOIN(impel_shared_, IMPEL_UNIQUE_NUMBER), __VA_ARGS__)
// clang-format off
#define IMPEL_SHARED_AS(object, ...) \
  IMPEL_BEGIN_DECLARATION IMPEL_DECLARE(object, .form = IMPEL_FORM_SHARED, .text = #__VA_ARGS__) \
  IMPEL_BEGIN_SHARED_CODE __VA_ARGS__ IMPEL_END_SHARED_CODE \
  IMPEL_END_DECLARATION
// clang-format on

#ifdef __cplusplus
#define IMPEL_BEGIN_SHARED(...) static_assert(true, "")
#define IMPEL_END_SHARED() static_assert(true, "")
#else
/// Shares the ordinary C between these two lines, as `IMPEL_SHARED` would. It keeps its line numbers, for debuggers and
/// messages, and may use the preprocessor. The file is usually a header, and its whole text goes into the program.
/// In the parentheses, name your macros from elsewhere that the code uses or tests: `IMPEL_BEGIN_SHARED(N, MIN(a, b));`
#define IMPEL_BEGIN_SHARED(...) \
  IMPEL_BEGIN_SHARED_AS(IMPEL_JOIN(impel_shared_, IMPEL_UNIQUE_NUMBER), #__VA_ARGS__, __VA_ARGS__)
#define IMPEL_END_SHARED() IMPEL_END_SHARED_CODE IMPEL_END_DECLARATION
#endif

/// Copies values into a function's captures: `impel_bind(scaled, .factor = 2)`. Captures left out are zero.
#define impel_bind(name, ...)                                                                   \
  (IMPEL_REQUIRE(name##_impel_has_captures,                                                     \
                 #name " has no captures. Pass it as it is, or define it with a _WITH macro."), \
   impel_bind_captures(&name##_impel_declaration, &(const name##_impel_captures){__VA_ARGS__}))
IMPEL_API impel_function impel_bind_captures(impel_declaration *declaration, const void *captures);

/// Calls a function directly, from another function or from host code: `impel_call(hypot2, 3, 4)`.
#define impel_call(name, ...) name##_impel_body(__VA_ARGS__)

/// Calls a function that has captures: `impel_call_with(scaled, (.factor = 2), x)`.
#define impel_call_with(name, captures, ...) \
  name##_impel_body((name##_impel_captures){IMPEL_UNWRAP captures}, __VA_ARGS__)

/// Built-in operators, for `.op` and as maps of two inputs. Integers wrap. `impel_min` and `impel_max` follow the
/// built-in order, on structs too, and keep the first of equals. `impel_minus` is not associative, so it is only a map.
#define impel_plus IMPEL_BUILTIN(PLUS)
#define impel_times IMPEL_BUILTIN(TIMES)
#define impel_min IMPEL_BUILTIN(MIN)
#define impel_max IMPEL_BUILTIN(MAX)
#define impel_bit_and IMPEL_BUILTIN(BIT_AND)
#define impel_bit_or IMPEL_BUILTIN(BIT_OR)
#define impel_bit_xor IMPEL_BUILTIN(BIT_XOR)
#define impel_logical_and IMPEL_BUILTIN(LOGICAL_AND)
#define impel_logical_or IMPEL_BUILTIN(LOGICAL_OR)
#define impel_minus IMPEL_BUILTIN(MINUS)
#define IMPEL_BUILTIN(name) ((const impel_function){.builtin = IMPEL_BUILTIN_##name})

/// As the `.op` of a reduction, this gives the true sum of floats or doubles, rounded once. Its bits are the same on
/// every back end and in any order of the elements. Structs are summed field by field. Scans do not take it.
#define impel_exact_plus IMPEL_BUILTIN(EXACT_PLUS)

/// The predicate that is true for any number but zero. `impel_copy_if(out, &count, in, impel_is_true, .keys = flags)`
/// filters by flags.
#define impel_is_true (impel_is_true_function())
IMPEL_API impel_function impel_is_true_function(void);

/// Compiles every function of the program for a GPU of this compute capability (90 for an H100), and returns the
/// first refusal. It needs NVRTC but no GPU and no driver, so it suits a test on a laptop or in CI.
IMPEL_API IMPEL_MUST_USE impel_status impel_compile_functions(int compute_capability);

#endif
