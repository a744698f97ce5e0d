// Computes chosen = mask ? input : other, and rejected = mask ? other : input. Where writes the
// first, MaskedFill the second, and Where's backward both. Without a tensor, `other` is `fill`.
//
// The outputs are a stream of packs (core/stream.h), and a thread reads kUnroll of them before it
// writes any. Short or odd rows make poor packs, so outputs without gaps can count as one flat
// row. An input that lies otherwise is then `pieced`: each pack of it is put together from parts of
// kPartLength elements.
//
// Layout: a stream, with each operand's step along its row; the walk over rows; which operands
// exist, and which are pieced; pieced_length, that of the rows which were made flat.
#pragma once

#include "kernel_sources/core/stream.h"

namespace kiln {

template <class Element>
struct SelectTensors {
  const u8* mask;
  const Element* input;
  const Element* other;
  Element* chosen;
  Element* rejected;
  u64 fill;

  KILN_DEVICE bool inputs_align() const { return are_aligned(mask, input, other); }
};

template <class Element, class Layout>
struct Select : SelectWalk {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kPackLength = Layout::kPackLength;
  static constexpr u32 kPartLength = Layout::kPartLength;
  static constexpr u32 kParts = kPackLength / kPartLength;

  struct Arguments {
    SelectTensors<Element> tensors;
    Stream stream;
  };
  struct Shared {};

  // Parts are joined only when they are used, so that no load waits for another.
  template <class T>
  struct Loaded {
    Pack<T, kPackLength> pack;
    Pack<T, kPartLength> parts[kParts];

    KILN_DEVICE Pack<T, kPackLength> joined(bool pieced) const {
      if (!pieced) return pack;
      Pack<T, kPackLength> all{};
      KILN_UNROLL
      for (u32 i = 0; i < kPackLength; ++i) all.put(i, parts[i / kPartLength].get(i % kPartLength));
      return all;
    }
  };

  struct Item {
    Offsets<kOperands> row;
    Piece piece;
    Loaded<u8> mask;
    Loaded<Element> input;
    Loaded<Element> other;
  };

  // Where element `skipped` of a flat pack lies in a pieced operand.
  static KILN_DEVICE Offset offset_of(const Layout& layout, Operand operand, Offset step,
                                      Offset first, u32 skipped) {
    if (layout.pieced_length < kPackLength) {
      const Division place = divide(first + skipped, layout.pieced_length);
      return layout.rows.at(place.quotient)[operand] + place.remainder * step;
    }
    // The pack lies in two rows at most, which all of its parts can share.
    const Division place = divide(first, layout.pieced_length);
    const Offset here = layout.rows.at(place.quotient)[operand];
    const Offset next = layout.rows.at(place.quotient + 1)[operand] - layout.pieced_length * step;
    const Offset column = place.remainder + skipped;
    return (column < layout.pieced_length ? here : next) + column * step;
  }

  static KILN_DEVICE void read(const Arguments& args, const Layout& layout, Offset number,
                               bool whole, Item& item) {
    const SelectTensors<Element>& all = args.tensors;
    const Division place = Stream::place_of(layout, number);
    item.row = layout.rows.at(place.quotient);
    item.piece = args.stream.piece(
        layout, place.remainder,
        layout.has_chosen ? all.chosen + item.row[kChosen] : all.rejected + item.row[kRejected]);

    const auto read = [&](auto& loaded, const auto* data, Operand operand, Offset step,
                          bool pieced) {
      if (!pieced) {
        loaded.pack = load<kPackLength>(data + item.row[operand], step, item.piece, whole);
        return;
      }
      KILN_UNROLL
      for (u32 i = 0; i < kParts; ++i) {
        const u32 skipped = whole || i * kPartLength < item.piece.count ? i * kPartLength : 0;
        const auto* part = data + offset_of(layout, operand, step, item.piece.first, skipped);
        loaded.parts[i] = load<kPartLength>(part, step, {0, kPartLength, false}, whole);
      }
    };
    if (layout.has_other) {
      read(item.other, all.other, kOther, layout.other_step, layout.other_pieced);
    } else {
      item.other.pack = Pack<Element, kPackLength>::filled(static_cast<Element>(all.fill));
    }
    if (layout.has_input) {
      read(item.input, all.input, kInput, layout.input_step, layout.input_pieced);
      read(item.mask, all.mask, kMask, layout.mask_step, layout.mask_pieced);
    }
  }

  static KILN_DEVICE void write(const SelectTensors<Element>& out, const Layout& layout,
                                const Item& item) {
    const auto mask = item.mask.joined(layout.mask_pieced);
    const auto input = item.input.joined(layout.input_pieced);
    const auto other = item.other.joined(layout.other_pieced);
    if (layout.has_chosen) {
      store(out.chosen + item.row[kChosen], layout.chosen_step, item.piece,
            choose(mask, input, other));
    }
    if (layout.has_rejected) {
      store(out.rejected + item.row[kRejected], layout.rejected_step, item.piece,
            choose(mask, other, input));
    }
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared&, Thread thread) {
    const Offset count = args.stream.items;
    for (u32 done = 0; done < layout.repeat; done += Layout::kUnroll) {
      const Offset first = (thread.block * layout.repeat + done) * kThreads + thread.index;
      if (first >= count) return;

      // Of one ragged row, only the last pack is short.
      const bool full = !layout.ragged ||
                        (layout.one_row && first + (Layout::kUnroll - 1) * kThreads < count - 1);
      Item items[Layout::kUnroll]{};
      load_together<Layout>(
          kPackLength > 1 && full && args.tensors.inputs_align(), [&](auto whole) {
            KILN_UNROLL
            for (u32 i = 0; i < Layout::kUnroll; ++i) {
              read(args, layout, lesser(first + i * kThreads, count - 1), whole, items[i]);
            }
          });
      KILN_UNROLL
      for (u32 i = 0; i < Layout::kUnroll; ++i) {
        if (first + i * kThreads < count) write(args.tensors, layout, items[i]);
      }
    }
  }
};

}  // namespace kiln
