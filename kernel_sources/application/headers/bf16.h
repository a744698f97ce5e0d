// <hip/hip_bf16.h> and <cuda_bf16.h>, with both vendors' names for the types.
#pragma once

#if defined(__CUDACC_RTC__) && __has_include(<cuda_bf16.h>)
#include <cuda_bf16.h>
using __hip_bfloat16 = __nv_bfloat16;
using __hip_bfloat162 = __nv_bfloat162;

#else
#if defined(__HIP__) && __has_include(<hip/hip_bf16.h>)
#include "kernel_sources/application/headers/amd_release.h"
// It must come after the check.
#include <hip/hip_bf16.h>
#else
#include "kernel_sources/application/headers/portable_half.h"

using __hip_bfloat16 = kiln::portable::Half<kiln::BF16>;
using __hip_bfloat162 = kiln::portable::Pair<kiln::BF16>;
KILN_PORTABLE_CONVERSIONS(__hip_bfloat16, __hip_bfloat162, bfloat16, bfloat162)
#endif

using __nv_bfloat16 = __hip_bfloat16;
using __nv_bfloat162 = __hip_bfloat162;
using nv_bfloat16 = __hip_bfloat16;
using nv_bfloat162 = __hip_bfloat162;

// ROCm lacks some of these. As templates, they yield to those that it has.
template <class = void>
KILN_DEVICE __hip_bfloat16 __float2bfloat16_rn(float value) {
  return __float2bfloat16(value);
}
template <class = void>
KILN_DEVICE __hip_bfloat162 __floats2bfloat162_rn(float low, float high) {
  return __halves2bfloat162(__float2bfloat16(low), __float2bfloat16(high));
}
template <class = void>
KILN_DEVICE __hip_bfloat162 __float2bfloat162_rn(float value) {
  return __floats2bfloat162_rn(value, value);
}
#endif
