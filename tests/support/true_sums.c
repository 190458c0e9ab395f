#include "true_sums.h"

double *hard_terms(size_t length, bool as_floats) {
  const int digits = as_floats ? 24 : 53, lowest = as_floats ? -149 : -1074, all = as_floats ? 254 : 2046;
  const int spans[] = {1, 30, 60, 200, all}, span = spans[random_below(COUNT_OF(spans))];
  const int starts[] = {0, all - span, (int)random_below((size_t)(all - span) + 1), (all - span) / 2};
  const int first = lowest + starts[random_below(COUNT_OF(starts))];
  const size_t cancelled = random_below(3) ? (length - random_below(length < 4 ? length + 1 : 4)) / 2 : 0;
  double *terms = HOST(double, length);
  for (size_t i = 0; i < length - cancelled; i++) {
    const uint64_t bits = random_bits();
    const double size = ldexp((double)(bits >> (64 - digits)), first + (int)random_below((size_t)span));
    terms[i] = bits % 64 < 2 ? 0 : bits % 2 ? size : -size;
  }
  for (size_t i = 0; i < cancelled; i++) terms[length - 1 - i] = -terms[i];
  return terms;
}

// Counts in hexadecimal digits from 2^-1128 up, and has the C library round their text.
double true_sum(const double *terms, size_t length, const double *init, bool to_float) {
  enum { LOWEST = -1128, DIGITS = 560 };
  int64_t counts[DIGITS] = {0};
  bool are_all_negative = length > 0 || init;
  for (size_t i = 0; i < length + (init != NULL); i++) {
    const double term = i < length ? terms[i] : *init;
    int exponent;
    const int64_t whole = (int64_t)ldexp(frexp(term, &exponent), 53);
    const int position = exponent - 53 - LOWEST;
    int64_t *count = counts + position / 4;
    for (int64_t rest = whole * (1 << position % 4); rest != 0; rest /= 16) *count++ += rest % 16;
    are_all_negative &= signbit(term) != 0;
  }
  for (int sign = 1;; sign = -1) {
    char text[DIGITS + 16];
    snprintf(text, sizeof text, "0x%0*dp%d", DIGITS, 0, LOWEST);
    int64_t carry = 0;
    for (int k = 0; k < DIGITS; k++) {
      carry += sign * counts[k];
      text[1 + DIGITS - k] = "0123456789abcdef"[carry & 15];
      carry >>= 4;
    }
    if (carry == 0) return copysign(to_float ? strtof(text, NULL) : strtod(text, NULL), are_all_negative ? -1 : sign);
  }
}

void expect_same_bits(const char *file, int line, double got, double wanted) {
  uint64_t bits[2];
  memcpy(bits, (double[]){got, wanted}, sizeof bits);
  if (bits[0] != bits[1]) test_failed(file, line, "got %a, wanted %a", got, wanted);
}
