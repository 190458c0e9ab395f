// Every built-in function of every kind of number, at every SIMD level, against arithmetic in long double.
#include "harness.h"

#include <math.h>

enum { LENGTH = 555 };

typedef struct numbers {
  const impel_type *type;
  _Alignas(long double) char bytes[LENGTH * sizeof(long double)];
} numbers;

static long double get(const numbers *array, int64_t i) {
  long double value;
  type_convert_one(&value, impel_type_of(long double), array->bytes + (size_t)i * array->type->size, array->type);
  return value;
}

static bool same(long double a, long double b) {
  return (a == b || (isnan(a) && isnan(b))) && !signbit(a) == !signbit(b);
}

static bool goes_before(long double a, long double b) { return a < b || (isnan(b) && !isnan(a)); }

static uint64_t bits_of(long double value) { return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value; }

static long double wrapped(uint64_t bits, const impel_type *type) {
  numbers one = {.type = type};
  type_convert_one(one.bytes, type, &bits, impel_type_of(uint64_t));
  return get(&one, 0);
}

static long double expected(function_kind kind, const impel_type *type, long double a, long double b) {
  const bool is_float = type_is_float(type);
  switch (kind) {
  case FUNCTION_PLUS: return is_float ? a + b : wrapped(bits_of(a) + bits_of(b), type);
  case FUNCTION_TIMES: return is_float ? a * b : wrapped(bits_of(a) * bits_of(b), type);
  case FUNCTION_MINUS: return is_float ? a - b : wrapped(bits_of(a) - bits_of(b), type);
  case FUNCTION_MIN: return goes_before(b, a) ? b : a;
  case FUNCTION_MAX: return goes_before(a, b) ? b : a;
  case FUNCTION_BIT_AND: return wrapped(bits_of(a) & bits_of(b), type);
  case FUNCTION_BIT_OR: return wrapped(bits_of(a) | bits_of(b), type);
  case FUNCTION_BIT_XOR: return wrapped(bits_of(a) ^ bits_of(b), type);
  case FUNCTION_LOGICAL_AND: return a != 0 && b != 0;
  case FUNCTION_LOGICAL_OR: return a != 0 || b != 0;
  case FUNCTION_LESS: return goes_before(a, b);
  default: return a == b;
  }
}

// Floats come from a pool whose sums and products are exact in any grouping.
static void fill_at_random(numbers *array, const double *pool, size_t pool_length) {
  for (size_t i = 0; i < LENGTH; i++) {
    const uint64_t bits = random_word() % 4 ? (uint64_t)random_word() << 32 | random_word() : random_word() % 2;
    void *element = array->bytes + i * array->type->size;
    if (type_is_float(array->type))
      type_convert_one(element, array->type, &pool[random_word() % pool_length], impel_type_of(double));
    else
      type_convert_one(element, array->type, &bits, impel_type_of(uint64_t));
  }
}

static void test_map(function applied, numbers *in) {
  numbers out = {.type = applied.result};
  view left = stored(in->type, in->bytes, LENGTH), right = reversed(left), map = mapped(&applied, &left, &right);
  const view results = stored(out.type, out.bytes, LENGTH);
  RUN(copy, 1, .out = &results, .in = &map);
  for (int64_t i = 0; i < LENGTH; i++) {
    const long double sign = applied.descending ? -1 : 1;
    EXPECT(same(get(&out, i), expected(applied.kind, in->type, sign * get(in, i), sign * get(in, LENGTH - 1 - i))));
  }
}

static void test_operator(function op, numbers *in) {
  numbers out = {.type = in->type}, total = {.type = in->type};
  bool heads[LENGTH];
  for (int64_t i = 0; i < LENGTH; i++) heads[i] = random_word() % 9 == 0;
  view elements = stored(in->type, in->bytes, LENGTH), results = stored(in->type, out.bytes, LENGTH);
  const view keys = stored(impel_type_of(bool), heads, LENGTH);
  RUN(scan, 1, .out = &results, .in = &elements, .op = &op, .runs = {&keys, NULL});
  long double running = 0;
  for (int64_t i = 0; i < LENGTH; i++) {
    running = i == 0 || heads[i] ? get(in, i) : expected(op.kind, in->type, running, get(in, i));
    EXPECT(same(get(&out, i), running));
  }
  RUN(scan, 1, .out = &results, .in = &elements, .op = &op);
  for (int64_t i = 0; i < LENGTH; i++) {
    running = i == 0 ? get(in, i) : expected(op.kind, in->type, running, get(in, i));
    elements.length = i + 1;
    RUN(reduce, 1, .result = SCALAR(elements.type, total.bytes), .in = &elements, .op = &op);
    EXPECT(same(get(&out, i), running) && same(get(&total, 0), running));
  }
}

static void test_order(function less, numbers *in) {
  test_map(less, in);
  const view elements = stored(in->type, in->bytes, LENGTH);
  const long double sign = less.descending ? -1 : 1;
  int64_t smallest = 0, largest = 0, found;
  for (int64_t i = 1; i < LENGTH; i++) {
    if (goes_before(sign * get(in, i), sign * get(in, smallest))) smallest = i;
    if (goes_before(sign * get(in, largest), sign * get(in, i))) largest = i;
  }
  RUN(extreme, 1, .position = COUNT(found), .in = &elements, .less = &less);
  EXPECT(found == smallest);
  RUN(extreme, 1, .position = COUNT(found), .in = &elements, .less = &less, .largest = true);
  EXPECT(found == largest);
}

static void test_functions(numbers *in) {
  for (function_kind kind = FUNCTION_PLUS; kind <= FUNCTION_EQUAL; kind++) {
    if (kind == FUNCTION_EXACT_PLUS) continue; // it has no loop of its own
    if (type_is_float(in->type) && kind >= FUNCTION_BIT_AND && kind <= FUNCTION_BIT_XOR) continue;
    note_case("Function %d of %s., at SIMD level %d", (int)kind, in->type->name, (int)simd_level());
    function applied = builtin(kind, in->type);
    test_map(applied, in);
    if (kind <= FUNCTION_LOGICAL_OR) test_operator(applied, in);
    if (kind != FUNCTION_LESS) continue;
    test_order(applied, in);
    applied.descending = true;
    test_order(applied, in);
  }
}

static void test_conversions(numbers *in) {
  for (impel_kind kind = IMPEL_KIND_BOOL; kind <= IMPEL_KIND_LONG_DOUBLE; kind++) {
    numbers out = {.type = type_of_kind(kind)}, one = {.type = out.type};
    view source = stored(in->type, in->bytes, LENGTH), converted = over(VIEW_CONVERT, out.type, &source, NULL);
    const view results = stored(out.type, out.bytes, LENGTH);
    RUN(copy, 1, .out = &results, .in = &converted);
    for (size_t i = 0; i < LENGTH; i++) {
      type_convert_one(one.bytes, out.type, in->bytes + i * in->type->size, in->type);
      EXPECT(same(get(&out, (int64_t)i), get(&one, 0)));
    }
  }
}

int main(void) {
  const double pools[][4] = {{-0.0, 0.0, 1, 1}, {-0.0, 0.0, -1, -1}, {-0.0, -0.0, -0.0, -0.0}, {1, -1, 1, -1}};
  const double fractions[] = {0.25, 1.5, 100.75, 0};
  EACH_SIMD_LEVEL {
    for (impel_kind kind = IMPEL_KIND_BOOL; kind <= IMPEL_KIND_LONG_DOUBLE; kind++) {
      numbers in = {.type = type_of_kind(kind)};
      for (size_t pool = 0; pool < COUNT_OF(pools); pool++) {
        fill_at_random(&in, pools[pool], COUNT_OF(pools[pool]));
        test_functions(&in);
      }
      fill_at_random(&in, fractions, COUNT_OF(fractions));
      test_conversions(&in);
      if (!type_is_float(in.type)) continue;

      // Of several NaNs, which differ in sign, the first is the extreme.
      fill_at_random(&in, (const double[]){NAN, -NAN, 1, -INFINITY}, 4);
      test_order(builtin(FUNCTION_LESS, in.type), &in);
      test_operator(builtin(FUNCTION_MAX, in.type), &in);
      fill_at_random(&in, (const double[]){NAN, -NAN}, 2);
      test_operator(builtin(FUNCTION_MIN, in.type), &in);
    }
  }
  return 0;
}
