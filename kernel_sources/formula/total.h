// What the terms of a pack of the output's elements have come to.
//
// Layout: reduce, which is kAssign for a single term; total_length, the pack's elements; lanes.
#pragma once

#include "kernel_sources/core/floats.h"
#include "kernel_sources/core/pack.h"
#include "kernel_sources/core/wave.h"

namespace kiln {

template <class Float, class Layout>
class PackTotal {
 public:
  static constexpr u32 kLength = Layout::total_length;
  using Value = typename Float::Sum;
  using Bits = typename Float::Bits;
  using Part = Pack<Bits, kLength>;

  KILN_DEVICE PackTotal() {
    constexpr u32 kInfinity = 0x7f800000;
    KILN_UNROLL
    for (Value& value : values_) {
      value = kAdds ? 0 : F32::widen(Layout::reduce == kMin ? kInfinity : kInfinity | 1U << 31);
    }
  }

  // A pack of terms has one for each element, or else they all go to the only one.
  template <u32 terms, class TermAt>
  KILN_DEVICE void extend(bool valid, TermAt term_at) {
    KILN_UNROLL
    for (u32 i = 0; i < terms; ++i) {
      Value& value = values_[i % kLength];
      const Value combined = combine(value, term_at(i));
      value = valid ? combined : value;
    }
    has_term_ = has_term_ || valid;
  }

  KILN_DEVICE void extend(const Part& part) {
    extend<kLength>(kAdds || part.get(0) != kNoTerm,
                    [&](u32 i) { return Float::widen(part.get(i)); });
  }

  // The total of the lanes that share this one's element. The whole wave must call it.
  KILN_DEVICE PackTotal of_all_lanes(Thread thread) const {
    PackTotal all = *this;
    KILN_UNROLL
    for (u32 apart = Layout::lanes / 2; apart > 0; apart /= 2) {
      const u32 other = thread.index % kWave ^ apart;
      all.values_[0] = combine(all.values_[0], shuffle(thread, all.values_[0], other));
      if (!kAdds) all.has_term_ = (thread.shuffle(all.has_term_, other) | all.has_term_) != 0;
    }
    return all;
  }

  template <class Output>
  KILN_DEVICE void write(const Output& output, Offset row, Offset column) const {
    using Rounded = typename Output::Float;
    Pack<typename Rounded::Bits, kLength> pack{};
    KILN_UNROLL
    for (u32 i = 0; i < kLength; ++i) pack.put(i, rounded<Rounded>(is_set() ? values_[i] : 0));
    store(output.data + output.offset_of(row, column), output.step(), {0, kLength, false}, pack);
  }

  // Keeps all of the precision, for a later step.
  KILN_DEVICE Part part() const {
    Part pack{};
    KILN_UNROLL
    for (u32 i = 0; i < kLength; ++i) pack.put(i, is_set() ? Float::round(values_[i]) : kNoTerm);
    return pack;
  }

 private:
  static constexpr bool kAdds = Layout::reduce == kSum;
  static constexpr Bits kNoTerm = ~Bits{0};  // A NaN that rounding never gives.

  KILN_DEVICE bool is_set() const { return kAdds || has_term_; }

  static KILN_DEVICE Value combine(Value earlier, Value later) {
    if (Layout::reduce == kAssign) return later;
    if (kAdds) return earlier + later;
    return Layout::reduce == kMax ? greater_of(earlier, later) : lesser_of(earlier, later);
  }

  // From f64 to 16 bits, the step through f32 rounds to odd, so that only the last one counts.
  template <class Rounded>
  static KILN_DEVICE typename Rounded::Bits rounded(Value value) {
    auto narrow = static_cast<typename Rounded::Sum>(value);
    if constexpr (sizeof(Value) == 8 && sizeof(typename Rounded::Bits) == 2) {
      const bool is_further = value < 0 ? narrow < value : narrow > value;
      if (narrow != value) narrow = F32::widen((bit_cast<u32>(narrow) - is_further) | 1);
    }
    return Rounded::round(narrow);
  }

  Value values_[kLength];
  bool has_term_ = false;
};

}  // namespace kiln
