// Functions as types, one for each function_kind. A function F offers:
//
//   F::Result
//   F::apply(context, arguments...)
//   F::commutes                         its operands may be taken in any order
//   F::is_true_order                    it is known to be a strict weak order
//   F::starts_over                      it also has F::apply_to_packs
#pragma once
#include "parts/context.cuh"

struct guard_words;

template <class R, bool in_any_order = false> struct Function {
  using Result = R;
  static constexpr bool commutes = in_any_order, is_true_order = false, starts_over = false;
};

// `Call` comes from the translation of a user's function, whose captures start at `word`.
template <class Call, class R, int word> struct User : Function<R> {
  template <class... A> static INLINE R apply(Context context, const A &...arguments) {
    return Call::template run<R>(&context.word(word), arguments...);
  }
};

// An effect yields a byte that nobody reads, so that it can stand where any other map does.
template <class Call, int word> struct Effect : Function<u8> {
  template <class... A> static INLINE u8 apply(Context context, const A &...arguments) {
    Call::template run<void>(&context.word(word), arguments...);
    return 0;
  }
};

// As User, or as Effect if R is void, for a function that can fault. The bounds of its captured addresses start at the
// program's region `first_captured`.
template <class Call, class R, int first_captured, int word>
struct Checked : Function<Either<is_same<R, void>, u8, R>> {
  static constexpr bool starts_over = Call::starts_over;

  static INLINE typename Call::Guard guard_for(Context context) {
    return {&context.header(), (const guard_words *)&context.word(GUARD_WORD), first_captured, context.position};
  }

  template <class... A> static INLINE typename Checked::Result apply(Context context, const A &...arguments) {
    const auto guard = guard_for(context);
    if constexpr (is_same<R, void>)
      return Call::template run<void>(guard, &context.word(word), arguments...), 0;
    else
      return Call::template run<R>(guard, &context.word(word), arguments...);
  }

  // All elements start over together. With no call between them, they share more of their work.
  template <int length, class... Packs>
  static INLINE auto apply_to_packs(Context context, i64 i, const Packs &...from) {
    Pack<R, length> pack;
    const auto run_all = [&](bool *doubt) {
#pragma unroll
      for (int k = 0; k < length; k++) {
        auto guard = guard_for(context.at(i + k));
        guard.doubt = doubt, guard.is_in_doubt = !doubt;
        pack[k] = Call::template run<R>(guard, &context.word(word), from[k]...);
      }
    };
    bool doubt = false;
    run_all(&doubt);
    if (__builtin_expect(doubt, false)) run_all(nullptr);
    return pack;
  }
};

template <class F> struct Swapped : Function<typename F::Result> {
  template <class T> static INLINE auto apply(Context context, const T &a, const T &b) {
    return F::apply(context, b, a);
  }
};

// Integers compute without a sign, and so wrap.
template <class T>
using Wrapping =
    Either<is_inexact<T>, T,
           Either<(sizeof(T) > sizeof(u64)), unsigned __int128, Either<sizeof(T) == sizeof(u64), u64, u32>>>;

template <class T> struct Plus : Function<T, true> {
  static INLINE T apply(Context, T a, T b) { return T(Wrapping<T>(a) + Wrapping<T>(b)); }
};
template <class T> struct Minus : Function<T> {
  static INLINE T apply(Context, T a, T b) { return T(Wrapping<T>(a) - Wrapping<T>(b)); }
};
template <class T> struct Times : Function<T, !is_inexact<T>> {
  static INLINE T apply(Context, T a, T b) { return T(Wrapping<T>(a) * Wrapping<T>(b)); }
};
template <class T> struct BitAnd : Function<T, true> {
  static INLINE T apply(Context, T a, T b) { return T(a & b); }
};
template <class T> struct BitOr : Function<T, true> {
  static INLINE T apply(Context, T a, T b) { return T(a | b); }
};
template <class T> struct BitXor : Function<T, true> {
  static INLINE T apply(Context, T a, T b) { return T(a ^ b); }
};
template <class T> struct LogicalAnd : Function<T, true> {
  static INLINE T apply(Context, T a, T b) { return converted<T>(a && b); }
};
template <class T> struct LogicalOr : Function<T, true> {
  static INLINE T apply(Context, T a, T b) { return converted<T>(a || b); }
};
template <class T> struct Not : Function<bool> {
  static INLINE bool apply(Context, T a) { return !a; }
};

// Makes the hash of core/key_code.h from a key's numbers.
struct Hasher {
  u64 hash = 0;
  int used = 0;

  template <class T> INLINE void add(T number) {
    using Bits = Unit<sizeof(T)>;
    Bits bits = bits_as<Bits>(number);
    if constexpr (is_same<T, bool>) bits = bits != 0;
    if constexpr (is_float<T>) bits = number != number ? Bits(~Bits(0)) >> 1 : Bits(bits << 1) == 0 ? 0 : bits;
    if (used + sizeof(T) > sizeof hash) {
      for (int round = 0; round < 2; round++) hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93ull;
      hash ^= hash >> 32;
      used = 0;
    }
    hash ^= u64(bits) << 8 * used;
    used += sizeof(T);
  }
  INLINE void add(unsigned __int128 number) { add(u64(number)), add(u64(number >> 64)); }
  INLINE void add(__int128 number) { add((unsigned __int128)number); }
};

// The built-in order and equality follow a layout, which compares the parts of two elements at an offset.
template <class T> struct Number {
  static constexpr bool equals_are_identical = !is_float<T>;

  template <bool descending, class E> static INLINE bool less(const E &first, const E &second, int offset) {
    const T a = at(first, offset), b = at(second, offset);
    if constexpr (is_float<T>)
      return !(descending ? a <= b : a >= b) && a == a; // a NaN goes before nothing, and all else before a NaN
    else
      return descending ? b < a : a < b;
  }
  template <class E> static INLINE bool equal(const E &a, const E &b, int offset) {
    return at(a, offset) == at(b, offset);
  }
  template <class E> static INLINE void hash(Hasher &to, const E &key, int offset) { to.add(at(key, offset)); }
  template <template <class> class F, class E>
  static INLINE void combine(Context context, E &out, const E &a, const E &b, int offset) {
    const T result = F<T>::apply(context, at(a, offset), at(b, offset));
    memcpy((char *)&out + offset, &result, sizeof result);
  }
  template <class E> static INLINE T at(const E &element, int offset) {
    if constexpr (is_same<E, T>) return element; // the compiler would load its bytes one by one
    return bits_as<T>(element, offset);
  }
};

// A field that starts `start` bytes into its struct, and has `count` items of `size` bytes.
template <class Layout, int start, int count, int size> struct Member {
  static constexpr int unrolled = count * size <= MAX_SMALL_BYTES ? count : 1;

  // Sets `is_less` and returns true, if this field decides.
  template <bool descending, class E> static INLINE bool decides(const E &a, const E &b, int offset, bool &is_less) {
#pragma unroll(unrolled)
    for (int k = 0; k < count; k++) {
      is_less = Layout::template less<descending>(a, b, offset + start + k * size);
      if (is_less || Layout::template less<descending>(b, a, offset + start + k * size)) return true;
    }
    return false;
  }
  template <class E> static INLINE bool equal(const E &a, const E &b, int offset) {
#pragma unroll(unrolled)
    for (int k = 0; k < count; k++)
      if (!Layout::equal(a, b, offset + start + k * size)) return false;
    return true;
  }
  template <class E> static INLINE void hash(Hasher &to, const E &key, int offset) {
#pragma unroll(unrolled)
    for (int k = 0; k < count; k++) Layout::hash(to, key, offset + start + k * size);
  }
  template <template <class> class F, class E>
  static INLINE void combine(Context context, E &out, const E &a, const E &b, int offset) {
#pragma unroll(unrolled)
    for (int k = 0; k < count; k++) Layout::template combine<F>(context, out, a, b, offset + start + k * size);
  }
};

template <class... Members> struct Record {
  static constexpr bool equals_are_identical = false;

  template <bool descending, class E> static INLINE bool less(const E &a, const E &b, int offset) {
    bool is_less = false;
    (void)(Members::template decides<descending>(a, b, offset, is_less) || ...);
    return is_less;
  }
  template <class E> static INLINE bool equal(const E &a, const E &b, int offset) {
    return (Members::equal(a, b, offset) && ...);
  }
  template <class E> static INLINE void hash(Hasher &to, const E &key, int offset) {
    (Members::hash(to, key, offset), ...);
  }
  template <template <class> class F, class E>
  static INLINE void combine(Context context, E &out, const E &a, const E &b, int offset) {
    (Members::template combine<F>(context, out, a, b, offset), ...);
  }
};

template <template <class> class F, class T, class Layout> struct ByFields : Function<T, F<float>::commutes> {
  static INLINE T apply(Context context, const T &a, const T &b) {
    T result;
    assign(result, a);
    Layout::template combine<F>(context, result, a, b, 0);
    return result;
  }
};

template <class T, class Layout, bool descending = false> struct BuiltinLess : Function<bool> {
  static constexpr bool is_true_order = true;
  static INLINE bool apply(Context, const T &a, const T &b) { return Layout::template less<descending>(a, b, 0); }
};
template <class T, class Layout> struct BuiltinEqual : Function<bool> {
  static INLINE bool apply(Context, const T &a, const T &b) { return Layout::equal(a, b, 0); }
};
template <class T, class Layout> struct BuiltinHash : Function<u64> {
  static INLINE u64 apply(Context, const T &key) {
    Hasher hasher;
    Layout::hash(hasher, key, 0);
    return hasher.hash;
  }
};
template <class T, class Layout> struct Min : Function<T, Layout::equals_are_identical> {
  static INLINE Handed<T> apply(Context, const T &a, const T &b) {
    return Layout::template less<false>(b, a, 0) ? b : a;
  }
};
template <class T, class Layout> struct Max : Function<T, Layout::equals_are_identical> {
  static INLINE Handed<T> apply(Context, const T &a, const T &b) {
    return Layout::template less<false>(a, b, 0) ? b : a;
  }
};

// A candidate is a position, and a span: the key itself if that is a string, else its bytes.
template <bool has_strings, class Candidates, class Test> struct Lookup : Function<i64> {
  template <class K> static INLINE bool are_same(Context context, const K &a, const K &b) {
    if constexpr (Test::is_true_order)
      return !Test::apply(context, a, b) && !Test::apply(context, b, a);
    else
      return Test::apply(context, a, b);
  }

  template <class K> static INLINE i64 apply(Context context, u64 hash, const K &key) {
    constexpr int SPAN = sizeof(i64), DATA = SPAN + sizeof(i64);
#pragma unroll 1
    for (u64 turn = 0; turn < 1 << 16; turn++) { // only a fault could go on that long
      const auto found = Candidates::apply(context, hash, turn);
      const i64 position = bits_as<i64>(found);
      if (position < 0) break;
      if constexpr (has_strings) {
        if (are_same(context, bits_as<K>(found, SPAN), key)) return position;
      } else {
        const K *stored = bits_as<const K *>(found, DATA);
        if (!stored || are_same(context, *stored, key)) return position;
      }
    }
    return -1;
  }
};

// combine(Init, value), or the value alone if Init is Absent.
template <class Init, class T, class Combine> INLINE T after_init(Context context, const T &value, Combine combine) {
  if constexpr (is_present<Init>)
    return combine(Init::read(context), value);
  else
    return value;
}
