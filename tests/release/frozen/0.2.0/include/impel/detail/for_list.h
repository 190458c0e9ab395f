// Reads the arguments of a loop in place that stand before its body.
#ifndef IMPEL_DETAIL_FOR_LIST_H
#define IMPEL_DETAIL_FOR_LIST_H

#include <impel/detail/for_protocol.h>

// ---- Telling arguments apart

#define IMPEL_IF(condition, yes, no) IMPEL_JOIN(IMPEL_IF_, condition)(yes, no)
#define IMPEL_IF_1(yes, no) yes
#define IMPEL_IF_0(yes, no) no

// A clause, such as impel_in, expands to ((role), variable, a, b). A variable is a name, or (type, name).
#define IMPEL_IS_CLAUSE(wrapped) IMPEL_IS_WRAPPED(IMPEL_FIRST wrapped)

// Turns `list, options, first, rest...` into `list, options, rest...` if `first` is a clause or options.
// The body cannot be counted among the arguments, since its commas are not in parentheses.
#define IMPEL_PEEL(...) IMPEL_PEEL_NOW(__VA_ARGS__)
#define IMPEL_PEEL_NOW(list, options, ...) \
  IMPEL_JOIN(IMPEL_PEEL_, IMPEL_IS_WRAPPED(IMPEL_FIRST(__VA_ARGS__)))(list, options, __VA_ARGS__)
#define IMPEL_PEEL_0(...) __VA_ARGS__
#define IMPEL_PEEL_1(list, options, first, ...) \
  IMPEL_JOIN(IMPEL_PEELED_, IMPEL_IS_CLAUSE(first))(list, options, first), __VA_ARGS__
#define IMPEL_PEELED_0(list, options, first) list, (IMPEL_UNWRAP first, IMPEL_UNWRAP options)
#define IMPEL_PEELED_1(list, options, first) (IMPEL_UNWRAP list, first), options
#define IMPEL_PEEL_ALL(...) \
  IMPEL_PEEL(IMPEL_PEEL(IMPEL_PEEL(IMPEL_PEEL(IMPEL_PEEL(IMPEL_PEEL(IMPEL_PEEL(__VA_ARGS__)))))))

// ---- Each entry of the list becomes (role, name, type, the type's text, a, b)

#define IMPEL_ENTRY(unused, k, x) (IMPEL_JOIN(IMPEL_ENTRY_, IMPEL_IS_WRAPPED(x))(x)) IMPEL_COMMA_AFTER(k)
#define IMPEL_ENTRY_0(x) IMPEL_IF(IMPEL_IS_WRAPPED(x()), IMPEL_NO_ENTRY, IMPEL_VALUE_ENTRY)(x)
#define IMPEL_ENTRY_1(x) IMPEL_IF(IMPEL_IS_CLAUSE(x), IMPEL_CLAUSE_ENTRY, IMPEL_VALUE_ENTRY)(x)
#define IMPEL_NO_ENTRY(x) as_nothing, impel_nothing, char, "char", ~, ~
#define IMPEL_VALUE_ENTRY(x) as_value, IMPEL_NAME_AND_TYPE(x), ~, ~
#define IMPEL_CLAUSE_ENTRY(x) IMPEL_CLAUSE_ENTRY_NOW x
#define IMPEL_CLAUSE_ENTRY_NOW(role, variable, a, b) IMPEL_UNWRAP role, IMPEL_NAME_AND_TYPE(variable), a, b

#define IMPEL_NAME_AND_TYPE(x) IMPEL_JOIN(IMPEL_NAME_AND_TYPE_, IMPEL_IS_WRAPPED(x))(x)
#define IMPEL_NAME_AND_TYPE_0(name) name, __typeof__(((void)0, name)), IMPEL_TYPE_TEXT(name)
#define IMPEL_NAME_AND_TYPE_1(pair) IMPEL_TYPE_BEFORE_NAME pair
#define IMPEL_TYPE_BEFORE_NAME(T, name) name, __typeof__(T), #T

// clang-format off
#define IMPEL_WITH_POINTERS(T) T: #T, T *: #T " *", const T *: "const " #T " *"
#define IMPEL_TYPE_TEXT(x) \
  _Generic((x), \
    IMPEL_WITH_POINTERS(_Bool), IMPEL_WITH_POINTERS(char), \
    IMPEL_WITH_POINTERS(signed char), IMPEL_WITH_POINTERS(unsigned char), \
    IMPEL_WITH_POINTERS(short), IMPEL_WITH_POINTERS(unsigned short), \
    IMPEL_WITH_POINTERS(int), IMPEL_WITH_POINTERS(unsigned), \
    IMPEL_WITH_POINTERS(long), IMPEL_WITH_POINTERS(unsigned long), \
    IMPEL_WITH_POINTERS(long long), IMPEL_WITH_POINTERS(unsigned long long), \
    IMPEL_WITH_POINTERS(float), IMPEL_WITH_POINTERS(double), IMPEL_WITH_POINTERS(long double), \
    IMPEL_WITH_POINTERS(__int128_t), IMPEL_WITH_POINTERS(__uint128_t), \
    IMPEL_WITH_POINTERS(float _Complex), IMPEL_WITH_POINTERS(double _Complex), \
    IMPEL_WITH_POINTERS(impel_float16), IMPEL_WITH_POINTERS(impel_bfloat16), \
    IMPEL_WITH_POINTERS(impel_native_float16), IMPEL_WITH_POINTERS(impel_native_bfloat16), \
    void *: "void *", const void *: "const void *", \
    struct impel_span: "impel_span", struct impel_writable_span: "impel_writable_span", default: "")

// ---- What each entry adds to each part of the loop

// Expands `IMPEL_<part>_<role>(k, name, T, text, a, b)` for each entry.
#define IMPEL_EACH_ENTRY(part, entries) IMPEL_EACH_ENTRY_NOW(part, IMPEL_UNWRAP entries)
#define IMPEL_EACH_ENTRY_NOW(part, ...) IMPEL_EACH(IMPEL_PART, part, __VA_ARGS__)
#define IMPEL_PART(part, k, entry) IMPEL_PART_SPREAD(part, k, IMPEL_UNWRAP entry)
#define IMPEL_PART_SPREAD(...) IMPEL_PART_NOW(__VA_ARGS__)
#define IMPEL_PART_NOW(part, k, role, ...) IMPEL_PICK(part, IMPEL_PARTS_##role)(k, role, __VA_ARGS__)
#define IMPEL_PICK(part, ...) part(__VA_ARGS__)
#define IMPEL_NO_PART(...)

#define IMPEL_MEMBER_PART(member, value, copy, start, finish, result) member   // of the captures
#define IMPEL_VALUE_PART(member, value, copy, start, finish, result) value     // its initialiser
#define IMPEL_COPY_PART(member, value, copy, start, finish, result) copy       // before each tile
#define IMPEL_START_PART(member, value, copy, start, finish, result) start     // before each iteration
#define IMPEL_FINISH_PART(member, value, copy, start, finish, result) finish   // after each iteration
#define IMPEL_RESULT_PART(member, value, copy, start, finish, result) result   // after the loop

#define IMPEL_PARTS_as_nothing IMPEL_PLAIN_MEMBER, IMPEL_ZERO, IMPEL_NO_PART, IMPEL_NO_PART, IMPEL_NO_PART, IMPEL_NO_PART
#define IMPEL_PARTS_as_fast IMPEL_PARTS_as_nothing
#define IMPEL_PARTS_as_value \
  IMPEL_PLAIN_MEMBER, IMPEL_PLAIN_VALUE, IMPEL_PLAIN_COPY, IMPEL_NO_PART, IMPEL_NO_PART, IMPEL_NO_PART
#define IMPEL_PARTS_as_grid \
  IMPEL_PLAIN_MEMBER, IMPEL_GRID_VALUE, IMPEL_GRID_COPY, IMPEL_NO_PART, IMPEL_NO_PART, IMPEL_NO_PART
#define IMPEL_PARTS_as_in IMPEL_IN_MEMBER, IMPEL_SPAN_VALUE, IMPEL_IN_COPY, IMPEL_NO_PART, IMPEL_NO_PART, IMPEL_NO_PART
#define IMPEL_PARTS_as_inout \
  IMPEL_INOUT_MEMBER, IMPEL_SPAN_VALUE, IMPEL_INOUT_COPY, IMPEL_NO_PART, IMPEL_NO_PART, IMPEL_NO_PART
#define IMPEL_PARTS_as_appended \
  IMPEL_APPENDED_MEMBER, IMPEL_APPENDED_VALUE, IMPEL_APPENDED_COPY, IMPEL_NO_PART, IMPEL_NO_PART, IMPEL_APPENDED_RESULT
#define IMPEL_PARTS_as_sum \
  IMPEL_REDUCED_MEMBER, IMPEL_PLAIN_VALUE, IMPEL_SUM_COPY, IMPEL_REDUCED_START, IMPEL_SUM_FINISH, IMPEL_REDUCED_RESULT
#define IMPEL_PARTS_as_min \
  IMPEL_REDUCED_MEMBER, IMPEL_PLAIN_VALUE, IMPEL_BOUND_COPY, IMPEL_REDUCED_START, IMPEL_BOUND_FINISH, IMPEL_REDUCED_RESULT
#define IMPEL_PARTS_as_max IMPEL_PARTS_as_min

#define IMPEL_CHECK_NAMED(name, text) \
  _Static_assert(sizeof(text) > 1, "C cannot name the type of `" #name "`. List it with its type: (T, " #name ").");
#define IMPEL_CHECK_ARRAY(name, T, text) \
  IMPEL_CHECK_NAMED(name, text) \
  _Static_assert(IMPEL_IS_POINTER(*(T volatile *)0), "`" #name "` is given a length, so it must be a pointer.");
#define IMPEL_CHECK_WRITABLE(name, T, text) \
  IMPEL_CHECK_ARRAY(name, T, text) \
  _Static_assert(!IMPEL_POINTS_TO_CONST(__typeof__(*(T)0), (T)0), "`" #name "` points to const. List it with impel_in.");

#define IMPEL_PLAIN_MEMBER(k, role, name, T, text, a, b) IMPEL_CHECK_NAMED(name, text) T name;
#define IMPEL_IN_MEMBER(k, role, name, T, text, a, b) IMPEL_CHECK_ARRAY(name, T, text) struct impel_span name;
#define IMPEL_INOUT_MEMBER(k, role, name, T, text, a, b) IMPEL_CHECK_WRITABLE(name, T, text) struct impel_writable_span name;
#define IMPEL_APPENDED_MEMBER(k, role, name, T, text, room, count) \
  IMPEL_CHECK_WRITABLE(name, T, text) \
  _Static_assert(IMPEL_HAS_TYPE(count, size_t), "The count of impel_appends is a size_t variable."); \
  impel_appended name;
#define IMPEL_REDUCED_MEMBER(k, role, name, T, text, a, b) \
  _Static_assert(IMPEL_KIND_OF(T) != IMPEL_KIND_OTHER, "`" #name "` is reduced, so it must be a number."); \
  T name;

#define IMPEL_ZERO(...) 0,
#define IMPEL_PLAIN_VALUE(k, role, name, T, text, a, b) name,
#define IMPEL_GRID_VALUE(k, role, name, T, text, make, b) {.any = make(name)},
#define IMPEL_SPAN_VALUE(k, role, name, T, text, length, b) \
  {(int64_t)(length), {(void *)(uintptr_t)(T){name}, (uint64_t)sizeof *(T)0 << 8 | IMPEL_KIND_OF(*(T)0), 0}},
#define IMPEL_APPENDED_VALUE(k, role, name, T, text, room, count) \
  {IMPEL_SPAN_VALUE(k, role, name, T, text, room, ~) {0, {(void *)0, 0, 0}}, count},

#define IMPEL_PLAIN_COPY(k, role, name, T, text, a, b) \
  IMPEL_UNUSED __typeof__(impel_moved->name) name = impel_moved->name;
#define IMPEL_GRID_COPY(k, role, name, T, text, a, b) \
  IMPEL_UNUSED __typeof__(impel_moved->name) name = {impel_moved->name.any, (void *)&impel_source}; \
  IMPEL_UNUSED const int64_t impel_inside_##k = impel_inside = impel_inside_end(impel_inside, &impel_moved->name.any.axes);
#define IMPEL_IN_COPY(k, role, name, T, text, a, b) \
  IMPEL_UNUSED __typeof__(*(T)0) const *const name = impel_moved->name.memory.data;
#define IMPEL_INOUT_COPY(k, role, name, T, text, a, b) IMPEL_UNUSED T const name = impel_moved->name.memory.data;
#define IMPEL_APPENDED_COPY(k, role, name, T, text, a, b) \
  IMPEL_UNUSED T const name = impel_moved->name.room.memory.data; \
  IMPEL_UNUSED impel_pushed *const name##_impel_pushed = impel_own->slots[k]; \
  IMPEL_UNUSED const struct impel_writable_span name##_impel_counter = {0, {(void *)0, 0, 0}}; \
  IMPEL_UNUSED const int64_t name##_impel_room = 0, name##_impel_list = 0;

// Adding to a negative zero changes nothing, so the compiler drops that addition.
#define IMPEL_SUM_COPY(k, role, name, T, text, a, b) IMPEL_REDUCED_COPY(k, name, T, (T)-0.0)
#define IMPEL_BOUND_COPY(k, role, name, T, text, a, b) IMPEL_REDUCED_COPY(k, name, T, impel_moved->name)
#define IMPEL_REDUCED_COPY(k, name, T, start) T const impel_start_##k = start; T *const impel_values_##k = impel_own->slots[k];
#define IMPEL_REDUCED_START(k, role, name, T, text, a, b) __typeof__(*impel_values_##k) name = impel_start_##k;
#define IMPEL_SUM_FINISH(k, role, name, T, text, a, b) impel_values_##k[impel_shift + impel_inner] = name;

// A row's extreme is best kept in a vector register, since a second store slows a loop that waits for memory. But Clang
// does not vectorise that, and narrow vectors would wait for each other. There each iteration improves a value of its own.
#if defined(__clang__) || !defined(__AVX__)
#define IMPEL_FOLDS_EXTREMES false
#define IMPEL_BOUND_SO_FAR(k) impel_values_##k[impel_shift + impel_inner]
#define IMPEL_BOUND_OPEN_ROW(...)
#define IMPEL_BOUND_CLAUSE(...)
#define IMPEL_BOUND_CLOSE_ROW(...)
#else
#define IMPEL_FOLDS_EXTREMES true
#define IMPEL_BOUND_SO_FAR(k) impel_best_##k
#define IMPEL_BOUND_OPEN_ROW(k, role, name, T, ...) \
  T impel_best_##k = impel_start_##k; \
  IMPEL_APPLY(IMPEL_PRAGMA, omp declare reduction(impel_fold_##k : T : IMPEL_IMPROVE(role, omp_out, omp_in)) \
                            initializer(omp_priv = omp_orig))
#define IMPEL_BOUND_CLAUSE(k, ...) reduction(impel_fold_##k : impel_best_##k)
#define IMPEL_BOUND_CLOSE_ROW(k, role, ...) IMPEL_IMPROVE(role, *impel_values_##k, impel_best_##k);
#endif

// These passes of GCC copy the loop or move work into its branches, which keeps it scalar.
#define IMPEL_BOUND_OPTION(...) , "no-unswitch-loops", "no-thread-jumps", "no-tree-sink"

// A NaN is the largest number. The first form is the second without a comparison in a branch, so that it vectorises.
#define IMPEL_BOUND_FINISH(k, role, name, T, text, a, b) \
  T const impel_held_##k = IMPEL_BOUND_SO_FAR(k); \
  T const impel_better_##k = name IMPEL_BEATS_##role impel_held_##k ? name : impel_held_##k; \
  IMPEL_BOUND_SO_FAR(k) = IMPEL_HAS_NAN_##role(name, impel_held_##k) ? name : impel_better_##k;
#define IMPEL_IMPROVE(role, held, value) \
  held = IMPEL_HAS_NAN_##role(value, held) ? value : value IMPEL_BEATS_##role held ? value : held
#define IMPEL_BEATS_as_min <
#define IMPEL_BEATS_as_max >
#define IMPEL_HAS_NAN_as_min(value, held) ((held) != (held))
#define IMPEL_HAS_NAN_as_max(value, held) ((value) != (value))

#define IMPEL_REDUCED_RESULT(k, role, name, T, text, a, b) name = impel_captured.name;
#define IMPEL_APPENDED_RESULT(k, role, name, T, text, room, count_) count_ = impel_captured.name.count;

// These are the same for every role.
#define IMPEL_DESCRIBE_PART(...) IMPEL_DESCRIBE_ENTRY
#define IMPEL_DESCRIBE_ENTRY(k, role, name, T, text, a, b) \
  {impel_listed_##role == impel_listed_as_value && IMPEL_IS_POINTER(*(T volatile *)0) ? impel_listed_as_pointer : impel_listed_##role, \
   IMPEL_KIND_OF(T), #name, text, offsetof(struct impel_for_captures, name)},
#define IMPEL_OPEN_ROW_PART(...) IMPEL_ENTRY_OPENS_ROW
#define IMPEL_ENTRY_OPENS_ROW(k, role, ...) IMPEL_IF_BOUND(role, IMPEL_BOUND_OPEN_ROW)(k, role, __VA_ARGS__)
#define IMPEL_CLAUSE_PART(...) IMPEL_ENTRY_HAS_CLAUSE
#define IMPEL_ENTRY_HAS_CLAUSE(k, role, ...) IMPEL_IF_BOUND(role, IMPEL_BOUND_CLAUSE)(k, role, __VA_ARGS__)
#define IMPEL_OPTION_PART(...) IMPEL_ENTRY_HAS_OPTION
#define IMPEL_ENTRY_HAS_OPTION(k, role, ...) IMPEL_IF_BOUND(role, IMPEL_BOUND_OPTION)(k, role, __VA_ARGS__)
#define IMPEL_CLOSE_ROW_PART(...) IMPEL_ENTRY_CLOSES_ROW
#define IMPEL_ENTRY_CLOSES_ROW(k, role, ...) IMPEL_IF_BOUND(role, IMPEL_BOUND_CLOSE_ROW)(k, role, __VA_ARGS__)
#define IMPEL_IF_BOUND(role, part) IMPEL_IF(IMPEL_IS_WRAPPED(IMPEL_BOUND_IF_##role), part, IMPEL_NO_PART)
#define IMPEL_BOUND_IF_as_min ()
#define IMPEL_BOUND_IF_as_max ()
#define IMPEL_GRID_PART(...) IMPEL_ENTRY_IS_GRID
#define IMPEL_ENTRY_IS_GRID(k, role, ...) IMPEL_IF(IMPEL_IS_WRAPPED(IMPEL_GRID_IF_##role), IMPEL_CHOOSE_GRID_ROW, IMPEL_NO_PART)()
#define IMPEL_GRID_IF_as_grid ()
#define IMPEL_CHOOSE_GRID_ROW() ~, IMPEL_GRID_ROW,
#define IMPEL_FAST_PART(...) IMPEL_ENTRY_IS_FAST
#define IMPEL_ENTRY_IS_FAST(k, role, ...) IMPEL_IF(IMPEL_IS_WRAPPED(IMPEL_FAST_IF_##role), IMPEL_CHOOSE_FAST, IMPEL_NO_PART)()
#define IMPEL_FAST_IF_as_fast ()
#define IMPEL_CHOOSE_FAST() ~, fast,
#define IMPEL_PUSHES_PART(...) IMPEL_ENTRY_PUSHES
#define IMPEL_ENTRY_PUSHES(k, role, ...) impel_listed_##role == impel_listed_as_appended ||
// clang-format on

#endif
