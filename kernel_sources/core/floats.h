// The floating-point types. Each widens exactly to its Sum type and rounds back to nearest, ties to
// even. Every NaN rounds to one pattern, since a sum's payload would depend on instruction order.
#pragma once

#include "kernel_sources/core/prelude.h"

namespace kiln {

#ifndef KILN_NATIVE_HALF
KILN_DEVICE float widen_half(u16 bits) {
  const u32 sign = (bits & 0x8000U) << 16;
  const u32 magnitude = (bits & 0x7fffU) << 13;
  if ((bits & 0x7c00) == 0x7c00) return bit_cast<float>(sign | 0x7f800000 | magnitude);
  if ((bits & 0x7c00) != 0) return bit_cast<float>(sign | (magnitude + (112U << 23)));
  return bit_cast<float>(sign | bit_cast<u32>(static_cast<float>(bits & 0x3ff) * 0x1p-24F));
}

KILN_DEVICE u16 round_half(float value) {
  if (value != value) return 0x7fff;
  const u32 sign = bit_cast<u32>(value) >> 16 & 0x8000;
  const u32 bits = bit_cast<u32>(value) & 0x7fffffff;
  const auto magnitude = bit_cast<float>(bits);
  if (magnitude >= 65520.0F) return sign | 0x7c00;
  // Floats just above one half are spaced like subnormal halves, so the addition rounds.
  if (magnitude < 0x1p-14F) return sign | (bit_cast<u32>(magnitude + 0.5F) & 0x7ff);
  return sign | (bits - (112U << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
}
#endif

#ifndef KILN_NATIVE_BFLOAT
KILN_DEVICE u16 round_bfloat(float value) {
  const auto bits = bit_cast<u32>(value);
  return value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
#endif

// IEEE's maximum and minimum: a NaN is passed on, and -0 counts as less than +0.
template <class Float>
KILN_DEVICE Float greater_of(Float a, Float b) {
  // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself.
  if (a != a || a > b) return a;
  return a == 0 && b == 0 ? a + b : b;
}

template <class Float>
KILN_DEVICE Float lesser_of(Float a, Float b) {
  return -greater_of(-a, -b);
}

struct F32 {
  using Bits = u32;
  using Sum = float;
  using Partial = F32;
  static KILN_DEVICE Sum widen(Bits bits) { return bit_cast<Sum>(bits); }
  static KILN_DEVICE Bits round(Sum sum) { return sum != sum ? ~0U >> 1 : bit_cast<Bits>(sum); }
};

struct F64 {
  using Bits = u64;
  using Sum = double;
  using Partial = F64;
  static KILN_DEVICE Sum widen(Bits bits) { return bit_cast<Sum>(bits); }
  static KILN_DEVICE Bits round(Sum sum) { return sum != sum ? ~0ULL >> 1 : bit_cast<Bits>(sum); }
};

struct F16 {
  using Bits = u16;
  using Sum = float;
  using Partial = F32;
  static KILN_DEVICE Sum widen(Bits bits) { return widen_half(bits); }
  static KILN_DEVICE Bits round(Sum sum) { return round_half(sum); }
};

struct BF16 {
  using Bits = u16;
  using Sum = float;
  using Partial = F32;
  static KILN_DEVICE Sum widen(Bits bits) { return bit_cast<Sum>(u32{bits} << 16); }
  static KILN_DEVICE Bits round(Sum sum) { return round_bfloat(sum); }
};

}  // namespace kiln
