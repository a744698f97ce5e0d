// Computes chosen = mask ? input : other, and rejected = mask ? other : input. Where writes the
// first, MaskedFill the second, and Where's backward both. Without a tensor, `other` is `fill`.
//
// The outputs are cut into packs (core/pack.h). Neighbouring threads take neighbouring packs,
// `repeat` each, and a thread reads kUnroll of them before it writes any.
//
// Layout: a row with each operand's step along it; the walk over rows; items, the packs in all;
// which operands exist.
#pragma once

#include "kernel_sources/core/pack.h"

namespace kiln {

template <class Element>
struct SelectArguments {
  const u8* mask;
  const Element* input;
  const Element* other;
  Element* chosen;
  Element* rejected;
  u64 fill;
};

template <class Element, class Layout>
struct Select : SelectWalk {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kPackLength = Layout::kPackLength;
  using Arguments = SelectArguments<Element>;
  struct Shared {};

  struct Item {
    Offsets<kOperands> row;
    Piece piece;
    Pack<u8, kPackLength> mask;
    Pack<Element, kPackLength> input;
    Pack<Element, kPackLength> other;
  };

  static KILN_DEVICE Item read(const Arguments& args, const Layout& layout, Offset number) {
    const auto [row, pack] = divide(number, layout.packs);
    Item item{};
    item.row = layout.rows.at(row);
    item.piece = piece_of(
        layout, layout.row_length, pack,
        layout.has_chosen ? args.chosen + item.row[kChosen] : args.rejected + item.row[kRejected]);
    item.other =
        layout.has_other
            ? load<kPackLength>(args.other + item.row[kOther], layout.other_step, item.piece)
            : Pack<Element, kPackLength>::filled(static_cast<Element>(args.fill));
    if (layout.has_input) {
      item.input = load<kPackLength>(args.input + item.row[kInput], layout.input_step, item.piece);
      item.mask = load<kPackLength>(args.mask + item.row[kMask], layout.mask_step, item.piece);
    }
    return item;
  }

  static KILN_DEVICE void write(const Arguments& args, const Layout& layout, const Item& item) {
    if (layout.has_chosen) {
      store(args.chosen + item.row[kChosen], layout.chosen_step, item.piece,
            choose(item.mask, item.input, item.other));
    }
    if (layout.has_rejected) {
      store(args.rejected + item.row[kRejected], layout.rejected_step, item.piece,
            choose(item.mask, item.other, item.input));
    }
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared&, Thread thread) {
    for (u32 done = 0; done < layout.repeat; done += Layout::kUnroll) {
      const Offset first = (thread.block * layout.repeat + done) * kThreads + thread.index;
      Item items[Layout::kUnroll];
      KILN_UNROLL
      for (u32 i = 0; i < Layout::kUnroll; ++i) {
        if (first + i * kThreads < layout.items)
          items[i] = read(args, layout, first + i * kThreads);
      }
      KILN_UNROLL
      for (u32 i = 0; i < Layout::kUnroll; ++i) {
        if (first + i * kThreads < layout.items) write(args, layout, items[i]);
      }
    }
  }
};

}  // namespace kiln
