// <limits>, which NVRTC lacks.
#pragma once

#if !defined(__CUDACC_RTC__) && __has_include(<limits>)
#include <limits>
#else
namespace kiln {

template <class T>
struct IntegerLimits {
  static constexpr bool is_specialized = true, is_integer = true, is_exact = true,
                        is_bounded = true;
  static constexpr bool is_signed = T(-1) < T(1) && !kSame<T, bool>;
  static constexpr bool is_modulo = !is_signed && !kSame<T, bool>;
  static constexpr bool has_infinity = false, has_quiet_NaN = false, has_signaling_NaN = false;
  static constexpr bool is_iec559 = false;
  static constexpr int radix = 2, digits = kSame<T, bool> ? 1 : 8 * sizeof(T) - is_signed;
  static constexpr int digits10 = digits * 30103 / 100000, max_digits10 = 0;
  static constexpr int min_exponent = 0, max_exponent = 0, min_exponent10 = 0, max_exponent10 = 0;

  static KILN_DEVICE constexpr T max() { return static_cast<T>(~0ULL >> (64 - digits)); }
  static KILN_DEVICE constexpr T min() {
    return static_cast<T>(is_signed ? ~(~0ULL >> (64 - digits)) : 0);
  }
  static KILN_DEVICE constexpr T lowest() { return min(); }
  static KILN_DEVICE constexpr T epsilon() { return 0; }
  static KILN_DEVICE constexpr T round_error() { return 0; }
  static KILN_DEVICE constexpr T infinity() { return 0; }
  static KILN_DEVICE constexpr T quiet_NaN() { return 0; }
  static KILN_DEVICE constexpr T signaling_NaN() { return 0; }
  static KILN_DEVICE constexpr T denorm_min() { return 0; }
};

template <class T, bool wide = sizeof(T) == 8>
struct FloatLimits {
  static constexpr bool is_specialized = true, is_signed = true, is_bounded = true,
                        is_iec559 = true;
  static constexpr bool is_integer = false, is_exact = false, is_modulo = false;
  static constexpr bool has_infinity = true, has_quiet_NaN = true, has_signaling_NaN = true;
  static constexpr int radix = 2, digits = wide ? 53 : 24;
  static constexpr int digits10 = wide ? 15 : 6, max_digits10 = wide ? 17 : 9;
  static constexpr int min_exponent = wide ? -1021 : -125, max_exponent = wide ? 1024 : 128;
  static constexpr int min_exponent10 = wide ? -307 : -37, max_exponent10 = wide ? 308 : 38;

  static KILN_DEVICE constexpr T max() { return wide ? DBL_MAX : FLT_MAX; }
  static KILN_DEVICE constexpr T min() { return wide ? DBL_MIN : FLT_MIN; }
  static KILN_DEVICE constexpr T lowest() { return -max(); }
  static KILN_DEVICE constexpr T epsilon() { return wide ? DBL_EPSILON : FLT_EPSILON; }
  static KILN_DEVICE constexpr T round_error() { return 0.5; }
  static KILN_DEVICE constexpr T infinity() { return INFINITY; }
  static KILN_DEVICE constexpr T quiet_NaN() { return NAN; }
  static KILN_DEVICE T signaling_NaN() {
    if constexpr (wide)
      return bit_cast<T>(0x7ff4ULL << 48);
    else
      return bit_cast<T>(0x7fa00000U);
  }
  static KILN_DEVICE constexpr T denorm_min() { return min() * epsilon(); }
};

template <class T, bool = kInteger<T>, bool = kNumber<T>>
struct Limits {
  static constexpr bool is_specialized = false;
};
template <class T>
struct Limits<T, true, true> : IntegerLimits<T> {};
template <class T>
struct Limits<T, false, true> : FloatLimits<T> {};

}  // namespace kiln

namespace std {
template <class T>
struct numeric_limits : kiln::Limits<typename kiln::Mutable<T>::Type> {};
}  // namespace std
#endif

namespace kiln::portable {
template <class Format>
struct Half;
}

// The standard would have these be 0, in silence.
namespace std {
template <class Format, class Base>
struct numeric_limits<kiln::Narrow<Format, Base>> {
  static_assert(sizeof(Base) == 0, "take the limits of float, in which this type computes");
};
template <class Format>
struct numeric_limits<kiln::portable::Half<Format>> : numeric_limits<kiln::Narrow<Format>> {};
}  // namespace std
