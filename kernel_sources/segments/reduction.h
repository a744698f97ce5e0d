// What a scatter does with the terms that meet in a slot of its output. Every strategy is written
// against this, so the kind of reduction is one number of the layout.
//
// Terms are widened to a Value, combined, and rounded once. `assign` is the term that comes last.
// Its elements have 32 bits at most, so that a Value can hold the term's position above them.
//
// Layout: reduce; start, which says what becomes of a slot's old value; byte_kind, for 1-byte
// integers; counted, if the number of a slot's terms is kept.
#pragma once

#include "kernel_sources/core/floats.h"
#include "kernel_sources/core/pack.h"

namespace kiln {

// The counterpart of a float type (core/floats.h), for the integers of one width.
template <class Unsigned>
struct Integer {
  using Bits = Unsigned;
  using Sum = i64;
  using Partial = Integer<u64>;
  static KILN_DEVICE Sum widen(Bits bits) {
    constexpr u32 kSpare = 64 - 8 * sizeof(Bits);
    return static_cast<i64>(u64{bits} << kSpare) >> kSpare;
  }
  static KILN_DEVICE Bits round(Sum sum) { return static_cast<Bits>(sum); }
};

template <class Source, class Output, class Layout>
struct Reduction {
  using Term = typename Source::Bits;
  using Slot = typename Output::Bits;
  using Partial = typename Source::Partial;
  using Value = typename Source::Sum;
  static constexpr bool kFloat = static_cast<Value>(0.5) != 0;
  static constexpr bool kMayAssign = !kFloat && sizeof(Term) < 8;

  const Layout& layout;

  KILN_DEVICE bool adds() const { return layout.reduce == kSum || layout.reduce == kMean; }

  // Whether every slot is written. Otherwise one that gets no term is left alone.
  KILN_DEVICE bool writes_all() const { return layout.start == kFromZeros; }

  KILN_DEVICE Value identity() const {
    if (layout.reduce == kProd) return 1;
    if constexpr (kFloat) {
      if (adds()) return F32::widen(0x80000000);  // Adding +0 would turn a -0 into +0.
      return F32::widen(layout.reduce == kMin ? 0x7f800000 : 0xff800000);
    } else {
      if (adds()) return 0;
      return static_cast<i64>((u64{1} << 63) - (layout.reduce == kMin));
    }
  }

  // A strategy that combines terms in their order needs no position.
  KILN_DEVICE Value value_of(Term term, u32 position = 0) const {
    if constexpr (kMayAssign) {
      if (layout.reduce == kAssign) return static_cast<i64>(u64{position} << 32 | term);
    }
    return widen<Source>(term);
  }

  static KILN_DEVICE Value add(Value a, Value b) {
    if constexpr (kFloat) {
      return a + b;
    } else {
      return static_cast<i64>(static_cast<u64>(a) + static_cast<u64>(b));
    }
  }

  KILN_DEVICE Value combine(Value earlier, Value later) const {
    if (adds()) return add(earlier, later);
    if constexpr (kFloat) {
      if (layout.reduce == kProd) return earlier * later;
      return layout.reduce == kMax ? greater_of(earlier, later) : lesser_of(earlier, later);
    } else {
      if (layout.reduce == kProd) {
        return static_cast<i64>(static_cast<u64>(earlier) * static_cast<u64>(later));
      }
      if (layout.reduce == kAssign) return earlier >> 32 > later >> 32 ? earlier : later;
      return (layout.reduce == kMax ? earlier > later : earlier < later) ? earlier : later;
    }
  }

  // The new bits of a slot whose `count` terms came to `total`.
  KILN_DEVICE Slot result(Slot old, Value total, Offset count) const {
    if (layout.start == kFromSelf) {
      total = combine(widen<Output>(old), total);
      ++count;
    }
    if (layout.start == kFromZeros) total = add(0, total);
    if (layout.reduce != kMean) return Output::round(total);
    if constexpr (kFloat) {
      return Output::round(total / static_cast<Value>(count));
    } else {
      const i64 flip = total >> 63;  // Rounds down.
      return Output::round(flip ^ static_cast<i64>(static_cast<u64>(flip ^ total) / count));
    }
  }

 private:
  template <class Type>
  KILN_DEVICE Value widen(typename Type::Bits bits) const {
    if constexpr (sizeof(bits) == 1) {
      if (layout.byte_kind != kSignedByte) return layout.byte_kind == kBoolByte ? bits != 0 : bits;
    }
    return Type::widen(bits);
  }
};

// What the terms of one slot have come to. Unless they are counted, any number of them is 1.
template <class Reduction>
struct Total {
  typename Reduction::Value value;
  Offset count;

  KILN_DEVICE void merge(const Reduction& reduction, const Total& other) {
    value = reduction.combine(value, other.value);
    count += other.count;
  }

  KILN_DEVICE bool changes_slot(const Reduction& reduction) const {
    return count != 0 || reduction.writes_all();
  }

  KILN_DEVICE void write(const Reduction& reduction, typename Reduction::Slot* slot) const {
    if (!changes_slot(reduction)) return;
    *slot = reduction.result(reduction.layout.start == kFromSelf ? *slot : 0, value, count);
  }
};

// The same for a pack of slots, which get their terms together and in order.
template <class Reduction, u32 length>
struct Totals {
  using Slot = typename Reduction::Slot;
  using Partial = typename Reduction::Partial;

  typename Reduction::Value of[length];
  Offset count = 0;

  KILN_DEVICE explicit Totals(const Reduction& reduction) {
    KILN_UNROLL
    for (auto& value : of) value = reduction.identity();
  }

  // Takes in `terms` more terms, which come to value_at(i) for slot i.
  template <class ValueAt>
  KILN_DEVICE void extend(const Reduction& reduction, Offset terms, ValueAt value_at) {
    count += terms;
    if (reduction.adds()) {  // The generic form then tests once, and not for each element.
      KILN_UNROLL
      for (u32 i = 0; i < length; ++i) of[i] = Reduction::add(of[i], value_at(i));
    } else {
      KILN_UNROLL
      for (u32 i = 0; i < length; ++i) of[i] = reduction.combine(of[i], value_at(i));
    }
  }

  static KILN_DEVICE Pack<Slot, length> read_old(const Reduction& reduction, const Slot* row,
                                                 Offset step, Piece piece) {
    piece.interior = false;  // Other threads are writing the neighbours.
    return reduction.layout.start == kFromSelf ? load<length>(row, step, piece)
                                               : Pack<Slot, length>{};
  }

  KILN_DEVICE void write(const Reduction& reduction, Slot* row, Offset step, Piece piece,
                         const Pack<Slot, length>& old) const {
    Pack<Slot, length> pack{};
    KILN_UNROLL
    for (u32 i = 0; i < length; ++i) pack.put(i, reduction.result(old.get(i), of[i], count));
    store(row, step, piece, pack);
  }

  // Keeps all of the precision, for the kernel that finishes the reduction.
  KILN_DEVICE void write_partial(typename Partial::Bits* row, Piece piece) const {
    Pack<typename Partial::Bits, length> pack{};
    KILN_UNROLL
    for (u32 i = 0; i < length; ++i) pack.put(i, Partial::round(of[i]));
    store(row, 1, piece, pack);
  }
};

}  // namespace kiln
