// Loops in place: ordinary C that stands where it is used, and runs on all CPU cores or on a GPU.
// A file that uses them is compiled and linked with `-fopenmp`.
#ifndef IMPEL_FOR_H
#define IMPEL_FOR_H

#include <impel/arithmetic.h>
#include <impel/detail/for_loops.h>

/// Runs a body for each `int64_t` index from 0 up to, but not including, `n`, in any order, and returns a status.
/// The list in parentheses names the variables that the body uses. The body gets constant copies of them.
/// Reductions, `impel_fast_math`, and options in parentheses may stand between the list and the body.
///
///     IMPEL_CHECK(impel_for(i, n, (a, x, y), { y[i] += a * x[i]; }));
///     IMPEL_CHECK(impel_for(i, n, (impel_in(x, n)), impel_sum_of(total), (.on = gpu), { total += x[i]; }));
///
/// A variable that is not a number, a pointer to numbers or a span is listed with its type: `(particle *, p)`.
///
/// Requires: No iteration writes what another reads or writes, except through atomics, reductions and `impel_push`.
#define impel_for(i, n, variables, ...) \
  IMPEL_FOR((1, (i), (IMPEL_FOR_AXIS(0, n)), (const impel_range *)0, #i ", " #n), variables, __VA_ARGS__)

/// The same over two or three indices, each with its begin and its end. The last should be the one that walks along
/// memory.
#define impel_for_2d(i, i_begin, i_end, j, j_begin, j_end, variables, ...)                                             \
  IMPEL_FOR((2, (i, j), (IMPEL_FOR_AXIS(i_begin, i_end), IMPEL_FOR_AXIS(j_begin, j_end)), (const impel_range *)0, ""), \
            variables, __VA_ARGS__)
#define impel_for_3d(i, i_begin, i_end, j, j_begin, j_end, k, k_begin, k_end, variables, ...)                  \
  IMPEL_FOR((3, (i, j, k),                                                                                     \
             (IMPEL_FOR_AXIS(i_begin, i_end), IMPEL_FOR_AXIS(j_begin, j_end), IMPEL_FOR_AXIS(k_begin, k_end)), \
             (const impel_range *)0, ""),                                                                      \
            variables, __VA_ARGS__)

/// The same for each position `i` of the range `lengths`, and each `k` from 0 up to, but not including, lengths[i].
/// The pairs are shared out evenly, however uneven the lengths are.
#define impel_for_ragged(i, k, lengths, variables, ...) \
  IMPEL_FOR((ragged, (i, k), (0), IMPEL_RANGE(lengths), #i ", " #k ", " #lengths), variables, __VA_ARGS__)

/// In a loop's list: a pointer with the number of its elements. With `.on`, they are moved to the loop's place.
/// The body only reads those of `impel_in`. Those of `impel_inout` are moved back.
#define impel_in(pointer, length) ((as_in), pointer, length, ~)
#define impel_inout(pointer, length) ((as_inout), pointer, length, ~)

/// In a loop's list: the name of an `impel_range` variable, which in the body names a grid of `T` over that range.
/// It is moved as an array with a length is.
#define impel_grid_in(T, range) ((as_grid), (impel_grid(T), range), impel_make_grid, ~)
#define impel_grid_inout(T, range) ((as_grid), (impel_writable_grid(T), range), impel_make_writable_grid, ~)

/// Reductions of up to four variables that hold numbers. Each iteration gets its own copy of the variable, which starts
/// at zero for a sum, and else at the variable's value. Afterwards the variable holds the fold of itself and all the
/// copies. Its bits do not depend on the thread count.
#define impel_sum_of(variable) ((as_sum), variable, ~, ~)
#define impel_min_of(variable) ((as_min), variable, ~, ~)
#define impel_max_of(variable) ((as_max), variable, ~, ~)

/// In a loop's list: an array with room for `room` elements, of which `count`, a `size_t` variable, are in use.
/// In the body, `impel_push` appends one. The new elements come in any order, and `count` grows by their number.
/// If that is past the room, the loop fails and writes nothing beyond it.
#define impel_appends(pointer, room, count) ((as_appended), pointer, room, count)
#define impel_push(pointer, ...) IMPEL_PUSH(pointer, __VA_ARGS__)

#endif
