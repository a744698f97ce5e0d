// What a generated term is written in: a function for each operation of a formula, and a type for
// each dtype.
#pragma once

#include "kernel_sources/core/float8.h"
#include "kernel_sources/core/floats.h"

#if defined(__HIP__)
// AMD's device library, which hipRTC links. Older compilers' builtins are less accurate.
#define KILN_DECLARE_MATH(name)                                        \
  extern "C" __attribute__((device)) float __ocml_##name##_f32(float); \
  extern "C" __attribute__((device)) double __ocml_##name##_f64(double);
#define KILN_MATH_F32(name) __ocml_##name##_f32
#define KILN_MATH_F64(name) __ocml_##name##_f64
#elif defined(__CUDACC_RTC__)
#define KILN_DECLARE_MATH(name)
#define KILN_MATH_F32(name) ::name##f
#define KILN_MATH_F64(name) ::name
#else
#define KILN_DECLARE_MATH(name)
#define KILN_MATH_F32(name) __builtin_##name##f
#define KILN_MATH_F64(name) __builtin_##name
#endif

#define KILN_DEFINE_MATH(name)                                       \
  KILN_DECLARE_MATH(name)                                            \
  KILN_DEVICE float name(float a) { return KILN_MATH_F32(name)(a); } \
  KILN_DEVICE double name(double a) { return KILN_MATH_F64(name)(a); }

namespace kiln {

// The counterparts of the float types (core/floats.h).
template <class Stored, class Number>
struct IntegerInput {
  using Bits = Stored;
  static KILN_DEVICE Number widen(Bits bits) { return static_cast<Number>(bits); }
};

using I8 = IntegerInput<u8, signed char>;
using U8 = IntegerInput<u8, u8>;
using U16 = IntegerInput<u16, u16>;
using U32 = IntegerInput<u32, u32>;
using U64 = IntegerInput<u64, u64>;
using I16 = IntegerInput<u16, short>;
using I32 = IntegerInput<u32, i32>;
using I64 = IntegerInput<u64, i64>;
using BOOL = IntegerInput<u8, bool>;

namespace math {
KILN_DEFINE_MATH(exp)
KILN_DEFINE_MATH(log)
KILN_DEFINE_MATH(sqrt)
KILN_DEFINE_MATH(tanh)
KILN_DEFINE_MATH(fabs)
}  // namespace math

template <class Value>
struct Operations {
  static KILN_DEVICE Value negate(Value a) { return -a; }
  static KILN_DEVICE Value add(Value a, Value b) { return a + b; }
  static KILN_DEVICE Value subtract(Value a, Value b) { return a - b; }
  static KILN_DEVICE Value multiply(Value a, Value b) { return a * b; }
  static KILN_DEVICE Value divide(Value a, Value b) { return a / b; }
  static KILN_DEVICE Value less(Value a, Value b) { return a < b; }
  static KILN_DEVICE Value at_most(Value a, Value b) { return a <= b; }
  static KILN_DEVICE Value greater(Value a, Value b) { return a > b; }
  static KILN_DEVICE Value at_least(Value a, Value b) { return a >= b; }
  static KILN_DEVICE Value equal(Value a, Value b) { return a == b; }
  static KILN_DEVICE Value unequal(Value a, Value b) { return a != b; }
  static KILN_DEVICE Value where(Value c, Value a, Value b) { return c != 0 ? a : b; }
  static KILN_DEVICE Value max(Value a, Value b) { return greater_of(a, b); }
  static KILN_DEVICE Value min(Value a, Value b) { return lesser_of(a, b); }
  static KILN_DEVICE Value abs(Value a) { return math::fabs(a); }
  static KILN_DEVICE Value exp(Value a) { return math::exp(a); }
  static KILN_DEVICE Value log(Value a) { return math::log(a); }
  static KILN_DEVICE Value sqrt(Value a) { return math::sqrt(a); }
  static KILN_DEVICE Value tanh(Value a) { return math::tanh(a); }
};

}  // namespace kiln
