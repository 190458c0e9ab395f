// How call macros check their arguments and turn them into what the exported functions take.
#ifndef IMPEL_DETAIL_ARGUMENTS_H
#define IMPEL_DETAIL_ARGUMENTS_H

#define IMPEL_SITE(text) (&(const impel_site){__FILE__, text, __LINE__})

// The address of any struct, without a copy. Even a function's result has one through an array member, and lives to
// the end of the full expression.
#define IMPEL_ADDRESS(T, array, x) ((const T *)(const void *)((const char *)(x).array - offsetof(T, array)))

#define IMPEL_RANGE(x)                                                                                       \
  (IMPEL_REQUIRE(IMPEL_HAS_TYPE(x, impel_range),                                                             \
                 "This argument must be an impel_range. Use impel_wrap(T, pointer, length) for a C array."), \
   IMPEL_ADDRESS(impel_range, storage, x))

// A range, or the address of an empty one.
#define IMPEL_OUTPUT(x)                                                                                      \
  (IMPEL_REQUIRE(IMPEL_HAS_TYPE(x, impel_range) || IMPEL_HAS_TYPE(x, impel_range *),                         \
                 "This argument must be an impel_range. Use impel_wrap(T, pointer, length) for a C array."), \
   IMPEL_ADDRESS(impel_range, storage,                                                                       \
                 _Generic((x), impel_range *                                                                 \
                          : impel_new_output(IMPEL_RANGE_POINTER(x)), default                                \
                          : (x))))
#define IMPEL_RANGE_POINTER(x) _Generic((x), impel_range * : (x), default : (impel_range *)0)

// Views nest, so these name each argument once only: a check by _Generic would double the text at every level.
#define IMPEL_RANGES(...) \
  (const impel_range[]){IMPEL_EACH(IMPEL_LISTED_RANGE, ~, __VA_ARGS__)}, IMPEL_COUNT(__VA_ARGS__)
#define IMPEL_LISTED_RANGE(unused, k, range) impel_must_be_a_range(range),
IMPEL_INLINE impel_range impel_must_be_a_range(impel_range range) { return range; }

#define IMPEL_FUNCTION(x)                                                                                     \
  (IMPEL_REQUIRE(                                                                                             \
       IMPEL_HAS_TYPE(x, impel_function),                                                                     \
       "This argument must be an Impel function. Define it with IMPEL_MAP or its kin, not as a C function."), \
   IMPEL_ADDRESS(impel_function, captures, x))

#define IMPEL_COUNTER(x)                                                                                         \
  (IMPEL_REQUIRE(IMPEL_HAS_TYPE(x, size_t *) || IMPEL_HAS_TYPE(x, impel_range),                                  \
                 "A count or position is a size_t. Pass the address of one: &count. Or pass an array of them."), \
   (size_t *)IMPEL_ANSWER(x, IMPEL_KIND_UINT64))

#define IMPEL_TRUTH(x)                                                                                \
  (IMPEL_REQUIRE(IMPEL_HAS_TYPE(x, bool *) || IMPEL_HAS_TYPE(x, impel_range),                         \
                 "The answer is a bool. Pass the address of one: &found. Or pass an array of them."), \
   (bool *)IMPEL_ANSWER(x, IMPEL_KIND_BOOL))

#define IMPEL_ANSWER(x, kind)                                                   \
  _Generic((x), impel_range                                                     \
           : impel_answer_address(IMPEL_ADDRESS(impel_range, storage,           \
                                                _Generic((x), impel_range       \
                                                         : (x), default         \
                                                         : *(impel_range *)0)), \
                                  kind),                                        \
             default                                                            \
           : (x))

// A number or an impel_value.
#define IMPEL_VALUE(x)                                                                                  \
  (IMPEL_REQUIRE(IMPEL_HAS_TYPE(x, impel_value) || IMPEL_KIND_OF(x) != IMPEL_KIND_OTHER,                \
                 "This argument must be a number or a value. Write impel_value(T, ...) for a struct."), \
   (const impel_value[]){_Generic((x), impel_value                                                      \
                                  : (x), default                                                        \
                                  : IMPEL_NUMBER(_Generic((x), impel_value : 0, default                 \
                                                          : (x))))})
#define IMPEL_NUMBER(x) impel_value_at(IMPEL_NAMELESS_TYPE(x), (__typeof__(x)[]){x})

// The address of a variable, or a range.
#define IMPEL_RESULT(x)                                                                 \
  (IMPEL_REQUIRE(IMPEL_HAS_TYPE(x, impel_range) || IMPEL_IS_POINTER(x),                 \
                 "A result goes to a variable or a range. Pass its address: &result."), \
   IMPEL_ADDRESS(impel_range, storage,                                                  \
                 _Generic((x), impel_range                                              \
                          : (x), default                                                \
                          : IMPEL_VARIABLE(IMPEL_POINTER_OR_NULL(x)))))
#define IMPEL_POINTER_OR_NULL(x) __builtin_choose_expr(IMPEL_IS_POINTER(x), x, (char *)0)
#define IMPEL_VARIABLE(pointer)                                                  \
  impel_wrap_typed(IMPEL_POINTEE_TYPE(pointer), (void *)(uintptr_t)(pointer), 1, \
                   IMPEL_POINTS_TO_CONST(__typeof__(*(pointer)), pointer))

// C cannot name the type of an expression, so such a struct is known by size and alignment only.
#define IMPEL_NAMELESS_TYPE(x) impel_type_spelled(NULL, &(const impel_spelling)IMPEL_SPELLING(NULL, __typeof__(x)))
#define IMPEL_POINTEE_TYPE(pointer) IMPEL_NAMELESS_TYPE(*(pointer))

#define IMPEL_POINTS_TO_CONST(T, pointer) \
  (IMPEL_HAS_TYPE(pointer, __typeof__(T) const *) || IMPEL_HAS_TYPE(pointer, const void *))
#define IMPEL_POINTS_TO(T, pointer) \
  (IMPEL_HAS_TYPE(pointer, __typeof__(T) *) || IMPEL_HAS_TYPE(pointer, void *) || IMPEL_POINTS_TO_CONST(T, pointer))

#endif
