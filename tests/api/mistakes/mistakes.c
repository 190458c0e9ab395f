// Each mistake is compiled alone. Its comment gives a phrase that the compiler's error must contain.
#include <impel.h>

IMPEL_STRUCT(point, { int x, y; });
IMPEL_MAP(int, twice, (int x), { return 2 * x; });
IMPEL_MAP(bool, is_odd, (int x), { return x % 2; });
struct atom {
  float mass;
  int element;
};

#if defined(POINTER_PARAMETER) // Use a typedef, a struct or a span
IMPEL_MAP(int, f, (const point *p), { return p->x; });
#elif defined(ARRAY_PARAMETER)       // Use a typedef, a struct or a span
IMPEL_MAP(int, f, (int xs[3]), { return xs[0]; });
#elif defined(BARE_PARAMETERS)       // Put the parameters in parentheses
IMPEL_MAP(int, f, int x, { return x; });
#elif defined(BARE_CAPTURES)         // Put the captures in parentheses
IMPEL_MAP_WITH(int, f, int k;, (int x), { return env.k * x; });
#elif defined(FORGOTTEN_CAPTURES)    // Put the parameters in parentheses
IMPEL_MAP_WITH(int, f, (int x), { return x, 1; });
#elif defined(ONE_OPERAND)           // give it exactly two parameters
IMPEL_OP(int, f, (int a), { return a; });
#elif defined(OPERATOR_CHANGES_TYPE) // Convert with an IMPEL_MAP first
IMPEL_OP(long, f, (int a, int b), { return a + b; });
#elif defined(ORDER_OF_TWO_TYPES)    // give both parameters the same type
IMPEL_LESS(f, (point a, int b), { return a.x < b; });
#elif defined(MAP_WITHOUT_RESULT)    // Use IMPEL_EFFECT instead
IMPEL_MAP(void, f, (int x), { (void)x; });
#elif defined(MISSING_RETURN)        // return
IMPEL_MAP(int, f, (int x), { x++; });
#elif defined(MISSING_SEMICOLON)     // put a ; after
IMPEL_MAP(int, f, (int x), { return x; })
IMPEL_MAP(int, g, (int x), { return x; });
#elif defined(LARGE_CAPTURES)        // capture a span of it
IMPEL_MAP_WITH(int, f, (int table[1000];), (int i), { return env.table[i]; });
#elif defined(ADOPTED_OUT_OF_ORDER)  // List every field, in order
IMPEL_ADOPT(struct atom, (int, element), (float, mass));
#elif defined(ADOPTED_WRONG_TYPE)    // Copy the type from the header
IMPEL_ADOPT(struct atom, (int, mass), (int, element));
#elif defined(WRITE_TO_SPAN)         // read-only
IMPEL_EFFECT_WITH(f, (impel_span s;), (int i), { impel_at(int, env.s, i) = 0; });
#endif

int plain_function(int x);
impel_status mistake(impel_range r, int *array, float *floats, size_t *count, int total);

impel_status mistake(impel_range r, int *array, float *floats, size_t *count, int total) {
  (void)array, (void)floats, (void)total;
#if defined(ARRAY_FOR_RANGE) // Use impel_wrap(T, pointer, length)
  return impel_sort(array);
#elif defined(PLAIN_FUNCTION)        // Define it with IMPEL_MAP
  return impel_transform(r, plain_function, r);
#elif defined(NO_INPUT)              // must be an impel_range
  return impel_transform(r, twice);
#elif defined(BIND_WITHOUT_CAPTURES) // define it with a _WITH macro
  return impel_transform(r, impel_bind(twice, 2), r);
#elif defined(RESULT_BY_VALUE)       // Pass its address: &result
  return impel_reduce(total, r);
#elif defined(INT_FOR_COUNT)         // Pass the address of one: &count
  return impel_copy_if(r, &total, r, is_odd);
#elif defined(WRAP_OF_ANOTHER_TYPE)  // Name its own type, or cast it
  return impel_sort(impel_wrap(int, floats, 3));
#elif defined(STRUCT_FOR_VALUE)      // Write impel_value(T, ...)
  return impel_fill(r, ((point){1, 2}));
#elif defined(SURPLUS_ARGUMENT)      // Name each option
  return impel_reduce(&total, r, impel_max);
#elif defined(SURPLUS_NUMBER)        // Name each option
  return impel_sort(r, 0);
#elif defined(IGNORED_STATUS)        // unused
  impel_sort(r);
#elif defined(IGNORED_WITH_OPTIONS)  // unused
  impel_sort(r, .descending = true);
#elif defined(OPTION_WITH_NO_VALUE)  // expected
  return impel_sort(r, .descending);
#elif defined(LOOP_WITHOUT_OPENMP)   // with -fopenmp
  return impel_for(i, 1, (floats), { floats[i] = 0; });
#elif defined(MAP_OF_A_C_ARRAY)      // must_be_a_range
  return impel_copy(r, impel_map(twice, floats));
#endif
  return impel_copy_if(r, count, impel_map(twice, r), is_odd);
}
