// Scatter-sum of a few single elements into long rows. Nearly all of the work is zeros, so a block
// streams those out without waiting for its indices, and then writes the sums over their places.
//
// Layout: a row (pack.h) of destinations with output_step along it, and the tiles of `repeat`
// packs for each thread that cover it; walks over rows and updates; update_count, a block's threads
// at most; the indices (indices.h).
#pragma once

#include "kernel_sources/core/indices.h"
#include "kernel_sources/core/sums.h"

namespace kiln {

template <class Float, class Layout>
struct ScatterSparse : ScatterWalk {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kPackLength = Layout::kPackLength;
  static constexpr Offset kElsewhere = ~Offset{0};
  using Bits = typename Float::Bits;

  struct Arguments {
    IndexArguments indices;
    const Bits* grad;
    Bits* output;
  };
  struct Shared {
    Offset destinations[kThreads];
    Bits grads[kThreads];
  };

  static KILN_DEVICE void write_sum(const Layout& layout, const Shared& shared, u32 update,
                                    Bits* output) {
    const Offset destination = shared.destinations[update];
    typename Float::Sum sum = 0;
    u32 last = 0;
    KILN_UNROLL_BY_8  // In full, its comparisons would spill AMD's scalar registers.
        for (u32 other = 0; other < layout.update_count; ++other) {
      if (shared.destinations[other] != destination) continue;
      sum += Float::widen(shared.grads[other]);
      last = other;
    }
    if (update == last) output[destination * layout.output_step] = Float::round(sum);
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const auto [row_number, tile] = divide(thread.block, layout.tiles);
    const Offsets<kOperands> row = layout.rows.at(row_number);
    Bits* output = args.output + row[kOutput];
    const Offset first_pack = tile * layout.repeat * kThreads;

    IndexReader<Layout> indices(args.indices, layout);
    const Offsets<kOperands> update =
        layout.updates.at(lesser<Offset>(thread.index, layout.update_count - 1));
    const Pick pick = indices.locate(row[kIndex] + update[kIndex]);
    const Bits grad = args.grad[row[kGrad] + update[kGrad]];

    for (u32 i = 0; i < layout.repeat; ++i) {
      const Offset pack = first_pack + i * kThreads + thread.index;
      if (pack >= layout.packs) break;
      store<kPackLength>(output, layout.output_step,
                         piece_of(layout, layout.row_length, pack, output), {});
    }

    const Offset first = piece_of(layout, layout.row_length, first_pack, output).first;
    const Offset end =
        piece_of(layout, layout.row_length, first_pack + layout.repeat * kThreads, output).first;
    const bool mine = pick.valid && pick.offset >= first && pick.offset < end;
    shared.destinations[thread.index] = mine ? pick.offset : kElsewhere;
    shared.grads[thread.index] = grad;
    thread.barrier();
    if (mine && thread.index < layout.update_count) write_sum(layout, shared, thread.index, output);
    indices.report();
  }
};

}  // namespace kiln
