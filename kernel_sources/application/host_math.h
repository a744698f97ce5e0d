// The math functions and intrinsics on the host. <cmath> would declare int64_t another way, and
// take most of a compile.
#pragma once

#include "kernel_sources/application/math_functions.h"

#define KILN_UNARY(name)                    \
  extern "C" double name(double) noexcept;  \
  extern "C" float name##f(float) noexcept; \
  inline float name(float x) { return name##f(x); }
#define KILN_BINARY(name)                          \
  extern "C" double name(double, double) noexcept; \
  extern "C" float name##f(float, float) noexcept; \
  inline float name(float x, float y) { return name##f(x, y); }
KILN_EACH_UNARY_FUNCTION(KILN_UNARY)
KILN_EACH_BINARY_FUNCTION(KILN_BINARY)
KILN_UNARY(exp10)
#undef KILN_UNARY
#undef KILN_BINARY

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define KILN_REAL_FUNCTIONS(T, f)                                               \
  inline T rsqrt(T x) { return 1 / sqrt(x); }                                   \
  inline T fma(T x, T y, T z) { return __builtin_fma##f(x, y, z); }             \
  inline T ldexp(T x, int exponent) { return __builtin_ldexp##f(x, exponent); } \
  inline long lrint(T x) { return __builtin_lrint##f(x); }                      \
  inline long lround(T x) { return __builtin_lround##f(x); }                    \
  inline T abs(T x) { return fabs(x); }                                         \
  inline T min(T x, T y) { return fmin(x, y); }                                 \
  inline T max(T x, T y) { return fmax(x, y); }                                 \
  inline bool isnan(T x) { return __builtin_isnan(x); }                         \
  inline bool isinf(T x) { return __builtin_isinf(x); }                         \
  inline bool isfinite(T x) { return __builtin_isfinite(x); }                   \
  inline bool signbit(T x) { return __builtin_signbit(x); }                     \
  inline void sincos(T x, T* sine, T* cosine) { *sine = sin(x), *cosine = cos(x); }
#define KILN_INTEGER_FUNCTIONS(T)                                             \
  inline T abs(T x) { return x < 0 ? -x : x; }                                \
  inline T min(T x, T y) { return y < x ? y : x; }                            \
  inline T max(T x, T y) { return y > x ? y : x; }                            \
  inline unsigned T min(unsigned T x, unsigned T y) { return y < x ? y : x; } \
  inline unsigned T max(unsigned T x, unsigned T y) { return y > x ? y : x; }
// NOLINTEND(bugprone-macro-parentheses)
KILN_REAL_FUNCTIONS(float, f)
KILN_REAL_FUNCTIONS(double, )
KILN_INTEGER_FUNCTIONS(int)
KILN_INTEGER_FUNCTIONS(long)
KILN_INTEGER_FUNCTIONS(long long)
#undef KILN_REAL_FUNCTIONS
#undef KILN_INTEGER_FUNCTIONS

inline float rsqrtf(float x) { return rsqrt(x); }
inline float fmaf(float x, float y, float z) { return fma(x, y, z); }
inline float ldexpf(float x, int exponent) { return ldexp(x, exponent); }
inline long lrintf(float x) { return lrint(x); }
inline long lroundf(float x) { return lround(x); }
inline void sincosf(float x, float* sine, float* cosine) { sincos(x, sine, cosine); }

// With these a kernel pins its rounding. Nothing is fused here unless it is asked for.
inline float __fadd_rn(float x, float y) { return x + y; }
inline float __fsub_rn(float x, float y) { return x - y; }
inline float __fmul_rn(float x, float y) { return x * y; }
inline float __fdiv_rn(float x, float y) { return x / y; }
inline float __fmaf_rn(float x, float y, float z) { return fma(x, y, z); }

// A GPU approximates these.
inline float __expf(float x) { return exp(x); }
inline float __logf(float x) { return log(x); }
inline float __log2f(float x) { return log2(x); }
inline float __sinf(float x) { return sin(x); }
inline float __cosf(float x) { return cos(x); }
inline float __powf(float x, float y) { return pow(x, y); }
inline float __fdividef(float x, float y) { return x / y; }
inline float __tanf(float x) { return tan(x); }
inline float __exp10f(float x) { return exp10(x); }
inline float __log10f(float x) { return log10(x); }
inline float __fsqrt_rn(float x) { return sqrt(x); }
inline float __frsqrt_rn(float x) { return rsqrt(x); }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __saturatef(float x) { return fmin(fmax(x, 0.0F), 1.0F); }
inline void __sincosf(float x, float* sine, float* cosine) { sincos(x, sine, cosine); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(uint64_t x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(int64_t x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(int64_t x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline unsigned __umulhi(unsigned x, unsigned y) { return uint64_t{x} * y >> 32; }
inline int __float2int_rn(float x) { return static_cast<int>(rint(x)); }
inline int __float2int_rz(float x) { return static_cast<int>(x); }
inline int __float2int_rd(float x) { return static_cast<int>(floor(x)); }
inline int __float2int_ru(float x) { return static_cast<int>(ceil(x)); }
inline float __int2float_rn(int x) { return static_cast<float>(x); }
inline int __mul24(int x, int y) { return (x << 8 >> 8) * (y << 8 >> 8); }
inline unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
inline uint64_t __umul64hi(uint64_t x, uint64_t y) { return kiln::multiply_high(x, y); }
inline unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (int bit = 0; bit < 32; ++bit) reversed |= (x >> bit & 1) << (31 - bit);
  return reversed;
}
inline int __float_as_int(float x) { return kiln::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return kiln::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return kiln::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return kiln::bit_cast<float>(x); }
inline int64_t __double_as_longlong(double x) { return kiln::bit_cast<int64_t>(x); }
inline double __longlong_as_double(int64_t x) { return kiln::bit_cast<double>(x); }
