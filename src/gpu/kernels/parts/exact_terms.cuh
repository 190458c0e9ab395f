// How many threads add to one exact sum. Each keeps a window of exponents in registers, as core/exact_sum.h describes.
// A window that moves, and a term outside it, go to counters in shared memory.
#pragma once
#include "core/exact_sum.h"
#include "rounds.cuh"

template <class T> INLINE exact_term term_of(T number) {
  return term_of_bits(bits_as<Unit<sizeof(T)>>(number), format_of_size(sizeof(T)));
}

// The limbs of the positive terms and of the negative ones, since shared memory adds only 32 bits atomically, and a
// borrow would run through all of them. Lanes use different copies, which lie in different banks.
template <int copies> struct Counters {
  u32 words[2][EXACT_LIMBS][copies];

  __noinline__ __device__ void add(u64 magnitude, int position, bool is_negative) {
    const int shift = position % LIMB_BITS;
    u32 *word = &words[is_negative][position / LIMB_BITS][lane_index() % copies];
    const u32 low = u32(magnitude) << shift;
    u64 rest = (magnitude >> (LIMB_BITS - shift)) + (atomicAdd(word, low) + low < low);
    while (rest != 0) {
      word += copies;
      rest = (rest >> LIMB_BITS) + (atomicAdd(word, u32(rest)) + u32(rest) < u32(rest));
    }
  }

  INLINE void clear(int thread, int threads) {
    for (int k = thread; k < 2 * EXACT_LIMBS * copies; k += threads) (&words[0][0][0])[k] = 0;
  }

  // Returns one limb of the sum, and clears it.
  INLINE i64 take(int limb) {
    i64 total = 0;
#pragma unroll 4
    for (int k = 0; k < copies; k++) {
      const int copy = (limb + k) % copies;
      total += i64(words[0][limb][copy]) - i64(words[1][limb][copy]);
      words[0][limb][copy] = words[1][limb][copy] = 0;
    }
    return total;
  }
};

template <class T, int copies> struct ExactAdder {
  // A window starts so many binades above the largest term that it has seen.
  static constexpr int HEADROOM = 6;
  static constexpr int EXPONENT_SHIFT = sizeof(T) == sizeof(float) ? 24 : 21;

  Counters<copies> &counters;
  u64 marks = 0;
  u32 signs = ~0u;
  u64 upper = 0, lower = 0; // with the bits of a rounder for each term
  int unit = WINDOW_STEP, count = 0;
  u32 least_key = 1, greatest_key = 0; // of the terms that fit

  // It grows with the magnitude, and is 0 only for a zero.
  static INLINE u32 key_of(T term) {
    if constexpr (sizeof(T) == sizeof(u32)) return bits_as<u32>(term) << 1;
    return high_word(term) << 1 | least(bits_as<u32>(term), 1u);
  }
  static INLINE u32 high_word(T term) { return bits_as<u32>(term, sizeof(T) - sizeof(u32)); }

  INLINE void spill(exact_term term) {
    marks |= term.marks;
    if (term.magnitude != 0) counters.add(term.magnitude, term.position, term.is_negative);
  }

  INLINE void flush() {
    spill(term_of_integer(upper - count * u64(rounder_bits(unit)), unit));
    spill(term_of_integer(lower - count * u64(rounder_bits(unit - WINDOW_STEP)), unit - WINDOW_STEP));
    upper = lower = count = 0;
  }

  INLINE void move_window(u32 largest_key) {
    const float_format format = format_of_size(sizeof(T));
    const int lowest = lowest_position(format), wanted = unit_above(int(largest_key >> EXPONENT_SHIFT), format);
    flush();
    unit = most<int>(WINDOW_STEP, least<int>(wanted + HEADROOM, HIGHEST_WINDOW_UNIT));
    const int top = least(unit - unit_above(1, format) + 1, largest_exponent_field(format) - 1);
    const int bottom = unit - WINDOW_STEP - lowest + 1;
    least_key = bottom > 1 ? u32(bottom) << EXPONENT_SHIFT : 1;
    greatest_key = (u32(top + 1) << EXPONENT_SHIFT) - 1;
  }

  template <int length> INLINE void add(Pack<T, length> &terms) {
    u32 largest = 0, smallest = ~0u;
#pragma unroll
    for (int k = 0; k < length; k++) {
      largest = most(largest, key_of(terms[k]));
      smallest = least(smallest, key_of(terms[k]) - 1);
      signs &= high_word(terms[k]);
    }
    const auto all_fit = [&] { return largest <= greatest_key && smallest >= least_key - 1; };
    if (!all_fit() || count > WINDOW_TERMS - length) {
      move_window(largest);
      if (!all_fit()) {
#pragma unroll
        for (int k = 0; k < length; k++) {
          if (key_of(terms[k]) >= least_key && key_of(terms[k]) <= greatest_key) continue;
          spill(term_of(terms[k]));
          terms[k] = 0;
        }
      }
    }
    const double upper_rounder = bits_as<double>(rounder_bits(unit));
    const double lower_rounder = bits_as<double>(rounder_bits(unit - WINDOW_STEP));
#pragma unroll
    for (int k = 0; k < length; k++) {
      const double term = terms[k], high = term + upper_rounder;
      upper += bits_as<u64>(high);
      lower += bits_as<u64>(term - (high - upper_rounder) + lower_rounder);
    }
    count += length;
  }

  // Adds this lane's share of a round. -0.0 stands in for what is missing, since it changes no sum of some terms.
  template <class V> INLINE void add_round(Context context, i64 begin, i64 end) {
    Round<V>::read(context, begin, end, [&]<class Some>(const Some &some) {
      constexpr int length = Round<V>::length;
      Pack<T, Some::rows * length> terms;
#pragma unroll
      for (int k = 0; k < Some::rows * length; k++) terms[k] = T(-0.0);
      some.each([&](T term, int row, int k) { terms[row * length + k] = term; });
      add(terms);
    });
  }

  // Leaves all in the counters, and gives lane 0 the warp's marks. They count as of at least one term.
  INLINE u64 finish() {
    flush();
    marks |= signs >> 31 ? MARK_MINUS : MARK_PLUS;
    return warp_reduce(marks, WARP, [](u64 a, u64 b) { return a | b; });
  }
};

// Each of the threads moves some limbs from the counters to a sum that others add to as well.
template <int copies> INLINE void add_counters(exact_sum *sum, Counters<copies> &counters, int thread, int threads) {
  for (int k = thread; k < EXACT_LIMBS; k += threads)
    if (const i64 limb = counters.take(k)) atomicAdd((u64 *)&sum->limbs[k], u64(limb));
}

// A carry in the counters may have reached the next pair of limbs.
INLINE u64 with_carries(u64 marks) { return marks | (marks << 1 & MARKS_OF_LIMBS); }

// Adds Init, and rounds to a number of so many digits.
template <class Init, class T, int digits> INLINE T take_rounded(Context context, exact_sum &sum) {
  if constexpr (is_present<Init>) exact_add(&sum, term_of(Init::read(context)));
  return bits_as<T>(exact_take(&sum, float_format{digits, 8 * sizeof(T)}));
}
