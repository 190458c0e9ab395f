// Preprocessor tools that the public macros are built from.
#ifndef IMPEL_DETAIL_PREPROCESS_H
#define IMPEL_DETAIL_PREPROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define IMPEL_API extern "C" __attribute__((visibility("default")))
#else
#define IMPEL_API __attribute__((visibility("default")))
#endif
#define IMPEL_MUST_USE __attribute__((warn_unused_result))
#define IMPEL_UNUSED __attribute__((unused))
#define IMPEL_INLINE static inline __attribute__((always_inline, unused))

#define IMPEL_JOIN(a, b) IMPEL_JOIN_NOW(a, b)
#define IMPEL_JOIN_NOW(a, b) a##b
#define IMPEL_UNWRAP(...) __VA_ARGS__
#define IMPEL_APPLY(macro, ...) macro(__VA_ARGS__)

// The text of the arguments after the user's macros in them were expanded.
#define IMPEL_TEXT(...) IMPEL_TEXT_NOW(__VA_ARGS__)
#define IMPEL_TEXT_NOW(...) #__VA_ARGS__

// A static assertion that can stand inside an expression. Every call macro has one, so in C++ it says why they fail.
#ifdef __cplusplus
#define IMPEL_REQUIRE(condition, message) \
  _Pragma("GCC error \"Impel's call macros are C. In C++, call the function itself: (impel_sort)(&keys, &options).\"")
#else
#define IMPEL_REQUIRE(condition, message) (void)__extension__({ _Static_assert(condition, message); })
#endif

#define IMPEL_HAS_TYPE(expression, T) _Generic((expression), T : 1, default : 0)
#define IMPEL_IS_POINTER(expression) (__builtin_classify_type(expression) == __builtin_classify_type((void *)0))

// 1 if `x` starts with a parenthesis, else 0.
#define IMPEL_IS_WRAPPED(x) IMPEL_SECOND(IMPEL_WRAPPED_PROBE x, 0, )
#define IMPEL_WRAPPED_PROBE(...) ~, 1,
#define IMPEL_FIRST(...) IMPEL_SECOND(~, __VA_ARGS__, ~)
#define IMPEL_SECOND(...) IMPEL_SECOND_NOW(__VA_ARGS__)
#define IMPEL_SECOND_NOW(first, second, ...) second

// clang-format off
#define IMPEL_COUNT(...) \
  IMPEL_COUNT_NOW(__VA_ARGS__, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, )
#define IMPEL_COUNT_NOW(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, count, ...) count

// Expands `m(c, k, x)` for each of up to 24 arguments `x`. `k` counts down to 1.
#define IMPEL_EACH(m, c, ...) IMPEL_JOIN(IMPEL_EACH_, IMPEL_COUNT(__VA_ARGS__))(m, c, __VA_ARGS__)
#define IMPEL_EACH_1(m, c, x) m(c, 1, x)
#define IMPEL_EACH_2(m, c, x, ...) m(c, 2, x) IMPEL_EACH_1(m, c, __VA_ARGS__)
#define IMPEL_EACH_3(m, c, x, ...) m(c, 3, x) IMPEL_EACH_2(m, c, __VA_ARGS__)
#define IMPEL_EACH_4(m, c, x, ...) m(c, 4, x) IMPEL_EACH_3(m, c, __VA_ARGS__)
#define IMPEL_EACH_5(m, c, x, ...) m(c, 5, x) IMPEL_EACH_4(m, c, __VA_ARGS__)
#define IMPEL_EACH_6(m, c, x, ...) m(c, 6, x) IMPEL_EACH_5(m, c, __VA_ARGS__)
#define IMPEL_EACH_7(m, c, x, ...) m(c, 7, x) IMPEL_EACH_6(m, c, __VA_ARGS__)
#define IMPEL_EACH_8(m, c, x, ...) m(c, 8, x) IMPEL_EACH_7(m, c, __VA_ARGS__)
#define IMPEL_EACH_9(m, c, x, ...) m(c, 9, x) IMPEL_EACH_8(m, c, __VA_ARGS__)
#define IMPEL_EACH_10(m, c, x, ...) m(c, 10, x) IMPEL_EACH_9(m, c, __VA_ARGS__)
#define IMPEL_EACH_11(m, c, x, ...) m(c, 11, x) IMPEL_EACH_10(m, c, __VA_ARGS__)
#define IMPEL_EACH_12(m, c, x, ...) m(c, 12, x) IMPEL_EACH_11(m, c, __VA_ARGS__)
#define IMPEL_EACH_13(m, c, x, ...) m(c, 13, x) IMPEL_EACH_12(m, c, __VA_ARGS__)
#define IMPEL_EACH_14(m, c, x, ...) m(c, 14, x) IMPEL_EACH_13(m, c, __VA_ARGS__)
#define IMPEL_EACH_15(m, c, x, ...) m(c, 15, x) IMPEL_EACH_14(m, c, __VA_ARGS__)
#define IMPEL_EACH_16(m, c, x, ...) m(c, 16, x) IMPEL_EACH_15(m, c, __VA_ARGS__)
#define IMPEL_EACH_17(m, c, x, ...) m(c, 17, x) IMPEL_EACH_16(m, c, __VA_ARGS__)
#define IMPEL_EACH_18(m, c, x, ...) m(c, 18, x) IMPEL_EACH_17(m, c, __VA_ARGS__)
#define IMPEL_EACH_19(m, c, x, ...) m(c, 19, x) IMPEL_EACH_18(m, c, __VA_ARGS__)
#define IMPEL_EACH_20(m, c, x, ...) m(c, 20, x) IMPEL_EACH_19(m, c, __VA_ARGS__)
#define IMPEL_EACH_21(m, c, x, ...) m(c, 21, x) IMPEL_EACH_20(m, c, __VA_ARGS__)
#define IMPEL_EACH_22(m, c, x, ...) m(c, 22, x) IMPEL_EACH_21(m, c, __VA_ARGS__)
#define IMPEL_EACH_23(m, c, x, ...) m(c, 23, x) IMPEL_EACH_22(m, c, __VA_ARGS__)
#define IMPEL_EACH_24(m, c, x, ...) m(c, 24, x) IMPEL_EACH_23(m, c, __VA_ARGS__)
// clang-format on

// Clang 23 takes __COUNTER__ for a C2y extension, and under -pedantic warns of it unless it comes from a system header.
// The pragma holds from here to the end of this file.
#pragma GCC system_header
#define IMPEL_UNIQUE_NUMBER __COUNTER__

#endif
