// How many threads add to one exact sum. Each adds up a window of exponents in registers, as core/exact_sum.h
// describes. A window that moves, and a term outside it, go to counters in shared memory.
#pragma once
#include "core/exact_sum.h"
#include "rounds.cuh"

template <class T> INLINE exact_term term_of(T number) {
  return term_of_bits(bits_as<Unit<sizeof(T)>>(number), format_of_size(sizeof(T)));
}

// Shared memory adds only 32 bits atomically. So an addition carries through the few words that it meets, and what is
// left over, which is seldom anything, waits among the carries. Lanes use different copies, in different banks.
template <int copies> struct Counters {
  u32 words[EXACT_LIMBS][copies];
  int carries[EXACT_LIMBS][copies];

  template <int word_count> INLINE void add(exact_term term) {
    const i64 value = term.is_negative ? -i64(term.magnitude) : i64(term.magnitude);
    const u32 shift = u32(term.position) % LIMB_BITS, limb = u32(term.position) / LIMB_BITS;
    const u32 low = u32(value) << shift, copy = lane_index() % copies;
    i64 rest = (value >> (LIMB_BITS - shift)) + (atomicAdd(&words[limb][copy], low) + low < low);
#pragma unroll
    for (int k = 1; k < word_count; k++) rest = (rest + atomicAdd(&words[limb + k][copy], u32(rest))) >> LIMB_BITS;
    if (rest != 0) atomicAdd(&carries[limb + word_count][copy], int(rest));
  }

  INLINE void clear(int thread, int threads) {
    for (int k = thread; k < EXACT_LIMBS * copies; k += threads) (&words[0][0])[k] = (&carries[0][0])[k] = 0;
  }

  // Returns one limb of the sum, and clears it.
  INLINE i64 take(int limb) {
    i64 total = 0;
#pragma unroll 4
    for (int k = 0; k < copies; k++) {
      const int copy = (limb + k) % copies;
      total += i64(words[limb][copy]) + carries[limb][copy];
      words[limb][copy] = carries[limb][copy] = 0;
    }
    return total;
  }
};

// All lanes of a warp make each call, and they have one window.
template <class T, int copies> struct ExactAdder {
  // A window reaches so many binades above the largest term. It comes down only if that gains more than its slack.
  static constexpr int HEADROOM = 3, SLACK = 8;
  static constexpr int BATCH_BYTES = 64; // of terms that are added together; more would spill registers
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
    return high_word(term) * 2 + least(bits_as<u32>(term), 1u);
  }
  static INLINE u32 high_word(T term) { return bits_as<u32>(term, sizeof(T) - sizeof(u32)); }

  template <int word_count> INLINE void spill(exact_term term) {
    marks |= term.marks;
    if (term.magnitude != 0) counters.template add<word_count>(term);
  }

  INLINE void flush() {
    spill<3>(term_of_integer(upper - count * u64(rounder_bits(unit)), unit));
    spill<3>(term_of_integer(lower - count * u64(rounder_bits(unit - WINDOW_STEP)), unit - WINDOW_STEP));
    upper = lower = count = 0;
  }

  INLINE void fit_window(u32 own_largest, bool is_full) {
    const float_format format = format_of_size(sizeof(T));
    const u32 largest = shuffle(warp_reduce(own_largest, WARP, [](u32 a, u32 b) { return most(a, b); }), 0);
    const int wanted = unit_above(int(largest >> EXPONENT_SHIFT), format) + HEADROOM;
    if (!is_full && largest <= greatest_key && wanted >= unit - SLACK) return;
    flush();
    unit = most<int>(WINDOW_STEP, least<int>(wanted, HIGHEST_WINDOW_UNIT));
    const int top = least(unit - unit_above(1, format) + 1, largest_exponent_field(format) - 1);
    const int bottom = unit - WINDOW_STEP - lowest_position(format) + 1;
    least_key = bottom > 1 ? u32(bottom) << EXPONENT_SHIFT : 1;
    greatest_key = (u32(top + 1) << EXPONENT_SHIFT) - 1;
  }

  // Moves the window, and spills the terms that still lie outside it. They wait in local memory meanwhile, so that this
  // rare step takes little code, and no registers from the usual way.
  template <int length, class AllFit>
  INLINE void make_fit(Pack<T, length> &terms, u32 largest, bool is_full, AllFit all_fit) {
    T waiting[length];
#pragma unroll
    for (int k = 0; k < length; k++) waiting[k] = terms[k];
    fit_window(largest, is_full);
#pragma unroll 1
    for (int k = disguised(all_fit() ? length : 0); k < length; k++) {
      if (key_of(waiting[k]) >= least_key && key_of(waiting[k]) <= greatest_key) continue;
      spill<sizeof(T) / sizeof(u32) + 1>(term_of(waiting[k]));
      waiting[k] = 0;
    }
#pragma unroll
    for (int k = 0; k < length; k++) terms[k] = waiting[k];
  }

  template <int length> INLINE void add(Pack<T, length> terms) {
    u32 largest = 0, smallest = ~0u;
#pragma unroll
    for (int k = 0; k < length; k++) {
      largest = most(largest, key_of(terms[k]));
      smallest = least(smallest, key_of(terms[k]) - 1);
      signs &= high_word(terms[k]);
    }
    const auto all_fit = [&] { return !ballot(largest > greatest_key || smallest < least_key - 1); };
    const bool is_full = count > WINDOW_TERMS - length;
    if (is_full | !all_fit()) make_fit(terms, largest, is_full, all_fit);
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
    Round<V>::read(context.reading_once(), begin, end, [&]<class Some>(const Some &some) {
      constexpr int length = Round<V>::length;
      constexpr int all = Some::rows * length, batch = all * sizeof(T) > BATCH_BYTES && all % 2 == 0 ? all / 2 : all;
      Pack<T, all> terms;
#pragma unroll
      for (int k = 0; k < all; k++) terms[k] = T(-0.0);
      some.each([&](T term, int row, int k) { terms[row * length + k] = term; });
#pragma unroll 1
      for (int done = 0; done < all; done += batch) {
        add(bits_as<Pack<T, batch>>(terms));
#pragma unroll
        for (int k = batch; k < all; k++) terms[k - batch] = terms[k];
      }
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

// Adds Init, and rounds.
template <class Init, class T> INLINE T take_rounded(Context context, exact_sum &sum) {
  if constexpr (is_present<Init>) exact_add(&sum, term_of(Init::read(context)));
  return bits_as<T>(exact_take(&sum, float_format{FLOAT_DIGITS<T>, 8 * sizeof(T)}));
}
