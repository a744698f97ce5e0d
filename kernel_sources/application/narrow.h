// f16, bf16 and the 8-bit floats. All their arithmetic is float's.
#pragma once

#include "kernel_sources/core/float8.h"
#include "kernel_sources/core/floats.h"

#ifdef KILN_USES_FP16
#include "kernel_sources/application/headers/fp16.h"
#endif
#ifdef KILN_USES_BF16
#include "kernel_sources/application/headers/bf16.h"
#endif

namespace kiln {

template <class Format>
struct Stored {
  typename Format::Bits bits;
};

// Where a vendor's type is in use it is the base. No other conversion to that could win over the
// one to float without being ambiguous somewhere.
template <class Format, class Base = Stored<Format>>
struct Narrow : Base {
  Narrow() = default;
  KILN_DEVICE Narrow(const Base& value) : Base(value) {}
  KILN_DEVICE Narrow(float value) : Base(bit_cast<Base>(Format::round(value))) {}
  KILN_DEVICE operator float() const {
    return Format::widen(bit_cast<typename Format::Bits, Base>(*this));
  }

  // These hide the base's implicit ones.
  template <class T, If<kInteger<T>>* = nullptr>
  KILN_DEVICE explicit operator T() const {
    return static_cast<T>(operator float());
  }
#define KILN_EXPLICIT(T) \
  KILN_DEVICE explicit operator T() const { return static_cast<T>(operator float()); }
  KILN_EXPLICIT(bool)
  KILN_EXPLICIT(char)
  KILN_EXPLICIT(signed char)
  KILN_EXPLICIT(unsigned char)
  KILN_EXPLICIT(short)
  KILN_EXPLICIT(unsigned short)
  KILN_EXPLICIT(int)
  KILN_EXPLICIT(unsigned)
  KILN_EXPLICIT(long)
  KILN_EXPLICIT(unsigned long)
  KILN_EXPLICIT(long long)
  KILN_EXPLICIT(unsigned long long)
  KILN_EXPLICIT(double)
#undef KILN_EXPLICIT

  KILN_DEVICE float operator+() const { return operator float(); }
  KILN_DEVICE float operator-() const { return -operator float(); }

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KILN_ASSIGNMENT(sign)                                       \
  template <class T>                                                \
  KILN_DEVICE Narrow& operator sign##=(const T& value) {            \
    return *this = operator float() sign static_cast<float>(value); \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  KILN_ASSIGNMENT(+)
  KILN_ASSIGNMENT(-)
  KILN_ASSIGNMENT(*)
  KILN_ASSIGNMENT(/)
#undef KILN_ASSIGNMENT
};

// These match exactly, and so win over the base's, which round.
#define KILN_OPERATOR(sign)                                                                   \
  template <class T, class Format, class Base, class = If<!__is_class(T)>>                    \
  KILN_DEVICE auto operator sign(T a, const Narrow<Format, Base>& b)->decltype(a sign 0.0F) { \
    return a sign(+b);                                                                        \
  }                                                                                           \
  template <class Format, class Base, class T>                                                \
  KILN_DEVICE auto operator sign(const Narrow<Format, Base>& a, const T& b)                   \
      ->decltype(0.0F sign b) {                                                               \
    return (+a)sign b;                                                                        \
  }
KILN_OPERATOR(+)
KILN_OPERATOR(-)
KILN_OPERATOR(*)
KILN_OPERATOR(/)
KILN_OPERATOR(<)
KILN_OPERATOR(<=)
KILN_OPERATOR(>)
KILN_OPERATOR(>=)
KILN_OPERATOR(==)
KILN_OPERATOR(!=)
#undef KILN_OPERATOR

template <class T>
constexpr bool kNarrow = false;
template <class Format, class Base>
constexpr bool kNarrow<Narrow<Format, Base>> = true;

template <class T>
struct VendorsOr : Mutable<T> {};
template <class Format, class Base>
struct VendorsOr<Narrow<Format, Base>> : Mutable<Base> {};
template <class Format>
struct VendorsOr<Narrow<Format>> : Mutable<Narrow<Format>> {};

#ifdef KILN_USES_FP16
using f16 = Narrow<F16, __half>;
#else
using f16 = Narrow<F16>;
#endif
#ifdef KILN_USES_BF16
using bf16 = Narrow<BF16, __nv_bfloat16>;
#else
using bf16 = Narrow<BF16>;
#endif
using f8e4m3fn = Narrow<F8E4M3FN>;
using f8e5m2 = Narrow<F8E5M2>;
using f8e4m3fnuz = Narrow<F8E4M3FNUZ>;
using f8e5m2fnuz = Narrow<F8E5M2FNUZ>;

}  // namespace kiln

#ifndef KILN_HAS_OWN_f16
using kiln::f16;
#endif
#ifndef KILN_HAS_OWN_bf16
using kiln::bf16;
#endif
using kiln::f8e4m3fn, kiln::f8e5m2, kiln::f8e4m3fnuz, kiln::f8e5m2fnuz;

#ifdef __CUDACC_RTC__
// They are shuffled as floats everywhere, and not as their base.
#define KILN_SHUFFLE(name)                                                           \
  template <class Format, class Base, class Lane>                                    \
  KILN_DEVICE float name(unsigned mask, kiln::Narrow<Format, Base> value, Lane lane, \
                         int width = 32) {                                           \
    return name(mask, +value, lane, width);                                          \
  }
KILN_SHUFFLE(__shfl_sync)
KILN_SHUFFLE(__shfl_up_sync)
KILN_SHUFFLE(__shfl_down_sync)
KILN_SHUFFLE(__shfl_xor_sync)
#undef KILN_SHUFFLE
#endif
