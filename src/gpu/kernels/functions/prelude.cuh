// What translated functions are written in terms of. The text of core/fault.h comes before it.
// Every kernel parses this, so it is made of templates and small functions.
#pragma once

// ---- Faults

// What a thread notes about its fault. It lies in memory, since registers would be taken from all threads.
struct impel_note {
  fault met;
  unsigned statement;
  unsigned long long access;
};

// One run of a user's function. It only notes a fault and returns, so once all is inlined a check is a jump.
struct impel_thread {
  impel_note *note;
  unsigned statement; // the number of the one that is running
  int is_stopped;     // a bool would be kept in a byte, which takes instructions to unpack

  __forceinline__ bool has_stopped() const { return is_stopped; }

  __forceinline__ void stop(fault_kind kind, long long value, long long limit, long long position = 0,
                            long long site = 0, unsigned long long access = 0) {
    if (!is_stopped) *note = {{(unsigned)kind, 0, position, value, limit, site}, statement, access};
    is_stopped = true;
  }
};

__forceinline__ char *impel_raise_span_fault(char *thread, long long length, unsigned long long held, long long index,
                                             unsigned long long wanted, long long site) {
  impel_thread &self = *(impel_thread *)thread;
  const bool is_index = held == wanted || held == 0; // a span that a binding left out counts as empty
  self.stop(is_index ? FAULT_SPAN_INDEX : FAULT_SPAN_TYPE, is_index ? index : wanted, is_index ? length : held, 0,
            site);
  return nullptr;
}

__forceinline__ void impel_raise_subspan_fault(char *thread, long long length, long long begin, long long end,
                                               long long site) {
  ((impel_thread *)thread)->stop(FAULT_SUBSPAN, end, length, begin, site);
}

__forceinline__ void impel_raise_assertion(char *thread, unsigned line, long long site) {
  ((impel_thread *)thread)->stop(FAULT_ASSERTION, line, 0, 0, site);
}

// ---- C's types, with names that can stand before any declarator

template <class T, unsigned long long length> using impel_array = T[length];
template <class T> using impel_open_array = T[1]; // only its address is ever taken
template <class R, class... A> using impel_signature = R(impel_thread &, A...);
template <class T> struct impel_box { T value; };

// A struct that holds one can be moved, but nothing computes with it.
struct alignas(16) impel_long_double {
  char bytes[16];
};

template <class T> __forceinline__ T impel_load(const void *from) {
  T value;
  memcpy(&value, from, sizeof value);
  return value;
}

template <class To, class From> __forceinline__ To impel_as(const From &from) { return impel_load<To>(&from); }

// A variable whose address is taken stays in memory, where a debugger finds it after its last use.
inline void impel_keep(const volatile void *) {}

// For a debugger, the translator takes the numbers off the names of members. It leaves these, which kernels use too.
#ifdef __CUDACC_DEBUG__
#define data_0m data
#define length_0m length
#define value_0m value
#endif

// A number or a pointer that may be misaligned. The value has the name that the translator gives to a first member.
// NVRTC copies a packed struct member by member as if each were aligned, but it copies this union as its bytes.
template <class T, int alignment> union __attribute__((packed, aligned(alignment))) impel_unaligned {
  unsigned char bytes[sizeof(T)];
  T value_0m;
};

// GCC computes with a wide bit-field in its own width.
template <int bits, class T> __forceinline__ constexpr T impel_narrowed(T value) {
  return (T)(value << (8 * sizeof(T) - bits)) >> (8 * sizeof(T) - bits);
}

// Under impel_fast_math, a product that is added without being rounded first.
template <class T> struct impel_product {
  T a, b;
  friend __forceinline__ T operator+(T c, impel_product p) { return fma(p.a, p.b, c); }
  friend __forceinline__ T operator-(T c, impel_product p) { return fma(-p.a, p.b, c); }
  __forceinline__ T operator+(T c) const { return fma(a, b, c); }
  __forceinline__ T operator-(T c) const { return fma(a, b, -c); }
  friend __forceinline__ T operator+=(T &c, impel_product p) { return c = c + p; }
  friend __forceinline__ T operator-=(T &c, impel_product p) { return c = c - p; }
};

// ---- Copies. NVRTC unrolls each one of a known length, and takes seconds over a long one, so those are loops.

constexpr unsigned long long impel_max_unrolled_bytes = 256;

// The widest word that an alignment allows.
template <int alignment> struct impel_unit_of { using type = unsigned long long; };
template <> struct impel_unit_of<1> { using type = unsigned char; };
template <> struct impel_unit_of<2> { using type = unsigned short; };
template <> struct impel_unit_of<4> { using type = unsigned; };

template <class Unit> __forceinline__ void impel_copy_units(void *to, const void *from, unsigned long long bytes) {
#pragma unroll 4
  for (unsigned long long i = 0; i < bytes / sizeof(Unit); i++) ((Unit *)to)[i] = ((const Unit *)from)[i];
}

template <class Unit> __forceinline__ void impel_set_units(void *to, Unit value, unsigned long long bytes) {
#pragma unroll 4
  for (unsigned long long i = 0; i < bytes / sizeof(Unit); i++) ((Unit *)to)[i] = value;
}

template <class T> __forceinline__ T &impel_copy_object(T &to, const T &from) {
  impel_copy_units<typename impel_unit_of<alignof(T)>::type>(&to, &from, sizeof to);
  return to;
}

template <class T> __forceinline__ void impel_zero_object(T &object) {
  if constexpr (sizeof object <= impel_max_unrolled_bytes)
    memset(&object, 0, sizeof object);
  else
    impel_set_units<typename impel_unit_of<alignof(T)>::type>(&object, 0, sizeof object);
}

// Gives the value of an array's item to those that follow it, `count` in all.
template <unsigned long long count, class T> __forceinline__ void impel_repeat(T *first) {
#pragma unroll 4
  for (unsigned long long i = 1; i < count; i++) impel_copy_object(first[i], *first);
}

__forceinline__ void *impel_memcpy(void *to, const void *from, unsigned long long bytes) {
  if (bytes <= impel_max_unrolled_bytes) return memcpy(to, from, bytes);
  if (((unsigned long long)to | (unsigned long long)from | bytes) % sizeof(unsigned) == 0)
    impel_copy_units<unsigned>(to, from, bytes);
  else
    impel_copy_units<unsigned char>(to, from, bytes);
  return to;
}

__forceinline__ void *impel_memset(void *to, int byte, unsigned long long bytes) {
  if (bytes <= impel_max_unrolled_bytes) return memset(to, byte, bytes);
  if (((unsigned long long)to | bytes) % sizeof(unsigned) == 0)
    impel_set_units<unsigned>(to, (unsigned char)byte * 0x01010101u, bytes);
  else
    impel_set_units<unsigned char>(to, byte, bytes);
  return to;
}

// A large result. It has a copy constructor, so it is built in the caller's memory.
template <class T> struct impel_result {
  T value;
  __forceinline__ impel_result() { impel_zero_object(value); }
  template <class From> __forceinline__ impel_result(const From &from) { // T, or its twin of another alignment
    using Unit = typename impel_unit_of<(alignof(T) < alignof(From) ? alignof(T) : alignof(From))>::type;
    impel_copy_units<Unit>(&value, &from, sizeof value);
  }
  __forceinline__ impel_result(const impel_result &from) { impel_copy_object(value, from.value); }
  __forceinline__ T &get() { return value; }
};

// A large parameter: a copy, or the caller's own object.
template <class T, bool is_copy> struct impel_parameter {
  T value;
  __forceinline__ impel_parameter(const T &given) { value = given; }
};
template <class T> struct impel_parameter<T, false> {
  T &value;
  __forceinline__ impel_parameter(const T &given) : value((T &)given) {}
};

// A volatile struct, which goes by the widest words that its alignment allows.
template <class T> struct impel_volatile {
  using Unit = typename impel_unit_of<alignof(T)>::type;
  const T *object;

  static __forceinline__ void copy(volatile Unit *to, const volatile Unit *from) {
#pragma unroll(sizeof(T) <= impel_max_unrolled_bytes ? sizeof(T) / sizeof(Unit) : 4)
    for (unsigned long long i = 0; i < sizeof(T) / sizeof(Unit); i++) to[i] = from[i];
  }
  struct Room {
    T value;
    __forceinline__ Room() {}
  };
  // The copy lasts to the end of the expression. Returning a large T itself would take seconds to compile.
  __forceinline__ T &read(Room &&room = Room()) const {
    copy((Unit *)&room.value, (const Unit *)object);
    return room.value;
  }
  __forceinline__ const T &operator=(const T &value) const {
    copy((Unit *)object, (const Unit *)&value);
    return value;
  }
};

// ---- What <math.h>, <stdio.h> and the compilers' built-in functions expand to

#ifdef IMPEL_EMULATED
constexpr double impel_infinity = __builtin_inf(), impel_nan = __builtin_nan("");
#else
// Early versions of NVRTC 12 have no other way to these constants. Its 0.0 / 0.0 has the sign bit set.
[[maybe_unused]] constexpr double impel_infinity = 1.0 / 0.0, impel_nan = -(0.0 / 0.0);
#endif

#include "complex.cuh"
#include "half.cuh"

template <class T> int impel_isnan(T x) { return x != x; }
template <class T> int impel_isinf_sign(T x) { return (x == (T)impel_infinity) - (x == -(T)impel_infinity); }
template <class T> int impel_isinf(T x) { return impel_isinf_sign(x) != 0; }
template <class T> int impel_isfinite(T x) { return fabs(x) < (T)impel_infinity; }
template <class T> int impel_signbit(T x) { return signbit(x) != 0; }
template <class T> int impel_isnormal(T x) {
  return impel_isfinite(x) && fabs(x) >= (sizeof x == sizeof(float) ? (T)0x1p-126 : (T)0x1p-1022);
}
template <class T> int impel_fpclassify(int not_a_number, int infinite, int normal, int subnormal, int zero, T x) {
  return x != x ? not_a_number : impel_isinf(x) ? infinite : impel_isnormal(x) ? normal : x != 0 ? subnormal : zero;
}

template <class A, class B> int impel_isgreater(A a, B b) { return a > b; }
template <class A, class B> int impel_isgreaterequal(A a, B b) { return a >= b; }
template <class A, class B> int impel_isless(A a, B b) { return a < b; }
template <class A, class B> int impel_islessequal(A a, B b) { return a <= b; }
template <class A, class B> int impel_islessgreater(A a, B b) { return a < b || a > b; }
template <class A, class B> int impel_isunordered(A a, B b) { return a != a || b != b; }

// Only the product of two large unsigned numbers can wrap in 128 bits, and it then looks negative.
template <class T> bool impel_store_overflows(__int128 exact, T *result) {
  static_assert(sizeof(T) < sizeof exact, "overflow is checked for up to 64 bits");
  *result = (T)exact;
  return *result != exact;
}
template <class A, class B, class T> bool impel_add_overflow(A a, B b, T *result) {
  return impel_store_overflows((__int128)a + b, result);
}
template <class A, class B, class T> bool impel_sub_overflow(A a, B b, T *result) {
  return impel_store_overflows((__int128)a - b, result);
}
template <class A, class B, class T> bool impel_mul_overflow(A a, B b, T *result) {
  const __int128 product = (unsigned __int128)(__int128)a * (__int128)b;
  return impel_store_overflows(product, result) || (product < 0 && a > 0 && b > 0);
}

template <class... A> int impel_printf(const impel_thread &self, const void *format, A... values) {
  return self.has_stopped() ? 0 : printf((const char *)format, values...);
}

// ---- The device's side of <impel/atomic.h>

template <int bytes> struct impel_word { using type = unsigned; };
template <> struct impel_word<8> { using type = unsigned long long; };
template <class T> using impel_word_for = typename impel_word<sizeof(T)>::type;
template <class T> constexpr bool impel_is_real = (T)0.5 != 0;

// An atomic instruction on a thread's own variable would trap, and no other thread can see one.
template <class T> __forceinline__ bool impel_is_private(T *pointer) {
#ifdef IMPEL_EMULATED
  return false;
#else
  return __isLocal(pointer);
#endif
}

template <class T> __forceinline__ T impel_replace_private(T *pointer, T value) {
  const T before = *pointer;
  *pointer = value;
  return before;
}

template <class T, class V> __forceinline__ bool impel_device_compare_exchange(T *pointer, T *expected, V desired);

// The instruction for floats takes subnormal numbers for zero. That changes no sum with a term of 2^-100 or more.
template <class T> __noinline__ T impel_add_tiny(T *pointer, T value) {
  T before = *(volatile T *)pointer;
  while (impel_as<unsigned>(before + value) != impel_as<unsigned>(before) &&
         !impel_device_compare_exchange(pointer, &before, before + value))
    continue;
  return before;
}

template <class T, class V> __forceinline__ T impel_device_add(T *pointer, V value) {
  using Word = impel_word_for<T>;
  if constexpr (impel_is_real<T> && sizeof(T) == sizeof(float))
    if (fabs((T)value) < 0x1p-100f) return impel_add_tiny(pointer, (T)value);
  if constexpr (impel_is_real<T>)
    return impel_is_private(pointer) ? impel_replace_private(pointer, *pointer + (T)value)
                                     : atomicAdd(pointer, (T)value);
  else
    return impel_is_private(pointer) ? impel_replace_private(pointer, T((Word)*pointer + (Word)(T)value))
                                     : (T)atomicAdd((Word *)pointer, (Word)(T)value);
}

template <class T, class V> __forceinline__ T impel_device_and(T *pointer, V value) {
  if (impel_is_private(pointer)) return impel_replace_private(pointer, T(*pointer & (T)value));
  return (T)atomicAnd((impel_word_for<T> *)pointer, (impel_word_for<T>)(T)value);
}
template <class T, class V> __forceinline__ T impel_device_or(T *pointer, V value) {
  if (impel_is_private(pointer)) return impel_replace_private(pointer, T(*pointer | (T)value));
  return (T)atomicOr((impel_word_for<T> *)pointer, (impel_word_for<T>)(T)value);
}
template <class T, class V> __forceinline__ T impel_device_xor(T *pointer, V value) {
  if (impel_is_private(pointer)) return impel_replace_private(pointer, T(*pointer ^ (T)value));
  return (T)atomicXor((impel_word_for<T> *)pointer, (impel_word_for<T>)(T)value);
}

template <class T, class V> __forceinline__ T impel_device_exchange(T *pointer, V value) {
  using Word = impel_word_for<T>;
  if (impel_is_private(pointer)) return impel_replace_private(pointer, (T)value);
  return impel_as<T>(atomicExch((Word *)pointer, impel_as<Word>((T)value)));
}

template <class T, class V> __forceinline__ bool impel_device_compare_exchange(T *pointer, T *expected, V desired) {
  using Word = impel_word_for<T>;
  const Word wanted = impel_as<Word>(*expected), replacement = impel_as<Word>((T)desired);
  Word found;
  if (!impel_is_private(pointer))
    found = atomicCAS((Word *)pointer, wanted, replacement);
  else if ((found = impel_as<Word>(*pointer)) == wanted)
    *pointer = (T)desired;
  if (found != wanted) *expected = impel_as<T>(found);
  return found == wanted;
}

// In the built-in order, where NaNs go last.
template <bool largest, class T> __forceinline__ T impel_keep_extreme(T *pointer, T value) {
  if constexpr (!impel_is_real<T>)
    if (!impel_is_private(pointer)) return largest ? atomicMax(pointer, value) : atomicMin(pointer, value);
  T before = *(volatile T *)pointer;
  while (largest ? !(before >= value) && before == before : !(value >= before) && value == value)
    if (impel_device_compare_exchange(pointer, &before, value)) break;
  return before;
}
template <class T, class V> __forceinline__ T impel_device_min(T *pointer, V value) {
  return impel_keep_extreme<false>(pointer, (T)value);
}
template <class T, class V> __forceinline__ T impel_device_max(T *pointer, V value) {
  return impel_keep_extreme<true>(pointer, (T)value);
}
