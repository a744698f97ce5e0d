// Assigns a source that is the same for every update, such as one value for all, or the slice of a
// lone update. Writes to one slot then agree, so none need be found to be the last.
//
// The source is a stream of packs (core/stream.h), as the output of gather/gather.h is.
//
// Layout: a stream, with each operand's step along its row; the walk over rows; the indices
// (core/indices.h).
#pragma once

#include "kernel_sources/core/indices.h"
#include "kernel_sources/core/stream.h"

namespace kiln {

template <class Element, class Layout>
struct Fill : ScatterWalk {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kPackLength = Layout::kPackLength;
  static constexpr u32 kUnroll = Layout::kUnroll;

  struct Arguments {
    IndexArguments indices;
    const Element* source;
    Element* output;
    Stream stream;
  };
  struct Shared {};

  struct Item {
    Offsets<kOperands> row;
    Offset pack;
    Pick pick;
  };

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared&, Thread thread) {
    IndexReader<Layout> indices(args.indices, layout);
    for (u32 done = 0; done < layout.repeat; done += kUnroll) {
      const Offset first = (thread.block * layout.repeat + done) * kThreads + thread.index;
      Item items[kUnroll];
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        // Threads past the end read the last tuple again, which spares the loads a branch.
        const auto [row, pack] =
            Stream::place_of(layout, lesser<Offset>(first + i * kThreads, args.stream.items - 1));
        const Offsets<kOperands> offsets = layout.rows.at(row);
        items[i] = {offsets, pack, indices.locate(offsets[kIndex] + pack * layout.index_step)};
      }
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        const auto& [row, pack, pick] = items[i];
        if (first + i * kThreads >= args.stream.items || !pick.valid) continue;
        Element* output = args.output + (row[kOutput] + pick.offset);
        const Piece piece = args.stream.piece(layout, pack, output);
        store(output, layout.output_step, piece,
              load<kPackLength>(args.source + row[kSource], layout.source_step, piece));
      }
    }
    indices.report();
  }
};

}  // namespace kiln
