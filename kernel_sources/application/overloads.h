// Spellings that C++ programmers expect, and that no vendor has in full.
#pragma once

#include "kernel_sources/application/math_functions.h"

namespace kiln {

// Has a Type, the one that arithmetic would convert both to, only if the two differ.
template <class A, class B, class = void>
struct Mixed {};

template <class A, class B>
struct Mixed<A, B, decltype(void(A() * B()))> {
  using Type = decltype(A() * B());
};

template <class T>
struct Mixed<T, T, decltype(void(T() * T()))> {};

// Declared for what arithmetic yields, but for float, which has functions of its own.
double as_double(int), as_double(unsigned), as_double(long), as_double(unsigned long);
double as_double(int64_t), as_double(uint64_t), as_double(double);
template <class Other>
void as_double(Other) = delete;

template <class A, class B = A>
using AsDouble = decltype(as_double(A() * B()));

}  // namespace kiln

// A fixed first type makes these win over hipRTC's, which would turn both integers into doubles.
// Like fmin and fmax, they pass over a NaN.
#define KILN_MIXED(A)                                                 \
  template <class B, class Common = typename kiln::Mixed<A, B>::Type> \
  KILN_DEVICE constexpr Common min(A a, B b) {                        \
    return Common(b) < Common(a) || a != a ? Common(b) : Common(a);   \
  }                                                                   \
  template <class B, class Common = typename kiln::Mixed<A, B>::Type> \
  KILN_DEVICE constexpr Common max(A a, B b) {                        \
    return Common(b) > Common(a) || a != a ? Common(b) : Common(a);   \
  }
KILN_MIXED(int8_t)
KILN_MIXED(uint8_t)
KILN_MIXED(int16_t)
KILN_MIXED(uint16_t)
KILN_MIXED(int32_t)
KILN_MIXED(uint32_t)
KILN_MIXED(long)
KILN_MIXED(unsigned long)
KILN_MIXED(int64_t)
KILN_MIXED(uint64_t)
KILN_MIXED(float)
KILN_MIXED(double)
#undef KILN_MIXED

// As in <cmath>, integers count as doubles, so that sqrt(a.n) is not ambiguous. hipRTC has these.
#ifndef __HIP__
#define KILN_UNARY(name)                    \
  template <class A>                        \
  KILN_DEVICE kiln::AsDouble<A> name(A a) { \
    return name(static_cast<double>(a));    \
  }
#define KILN_BINARY(name)                                        \
  template <class A, class B>                                    \
  KILN_DEVICE kiln::AsDouble<A, B> name(A a, B b) {              \
    return name(static_cast<double>(a), static_cast<double>(b)); \
  }
KILN_EACH_UNARY_FUNCTION(KILN_UNARY)
KILN_EACH_BINARY_FUNCTION(KILN_BINARY)
KILN_UNARY(rsqrt)
#undef KILN_UNARY
#undef KILN_BINARY
#endif

namespace kiln::standard {
#define KILN_USING(name) using ::name;
KILN_EACH_UNARY_FUNCTION(KILN_USING)
KILN_EACH_BINARY_FUNCTION(KILN_USING)
#undef KILN_USING
using ::min, ::max, ::abs, ::fma, ::ldexp, ::isnan, ::isinf, ::isfinite, ::signbit;
}  // namespace kiln::standard

// Loads and stores with a hint for the cache, for the types of which a vendor has none. The empty
// pack makes them yield to a kernel's own templates too.
#define KILN_LOAD(name)                                    \
  template <class T, class... None>                        \
  KILN_DEVICE T name(const T* address, None... /*none*/) { \
    return *address;                                       \
  }
#define KILN_STORE(name)                                                                       \
  template <class T, class... None>                                                            \
  KILN_DEVICE void name(T* address, typename kiln::Mutable<T>::Type value, None... /*none*/) { \
    *address = value;                                                                          \
  }
KILN_LOAD(__ldg)
KILN_LOAD(__ldca)
KILN_LOAD(__ldcg)
KILN_LOAD(__ldcs)
KILN_LOAD(__ldlu)
KILN_LOAD(__ldcv)
KILN_STORE(__stwb)
KILN_STORE(__stcg)
KILN_STORE(__stcs)
KILN_STORE(__stwt)
#undef KILN_LOAD
#undef KILN_STORE
