// A reduction (segments/reduction.h) in a form whose result does not depend on the order of its
// terms, so that threads can apply them with atomics and still give the same bits on every run.
// Each slot has a cell (cells.h), which starts as zeros. Terms are either added to it as integers,
// or it keeps the greatest of them. There is no such form of `prod`.
//
// Layout: a reduction; claims, if a first pass must find a sum's scale (fixed_point.h); term_bits,
// for no cell gets more than 2^term_bits terms; the `words` of a cell, kWords at most.
#pragma once

#include "kernel_sources/scatter/order_free/fixed_point.h"
#include "kernel_sources/segments/reduction.h"

namespace kiln {

template <u32 word_count>
struct Cell {
  u64 words[word_count];
  u32 count;
};

template <class Source, class Output, class Layout>
struct OrderFree : Reduction<Source, Output, Layout> {
  using Base = Reduction<Source, Output, Layout>;
  using Base::kFloat;
  using Base::layout;
  using typename Base::Partial;
  using typename Base::Value;
  static constexpr u32 kWords = Layout::kWords;

  KILN_DEVICE u32 words() const { return kWords == 1 ? 1 : layout.words; }
  KILN_DEVICE bool claims() const { return kFloat && layout.claims; }
  KILN_DEVICE bool counted() const { return layout.counted; }

  KILN_DEVICE u32 claim(Value term) const {
    if constexpr (kFloat) return ScaledSum<Partial, kWords>::claim(term);
    return 0;
  }

  // `top` is the cell's, if there are claims.
  KILN_DEVICE Addend<kWords> encode(Value term, u32 top) const {
    if (!this->adds()) return {{key_of(layout.reduce == kMin ? mirrored(term) : term)}, 0};
    if constexpr (kFloat) {
      if constexpr (kMayBeExact) {
        if (!claims()) return ExactSum<kWords>::encode(term);
      }
      return ScaledSum<Partial, kWords>(layout.term_bits, words()).encode(term, top);
    } else {
      return {{static_cast<u64>(term)}, 0};
    }
  }

  // Terms that leave a cell all zeros change no old value. Where that is not enough, they are
  // counted.
  KILN_DEVICE Total<Base> decode(const Cell<kWords>& cell) const {
    const bool touched = cell.words[0] != 0;
    return {value_in(cell), counted() && cell.count != 0 ? cell.count : touched};
  }

 private:
  using Bits = typename Partial::Bits;
  static constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
  static constexpr bool kMayBeExact = sizeof(typename Base::Term) == 2;

  // Reverses the order, which makes a minimum a maximum.
  static KILN_DEVICE Value mirrored(Value value) {
    if constexpr (kFloat) {
      return -value;
    } else {
      return ~value;
    }
  }

  // Keys are in the order of their values, with NaN last.
  static KILN_DEVICE Bits key_of(Value value) {
    const Bits bits = Partial::round(value);
    return kFloat && bits >= kSign ? ~bits : bits ^ kSign;
  }

  static KILN_DEVICE Value value_of_key(Bits key) {
    return Partial::widen(kFloat && key < kSign ? ~key : key ^ kSign);
  }

  KILN_DEVICE Value value_in(const Cell<kWords>& cell) const {
    const u64 word = cell.words[0];
    if (!this->adds()) {
      const Value greatest = value_of_key(static_cast<Bits>(word));
      return word == 0 ? this->identity() : layout.reduce == kMin ? mirrored(greatest) : greatest;
    }
    if constexpr (kFloat) {
      if constexpr (kMayBeExact) {
        if (!claims()) return ExactSum<kWords>::decode(word);
      }
      return ScaledSum<Partial, kWords>(layout.term_bits, words()).decode(cell.words);
    } else {
      return static_cast<i64>(word);
    }
  }
};

}  // namespace kiln
