// A vendor's 16-bit float and its pair, for the host and for a compiler that came without headers.
// They have what both vendors have, and are ambiguous where theirs are, as in `half * float`.
#pragma once

namespace kiln::portable {

template <class Format>
struct Half {
  Half() = default;
  template <class Number, class = If<kNumber<Number>>>
  KILN_DEVICE Half(Number value) : bits_(Format::round(static_cast<float>(value))) {}
  KILN_DEVICE operator float() const { return Format::widen(bits_); }
  KILN_DEVICE operator int() const { return static_cast<int>(operator float()); }
  KILN_DEVICE operator unsigned() const { return static_cast<unsigned>(operator float()); }
  KILN_DEVICE operator long long() const { return static_cast<long long>(operator float()); }
  KILN_DEVICE explicit operator double() const { return operator float(); }
  KILN_DEVICE explicit operator bool() const { return operator float() != 0; }

#define KILN_ARITHMETIC(sign, name)                                                          \
  friend KILN_DEVICE Half operator sign(const Half& a, const Half& b) {                      \
    return float(a) sign float(b);                                                           \
  }                                                                                          \
  friend KILN_DEVICE Half& operator sign##=(Half& a, const Half& b) { return a = a sign b; } \
  friend KILN_DEVICE Half name(Half a, Half b) { return a sign b; }
#define KILN_COMPARISON(sign, name)                                     \
  friend KILN_DEVICE bool operator sign(const Half& a, const Half& b) { \
    return float(a) sign float(b);                                      \
  }                                                                     \
  friend KILN_DEVICE bool name(Half a, Half b) { return a sign b; }
  KILN_ARITHMETIC(+, __hadd)
  KILN_ARITHMETIC(-, __hsub)
  KILN_ARITHMETIC(*, __hmul)
  KILN_ARITHMETIC(/, __hdiv)
  KILN_COMPARISON(<, __hlt)
  KILN_COMPARISON(<=, __hle)
  KILN_COMPARISON(>, __hgt)
  KILN_COMPARISON(>=, __hge)
  KILN_COMPARISON(==, __heq)
  KILN_COMPARISON(!=, __hneu)
#undef KILN_ARITHMETIC
#undef KILN_COMPARISON

  friend KILN_DEVICE Half operator+(const Half& a) { return a; }
  friend KILN_DEVICE Half operator-(const Half& a) { return -float(a); }
  friend KILN_DEVICE Half __hneg(Half a) { return -a; }
  friend KILN_DEVICE Half __habs(Half a) { return fabsf(a); }
  friend KILN_DEVICE Half __hfma(Half a, Half b, Half c) { return fmaf(a, b, c); }
  friend KILN_DEVICE Half __hmax(Half a, Half b) { return fmaxf(a, b); }
  friend KILN_DEVICE Half __hmin(Half a, Half b) { return fminf(a, b); }
  friend KILN_DEVICE bool __hisnan(Half a) { return a != a; }
  friend KILN_DEVICE Half hexp(Half a) { return expf(a); }
  friend KILN_DEVICE Half hlog(Half a) { return logf(a); }
  friend KILN_DEVICE Half hsqrt(Half a) { return sqrtf(a); }
  friend KILN_DEVICE Half hrsqrt(Half a) { return rsqrtf(a); }

 private:
  u16 bits_;
};

template <class Format>
struct alignas(4) Pair {
  using Element = Half<Format>;

  Pair() = default;
  KILN_DEVICE Pair(const Element& low, const Element& high) : x(low), y(high) {}

#define KILN_ARITHMETIC(sign, name)                                                          \
  friend KILN_DEVICE Pair operator sign(const Pair& a, const Pair& b) {                      \
    return {a.x sign b.x, a.y sign b.y};                                                     \
  }                                                                                          \
  friend KILN_DEVICE Pair& operator sign##=(Pair& a, const Pair& b) { return a = a sign b; } \
  friend KILN_DEVICE Pair name(Pair a, Pair b) { return a sign b; }
  KILN_ARITHMETIC(+, __hadd2)
  KILN_ARITHMETIC(-, __hsub2)
  KILN_ARITHMETIC(*, __hmul2)
  KILN_ARITHMETIC(/, __h2div)
#undef KILN_ARITHMETIC

  friend KILN_DEVICE Pair operator+(const Pair& a) { return a; }
  friend KILN_DEVICE Pair operator-(const Pair& a) { return {-a.x, -a.y}; }
  friend KILN_DEVICE Pair __hneg2(Pair a) { return -a; }
  friend KILN_DEVICE Pair __habs2(Pair a) { return {__habs(a.x), __habs(a.y)}; }
  friend KILN_DEVICE Pair __hfma2(Pair a, Pair b, Pair c) {
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
  }
  friend KILN_DEVICE float __low2float(Pair a) { return a.x; }
  friend KILN_DEVICE float __high2float(Pair a) { return a.y; }

  Element x, y;
};

}  // namespace kiln::portable

// The functions whose names have the type's: `one` is such as half, and `two` half2.
// NOLINTBEGIN(bugprone-macro-parentheses): One and Two are types.
#define KILN_PORTABLE_CONVERSIONS(One, Two, one, two)                                          \
  KILN_DEVICE float __##one##2float(One value) { return value; }                               \
  KILN_DEVICE One __float2##one(float value) { return value; }                                 \
  KILN_DEVICE unsigned short __##one##_as_ushort(One value) {                                  \
    return kiln::bit_cast<kiln::u16>(value);                                                   \
  }                                                                                            \
  KILN_DEVICE One __ushort_as_##one(unsigned short bits) { return kiln::bit_cast<One>(bits); } \
  KILN_DEVICE float2 __##two##2float2(Two pair) { return make_float2(pair.x, pair.y); }        \
  KILN_DEVICE Two __float22##two##_rn(float2 pair) { return {pair.x, pair.y}; }                \
  KILN_DEVICE Two __halves2##two(One low, One high) { return {low, high}; }                    \
  KILN_DEVICE Two __##one##2##two(One value) { return {value, value}; }                        \
  KILN_DEVICE One __low2##one(Two pair) { return pair.x; }                                     \
  KILN_DEVICE One __high2##one(Two pair) { return pair.y; }
// NOLINTEND(bugprone-macro-parentheses)
