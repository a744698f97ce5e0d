// Copies the elements that index tuples select: output = input[own offset + the tuple's offset].
// IndexSelect, Gather and GatherND differ only in their strides.
//
// The output is a stream of packs (core/stream.h), which are single elements unless neighbours
// share a tuple. A thread reads the indices of kUnroll packs, then their data, and then stores
// them, so that its loads overlap.
//
// Layout: a stream, with each operand's step along its row; the walk over rows, or over strips of
// `packs` packs each; the indices (core/indices.h).
#pragma once

#include "kernel_sources/core/indices.h"
#include "kernel_sources/core/stream.h"

namespace kiln {

template <class Element, class Layout>
struct Gather : GatherWalk {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kPackLength = Layout::kPackLength;
  static constexpr u32 kUnroll = Layout::kUnroll;

  struct Arguments {
    IndexArguments indices;
    const Element* input;
    Element* output;
    Stream stream;
  };
  struct Shared {};

  struct Item {
    Offsets<kOperands> row;
    Piece piece;
    Pick pick;
    Pack<Element, kPackLength> pack;
  };

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared&, Thread thread) {
    IndexReader<Layout> indices(args.indices, layout);
    for (u32 done = 0; done < layout.repeat; done += kUnroll) {
      const Offset first = (thread.block * layout.repeat + done) * kThreads + thread.index;
      Item items[kUnroll]{};
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        // Threads past the end read the last item again, which spares the loads a branch.
        const auto [row, pack] =
            Stream::place_of(layout, lesser<Offset>(first + i * kThreads, args.stream.items - 1));
        Item& item = items[i];
        item.row = layout.rows.at(row);
        item.piece =
            args.stream.piece(layout, item.row[kFirstPack] + pack, args.output + item.row[kOutput]);
        const Offset first_element = layout.ragged && item.piece.count == 0 ? 0 : item.piece.first;
        item.pick = indices.locate(item.row[kIndex] + first_element * layout.index_step);
      }
      const bool whole = kPackLength > 1 && !layout.ragged && are_aligned(args.input);
      load_together<Layout>(whole, [&](auto whole) {
        KILN_UNROLL
        for (Item& item : items) {
          if (!item.pick.valid) continue;
          item.pack = load<kPackLength>(args.input + (item.row[kInput] + item.pick.offset),
                                        layout.input_step, item.piece, whole);
        }
      });
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        if (first + i * kThreads >= args.stream.items) continue;
        store(args.output + items[i].row[kOutput], layout.output_step, items[i].piece,
              items[i].pack);
      }
    }
    indices.report();
  }
};

}  // namespace kiln
