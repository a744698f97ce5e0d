// The 8-bit floats, which convert as PyTorch's do: to nearest, ties to even.
#pragma once

#include "kernel_sources/core/prelude.h"

namespace kiln {

// `largest` is the last finite magnitude. Past it, 0x7b has an infinity as in IEEE 754. 0x7e has
// only a NaN, and saturates. With 0x7f the NaN takes the place of -0, and of what is too large.
template <u32 fraction_bits, u32 bias, u32 largest>
struct Float8 {
  using Bits = u8;

  static KILN_DEVICE float widen(Bits bits) {
    const u32 sign = (bits & 0x80U) << 24;
    const u32 magnitude = bits & 0x7fU;
    if (kHasInfinity && magnitude == largest + 1) return bit_cast<float>(sign | 0x7f800000);
    if (kHasOneZero ? bits == 0x80 : magnitude > largest) return bit_cast<float>(0x7fffffffU);
    if (magnitude >> fraction_bits != 0)
      return bit_cast<float>(sign | ((magnitude << kShift) + kRebias));
    return bit_cast<float>(
        sign | bit_cast<u32>(static_cast<float>(magnitude) * bit_cast<float>(kLeastStep)));
  }

  static KILN_DEVICE Bits round(float value) {
    const u32 sign = bit_cast<u32>(value) >> 24 & 0x80;
    const u32 bits = bit_cast<u32>(value) & 0x7fffffff;
    // Floats just above this one are spaced like the subnormals, so the addition rounds.
    const auto spacer = bit_cast<float>(kLeastStep + (23U << 23));
    const u32 magnitude =
        bits < kRebias + (1U << 23)
            ? bit_cast<u32>(bit_cast<float>(bits) + spacer) & 0xff
            : (bits - kRebias + (1U << (kShift - 1)) - 1 + (bits >> kShift & 1)) >> kShift;
    if (kHasOneZero) return magnitude > largest ? 0x80 : magnitude == 0 ? 0 : sign | magnitude;
    if (magnitude <= largest) return sign | magnitude;
    return sign | (value != value ? 0x7f : kHasInfinity ? largest + 1 : largest);
  }

 private:
  static constexpr bool kHasInfinity = largest < 0x7e;
  static constexpr bool kHasOneZero = largest == 0x7f;
  static constexpr u32 kShift = 23 - fraction_bits;
  static constexpr u32 kRebias = (127 - bias) << 23;
  static constexpr u32 kLeastStep = (128 - bias - fraction_bits) << 23;  // As a float's bits.
};

using F8E4M3FN = Float8<3, 7, 0x7e>;
using F8E5M2 = Float8<2, 15, 0x7b>;
using F8E4M3FNUZ = Float8<3, 8, 0x7f>;
using F8E5M2FNUZ = Float8<2, 16, 0x7f>;

}  // namespace kiln
