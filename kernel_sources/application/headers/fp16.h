// <hip/hip_fp16.h> and <cuda_fp16.h>. hipRTC has all of it built in.
#pragma once

#if defined(__HIP__)
// ROCm 5 lacks these. As templates, they yield to a later release's.
template <class = void>
KILN_DEVICE __half __hmax(__half a, __half b) {
  return fmaxf(a, b);
}
template <class = void>
KILN_DEVICE __half __hmin(__half a, __half b) {
  return fminf(a, b);
}
using half = __half;
using half2 = __half2;

#elif defined(__CUDACC_RTC__) && __has_include(<cuda_fp16.h>)
#include <cuda_fp16.h>

#else
#include "kernel_sources/application/headers/portable_half.h"

using __half = kiln::portable::Half<kiln::F16>;
using __half2 = kiln::portable::Pair<kiln::F16>;
using half = __half;
using half2 = __half2;
KILN_PORTABLE_CONVERSIONS(__half, __half2, half, half2)
KILN_DEVICE __half __float2half_rn(float value) { return value; }
KILN_DEVICE __half __int2half_rn(int value) { return value; }
KILN_DEVICE __half2 __float2half2_rn(float value) { return {value, value}; }
KILN_DEVICE __half2 __floats2half2_rn(float low, float high) { return {low, high}; }
KILN_DEVICE __half2 make_half2(__half low, __half high) { return {low, high}; }
#endif
