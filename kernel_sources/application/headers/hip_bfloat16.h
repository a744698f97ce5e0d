// <hip/hip_bfloat16.h>, ROCm's older type. Its own header compiles under hipRTC from ROCm 6.
#pragma once

#if defined(__HIP__) && HIP_VERSION_MAJOR >= 6 && __has_include(<hip/hip_bfloat16.h>)
#include "kernel_sources/application/headers/amd_release.h"
// It must come after the check.
#include <hip/hip_bfloat16.h>
#else
struct hip_bfloat16 {
  hip_bfloat16() = default;
  KILN_DEVICE explicit hip_bfloat16(float value) : data(kiln::BF16::round(value)) {}
  KILN_DEVICE operator float() const { return kiln::BF16::widen(data); }
  KILN_DEVICE hip_bfloat16& operator=(float value) { return *this = hip_bfloat16(value); }

#define KILN_ARITHMETIC(sign)                                                     \
  friend KILN_DEVICE hip_bfloat16 operator sign(hip_bfloat16 a, hip_bfloat16 b) { \
    return hip_bfloat16(float(a) sign float(b));                                  \
  }                                                                               \
  KILN_DEVICE hip_bfloat16& operator sign##=(hip_bfloat16 b) { return *this = *this sign b; }
  KILN_ARITHMETIC(+)
  KILN_ARITHMETIC(-)
  KILN_ARITHMETIC(*)
  KILN_ARITHMETIC(/)
#undef KILN_ARITHMETIC

  uint16_t data;
};
#endif

template <>
struct kiln::DataOf<hip_bfloat16> : kiln::Mutable<kiln::bf16> {};
