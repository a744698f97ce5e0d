// What some terms of a pack of the output's elements have come to.
//
// Layout: reduce, which is kAssign for a single term; total_length, the pack's elements.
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

  // A total in memory, with all of its precision.
  using Part = Pack<Bits, kLength>;

  KILN_DEVICE PackTotal() {
    KILN_UNROLL
    for (Value& value : values_) value = identity();
  }

  // One term for each element. It cannot be extended, since it holds them even if they are invalid.
  template <class TermAt>
  KILN_DEVICE PackTotal(bool valid, TermAt term_at) : has_term_(valid) {
    KILN_UNROLL
    for (u32 i = 0; i < kLength; ++i) values_[i] = term_at(i);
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

  KILN_DEVICE void extend(const PackTotal& later) {
    extend<kLength>(later.has_term_, [&](u32 i) { return later.values_[i]; });
  }

  KILN_DEVICE void extend(const Part& part) {
    extend<kLength>(part.get(0) != kNoTerm, [&](u32 i) { return Float::widen(part.get(i)); });
  }

  // The total of this many neighbouring lanes. The whole wave must call it.
  template <u32 lanes>
  KILN_DEVICE PackTotal across(Thread thread) const {
    PackTotal all = *this;
    KILN_UNROLL
    for (u32 apart = lanes / 2; apart > 0; apart /= 2) {
      KILN_UNROLL
      for (Value& value : all.values_) {
        value = combine(value, shuffle(thread, value, thread.index % kWave ^ apart));
      }
    }
    // A sum of nothing is zero in any case.
    if constexpr (lanes > 1 && Layout::reduce == kSum) {
      all.has_term_ = true;
    } else if constexpr (lanes > 1) {
      const LaneSet own = thread.ballot(has_term_) >> (thread.index % kWave / lanes * lanes);
      all.has_term_ = static_cast<u32>(own) << (32 - lanes) != 0;
    }
    return all;
  }

  KILN_DEVICE Part part() const {
    Part pack{};
    KILN_UNROLL
    for (u32 i = 0; i < kLength; ++i) {
      pack.put(i, i > 0       ? bit_cast<Bits>(values_[i])
                  : has_term_ ? Float::round(values_[i])
                              : kNoTerm);
    }
    return pack;
  }

  template <class Output>
  KILN_DEVICE void write(const Output& output, Offset row, Offset column) const {
    using Rounded = typename Output::Float;
    Pack<typename Rounded::Bits, kLength> pack{};
    KILN_UNROLL
    for (u32 i = 0; i < kLength; ++i) {
      const Value value = Layout::reduce == kSum ? values_[i] + 0 : values_[i];
      pack.put(i, rounded<Rounded>(has_term_ ? value : 0));
    }
    store(output.data + output.offset_of(row, column), output.step(), {0, kLength, false}, pack);
  }

 private:
  static constexpr Bits kNoTerm = ~Bits{0};  // A NaN that rounding never gives.

  static KILN_DEVICE Value identity() {
    if (Layout::reduce == kSum) return F32::widen(0x80000000);  // Only -0 changes nothing.
    return F32::widen(Layout::reduce == kMin ? 0x7f800000 : 0xff800000);
  }

  static KILN_DEVICE Value combine(Value earlier, Value later) {
    if (Layout::reduce == kAssign) return later;
    if (Layout::reduce == kSum) return earlier + later;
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
