// C's complex numbers. The translator gives both operands of an operator one precision, and leaves a real one real.
#pragma once

// The members have the names that the translator gives them.
template <class T> struct impel_complex {
  T real_0m, imaginary_1m;
  constexpr explicit operator bool() const { return real_0m != 0 || imaginary_1m != 0; }

  template <class To> constexpr impel_complex<To> as() const { return {(To)real_0m, (To)imaginary_1m}; }
  constexpr impel_complex operator+() const { return *this; }
  constexpr impel_complex operator-() const { return {-real_0m, -imaginary_1m}; }
  constexpr impel_complex operator~() const { return {real_0m, -imaginary_1m}; }

  using Z = impel_complex;
  friend constexpr bool operator==(Z x, Z y) { return x.real_0m == y.real_0m && x.imaginary_1m == y.imaginary_1m; }
  friend constexpr Z operator+(Z x, Z y) { return {x.real_0m + y.real_0m, x.imaginary_1m + y.imaginary_1m}; }
  friend constexpr Z operator-(Z x, Z y) { return {x.real_0m - y.real_0m, x.imaginary_1m - y.imaginary_1m}; }
  friend constexpr Z operator*(Z x, Z y) { return product(x.real_0m, x.imaginary_1m, y.real_0m, y.imaginary_1m); }
  friend constexpr Z operator/(Z x, Z y) { return quotient(x.real_0m, x.imaginary_1m, y.real_0m, y.imaginary_1m); }
  friend constexpr Z operator+(Z x, T y) { return {x.real_0m + y, x.imaginary_1m}; }
  friend constexpr Z operator+(T x, Z y) { return y + x; }
  friend constexpr Z operator-(Z x, T y) { return {x.real_0m - y, x.imaginary_1m}; }
  friend constexpr Z operator-(T x, Z y) { return {x - y.real_0m, -y.imaginary_1m}; }
  friend constexpr Z operator*(Z x, T y) { return {x.real_0m * y, x.imaginary_1m * y}; }
  friend constexpr Z operator*(T x, Z y) { return y * x; }
  friend constexpr Z operator/(Z x, T y) { return {x.real_0m / y, x.imaginary_1m / y}; }
  friend constexpr Z operator/(T x, Z y) { return Z{x, 0} / y; }

  // Annex G of C11 takes a number with one infinite part for infinite, even if the other is a NaN.
  static constexpr T infinity = (T)impel_infinity;
  static constexpr T size_of(T x) { return x < 0 ? -x : x; }
  static bool is_infinite(T a, T b) { return size_of(a) == infinity || size_of(b) == infinity; }
  static T direction_of(T x) { return copysign((T)(size_of(x) == infinity), x); }
  static T factor_of(T x, bool is_part_of_infinity) { return is_part_of_infinity || x != x ? direction_of(x) : x; }

  static __noinline__ Z infinite_product(T a, T b, T c, T d, Z plain) {
    const bool first = is_infinite(a, b), second = is_infinite(c, d);
    if (!first && !second && !is_infinite(a * c, b * d) && !is_infinite(a * d, b * c)) return plain;
    a = factor_of(a, first), b = factor_of(b, first), c = factor_of(c, second), d = factor_of(d, second);
    return Z{a * c - b * d, a * d + b * c} * infinity;
  }

  static constexpr Z product(T a, T b, T c, T d) {
    const Z z = {a * c - b * d, a * d + b * c};
    return z.real_0m != z.real_0m && z.imaginary_1m != z.imaginary_1m ? infinite_product(a, b, c, d, z) : z;
  }

  static __noinline__ Z infinite_quotient(T a, T b, T c, T d, Z plain) {
    if (c == 0 && d == 0) return Z{a, b} * copysign(infinity, c);
    const bool first = is_infinite(a, b), second = is_infinite(c, d);
    if (first == second) return plain;
    if (first) a = direction_of(a), b = direction_of(b);
    if (second) c = direction_of(c), d = direction_of(d);
    return Z{a * c + b * d, b * c - a * d} * (first ? infinity : 0);
  }

  // Floats divide in double, where nothing overflows. Doubles divide by the ratio of the divisor's parts.
  static constexpr Z finite_quotient(double a, double b, double c, double d) {
    if (sizeof(T) < sizeof(double)) return {T((a * c + b * d) / (c * c + d * d)), T((b * c - a * d) / (c * c + d * d))};
    if (size_of(c) < size_of(d)) return finite_quotient_by_ratio(b, -a, d, -c);
    return finite_quotient_by_ratio(a, b, c, d);
  }

  static constexpr Z finite_quotient_by_ratio(T a, T b, T c, T d) {
    if (size_of(c) > (T)0x1p1022) a /= 2, b /= 2, c /= 2, d /= 2;
    const T ratio = d / c;
    return Z{a + b * ratio, b - a * ratio} / (c + d * ratio);
  }

  static constexpr Z quotient(T a, T b, T c, T d) {
    const Z z = finite_quotient(a, b, c, d);
    return z.real_0m != z.real_0m && z.imaginary_1m != z.imaginary_1m ? infinite_quotient(a, b, c, d, z) : z;
  }
};
