// Floating-point sums in fixed point. Integer addition is associative, so such a sum has the same
// bits in whatever order its terms arrive.
#pragma once

#include "kernel_sources/core/floats.h"

namespace kiln {

// What one term does to a sum: it adds `words`, or sets the bits `marks` in the first of them.
template <u32 count>
struct Addend {
  u64 words[count];
  u32 marks;
};

// Infinities have no fixed-point form, so they leave marks. A NaN counts as one of each sign.
struct Infinities {
  enum Mark : u32 { kPositive = 1, kNegative = 2, kBoth = 3 };

  static KILN_DEVICE float infinity() { return F32::widen(0x7f800000); }

  template <class Value>
  static KILN_DEVICE u32 marks_of(Value term) {
    return (term < infinity() ? 0U : kPositive) | (term > -infinity() ? 0U : kNegative);
  }

  // Infinity times this is their sum: it is 0 if both signs came.
  static KILN_DEVICE i32 sign_of(u64 word) {
    return static_cast<i32>(word & kPositive) - static_cast<i32>((word & kNegative) / kNegative);
  }
};

// The exact sum of up to 2^kExactTermBits f16 terms, each of which is a multiple of 2^-24 under
// 2^16. The two lowest bits hold the marks. It has no -0, so it serves only sums that start at +0.
template <u32 most_words>
struct ExactSum {
  static KILN_DEVICE Addend<most_words> encode(float term) {
    if (!(term > -0x1p16F && term < 0x1p16F)) return {{}, Infinities::marks_of(term)};
    return {{static_cast<u64>(static_cast<i64>(term * 0x1p26F))}, 0};
  }

  static KILN_DEVICE float decode(u64 word) {
    if ((word & Infinities::kBoth) == 0)
      return static_cast<float>(static_cast<i64>(word)) * 0x1p-26F;
    return static_cast<float>(Infinities::sign_of(word)) * Infinities::infinity();
  }
};

// The sum of up to 2^term_bits terms whose range no integer spans. Its scale is the exponent of its
// largest term, which a first pass leaves in the top bits by raising them to each term's claim. The
// rest of the first word is the sum, and each further word holds the next digits. A term is rounded
// to the last word's unit. The planner gives enough words that these errors together stay under
// the bound of a pairwise floating-point sum.
template <class Float, u32 most_words>
class ScaledSum {
 public:
  using Value = typename Float::Sum;

  KILN_DEVICE ScaledSum(u32 term_bits, u32 words)
      : first_shift_(kSumBits - 4 - term_bits), further_shift_(62 - term_bits), words_(words) {}

  static KILN_DEVICE u32 claim(Value term) {
    const auto bits = bit_cast<Bits>(term);
    const u32 exponent = bits >> kFractionBits & kNotFinite;
    const u32 least = bits == kSign ? kMinusZero : kMinusZero + 1;
    return (exponent < least ? least : exponent) << (kSumBits - 32);
  }

  // `top` is the first word's upper half, at any time after the claims.
  KILN_DEVICE Addend<most_words> encode(Value term, u32 top) const {
    const u32 exponent = exponent_in(top);
    if (exponent == kNotFinite) return {{}, Infinities::marks_of(term)};
    const Value under_four = term * with_exponent(kNotFinite - exponent);
    Value rest = under_four * with_exponent(kBias + first_shift_);
    Addend<most_words> addend{};
    KILN_UNROLL
    for (u32 i = 0; i < most_words; ++i) {
      if (i >= words_) continue;
      const i64 whole = nearest_integer(rest);
      addend.words[i] = whole;
      rest = (rest - static_cast<Value>(whole)) * with_exponent(kBias + further_shift_);
    }
    return addend;
  }

  KILN_DEVICE Value decode(const u64 (&words)[most_words]) const {
    const u32 exponent = exponent_in(words[0] >> 32);
    if (exponent <= kMinusZero) return bit_cast<Value>(kSign);

    // Whole units carry into the word above, so that only the last addition rounds noticeably.
    i64 carry = 0;
    Value fraction = 0;
    KILN_UNROLL
    for (u32 i = most_words - 1; i > 0; --i) {
      if (i >= words_) continue;
      const i64 word = static_cast<i64>(words[i]) + carry;
      carry = (word + (i64{1} << (further_shift_ - 1))) >> further_shift_;
      fraction += static_cast<Value>(word - carry * (i64{1} << further_shift_));
      fraction *= with_exponent(kBias - further_shift_);
    }
    auto scaled =
        static_cast<Value>((static_cast<i64>(words[0] << kExponentBits) >> kExponentBits) + carry);
    if (words_ > 1) scaled += fraction;
    // The exponent that is not finite makes an infinity, which the marks give its sign.
    if (exponent == kNotFinite) scaled = Infinities::sign_of(words[0]);
    return scaled * with_exponent(kBias - first_shift_ - 1) * with_exponent(exponent);
  }

 private:
  using Bits = typename Float::Bits;
  static constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
  static constexpr u32 kExponentBits = sizeof(Value) == 4 ? 8 : 11;
  static constexpr u32 kFractionBits = 8 * sizeof(Value) - 1 - kExponentBits;
  static constexpr u32 kNotFinite = (1U << kExponentBits) - 1;
  static constexpr u32 kBias = kNotFinite / 2;
  static constexpr u32 kSumBits = 64 - kExponentBits;

  // Only -0 claims this exponent, since a sum is -0 only if all of its terms are.
  static constexpr u32 kMinusZero = 1;

  static KILN_DEVICE Value with_exponent(u32 biased) {
    return bit_cast<Value>(Bits{biased} << kFractionBits);
  }

  // A negative sum borrows from the exponent, so this rounds. Additions never change the answer.
  static KILN_DEVICE u32 exponent_in(u32 top) {
    return (top + (1U << (kSumBits - 33))) >> (kSumBits - 32);
  }

  u32 first_shift_;
  u32 further_shift_;
  u32 words_;
};

}  // namespace kiln
