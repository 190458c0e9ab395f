// A sum of doubles with no rounding: one long integer, whose bit at position 0 is worth 2^-1074.
// This file is also compiled for the GPU, so it names only built-in types.
#ifndef IMPEL_CORE_EXACT_SUM_H
#define IMPEL_CORE_EXACT_SUM_H

// The limbs hold 2^63 of the largest doubles. Each has room to put off its carries for MOST_EXACT_TERMS additions.
enum { EXACT_LIMBS = 68, LIMB_BITS = 32, MOST_EXACT_TERMS = 1 << 29 };

// Marks are only ever set, so sums merge them by OR. The low ones stand for each pair of limbs that may not be zero.
#define MARKS_OF_LIMBS ((1ULL << EXACT_LIMBS / 2) - 1)
#define MARK_PLUS (1ULL << 60) // a term had that sign, even if it was zero
#define MARK_MINUS (1ULL << 61)
#define MARK_PLUS_INFINITY (1ULL << 62) // a NaN sets both
#define MARK_MINUS_INFINITY (1ULL << 63)

// All zeroes is the sum of nothing.
typedef struct exact_sum {
  long long limbs[EXACT_LIMBS];
  unsigned long long marks;
} exact_sum;

// magnitude * 2^position, with the marks that it sets. An infinity or a NaN has only marks.
typedef struct exact_term {
  unsigned long long magnitude, marks;
  int position;
  bool is_negative;
} exact_term;

// The layout of an IEEE 754 binary format.
typedef struct float_format {
  int digits, bits;
} float_format;

static inline float_format format_of_size(int bytes) {
  const float_format format = {bytes == sizeof(float) ? 24 : 53, 8 * bytes};
  return format;
}

static inline int largest_exponent_field(float_format format) { return (1 << (format.bits - format.digits)) - 1; }

// Where the last digit of a subnormal number stands.
static inline int lowest_position(float_format format) {
  return 1076 - largest_exponent_field(format) / 2 - format.digits;
}

static inline unsigned long long marks_at(int position) { return 3ULL << position / (2 * LIMB_BITS); }

static inline exact_term term_of_bits(unsigned long long bits, float_format format) {
  const unsigned long long unit = 1ULL << (format.digits - 1), fraction = bits & (unit - 1);
  const int exponent = (int)(bits >> (format.digits - 1)) & largest_exponent_field(format);
  exact_term term = {0, 0, lowest_position(format) + exponent - (exponent > 0), bits >> (format.bits - 1) != 0};
  if (exponent == largest_exponent_field(format)) {
    if (fraction != 0 || !term.is_negative) term.marks |= MARK_PLUS_INFINITY;
    if (fraction != 0 || term.is_negative) term.marks |= MARK_MINUS_INFINITY;
    return term;
  }
  term.magnitude = exponent > 0 ? fraction | unit : fraction;
  term.marks = MARK_PLUS << term.is_negative | marks_at(term.position) * (term.magnitude != 0);
  return term;
}

static inline exact_term term_of_integer(long long value, int position) {
  const unsigned long long bits = (unsigned long long)value;
  const exact_term term = {value < 0 ? 0 - bits : bits, value != 0 ? marks_at(position) : 0, position, value < 0};
  return term;
}

static inline void exact_add(exact_sum *sum, exact_term term) {
  const long long sign = -(long long)term.is_negative, value = ((long long)term.magnitude ^ sign) - sign;
  const unsigned shift = (unsigned)term.position % LIMB_BITS;
  const long long upper = value >> (LIMB_BITS - shift);
  long long *limbs = sum->limbs + (unsigned)term.position / LIMB_BITS;
  limbs[0] += (unsigned)value << shift;
  limbs[1] += (unsigned)upper;
  limbs[2] += upper >> LIMB_BITS;
  sum->marks |= term.marks;
}

// This counts as two additions to `sum`, however many `other` has had.
static inline void exact_merge(exact_sum *sum, const exact_sum *other) {
  for (int k = 0; k < EXACT_LIMBS - 1; k++) {
    sum->limbs[k] += (unsigned)other->limbs[k];
    sum->limbs[k + 1] += other->limbs[k] >> LIMB_BITS;
  }
  sum->limbs[EXACT_LIMBS - 1] += other->limbs[EXACT_LIMBS - 1];
  sum->marks |= other->marks | (other->marks << 1 & MARKS_OF_LIMBS);
}

static inline int leading_zeroes(unsigned long long bits) {
#ifdef __CUDA_ARCH__
  return __clzll(bits);
#else
  return __builtin_clzll(bits);
#endif
}

// The bits of the nearest number to leading * 2^position, where a tie goes to the even one. The top bit of `leading` is
// set, and so is its last if any further one is.
static inline unsigned long long rounded_bits(unsigned long long leading, int position, float_format format) {
  const int lowest = lowest_position(format), normal = position + 64 - format.digits;
  const int last = normal > lowest ? normal : lowest, dropped = last - position;
  if (dropped > 64) return 0;
  const unsigned long long kept = leading >> 1 >> (dropped - 1), rest = leading << (64 - dropped);
  const unsigned long long bits =
      ((unsigned long long)(last - lowest) << (format.digits - 1)) + kept + ((rest | (kept & 1)) > 1ULL << 63);
  const unsigned long long infinity = (unsigned long long)largest_exponent_field(format) << (format.digits - 1);
  return bits < infinity ? bits : infinity;
}

// Returns the bits of the nearest number, and leaves the sum of nothing.
static inline unsigned long long exact_take(exact_sum *sum, float_format format) {
  const unsigned long long marks = sum->marks, used = marks & MARKS_OF_LIMBS;
  const int begin = used ? 2 * (63 - leading_zeroes(used & (0 - used))) : 0;
  const int end = used ? 2 * (64 - leading_zeroes(used)) : 0;
  long long carry = 0;
  for (int k = begin; k < end; k++) carry = (sum->limbs[k] + carry) >> LIMB_BITS;
  const bool is_negative = carry < 0;

  // The limbs of the magnitude pass by from the bottom, and the last that is not zero leads.
  unsigned long long leading = 0, recent = 0;
  int position = 0;
  bool has_earlier = false;
  carry = 0;
  for (int k = begin; k < end || carry != 0; k++) {
    if (k < end) {
      carry += is_negative ? -sum->limbs[k] : sum->limbs[k];
      sum->limbs[k] = 0;
    }
    const unsigned long long limb = (unsigned)carry;
    if (limb != 0) {
      const int shift = leading_zeroes(limb);
      leading = limb << shift | recent >> (64 - shift) | (has_earlier || recent << shift != 0);
      position = k * LIMB_BITS - shift;
    }
    has_earlier |= (unsigned)recent != 0;
    recent = recent >> LIMB_BITS | limb << LIMB_BITS;
    carry >>= LIMB_BITS;
  }
  sum->marks = 0;

  const unsigned long long sign = 1ULL << (format.bits - 1), unit = 1ULL << (format.digits - 1);
  const unsigned long long infinity = sign - unit;
  if (marks & MARK_PLUS_INFINITY) return marks & MARK_MINUS_INFINITY ? infinity | unit / 2 : infinity;
  if (marks & MARK_MINUS_INFINITY) return sign | infinity;
  if (leading == 0) return (marks & (MARK_PLUS | MARK_MINUS)) == MARK_MINUS ? sign : 0;
  return (is_negative ? sign : 0) | rounded_bits(leading, position, format);
}

// Most terms need not go to the limbs one by one. Adding 1.5 * 2^52 units to a double of under 2^51 units rounds it to
// whole units, which can be read from the bits of the result. What that leaves is whole in units 2^52 times smaller,
// unless the term was tiny. So two integers add up the terms of a window of exponents, at four additions for each.
enum { WINDOW_STEP = 52, WINDOW_TERMS = 2048, HIGHEST_WINDOW_UNIT = 2044 };

// The bits of that number, for a unit at this position.
static inline long long rounder_bits(int unit) { return (long long)(unit + 1) << 52 | 1LL << 51; }

// The lowest position for a unit that can take numbers with this exponent field.
static inline int unit_above(int exponent, float_format format) {
  return lowest_position(format) + (exponent > 0 ? exponent - 1 : 0) + format.digits - 51;
}

#endif
