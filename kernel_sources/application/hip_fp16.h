// <hip/hip_fp16.h>. hipRTC has all of it built in, and NVIDIA has it under another name. The host
// has what a kernel needs to compute in float.
#pragma once

#if defined(__CUDACC_RTC__)
#if __has_include(<cuda_fp16.h>)
#include <cuda_fp16.h>
#endif
#elif !defined(__HIP__)
using __half = f16;
using half = f16;
inline float __half2float(__half value) { return value; }
inline __half __float2half(float value) { return value; }
inline __half __float2half_rn(float value) { return value; }
#endif
