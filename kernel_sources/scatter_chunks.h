// Prepares a sorted list for scatter_sorted.h. The list is cut into equal chunks, and each chunk
// that lies inside one run is summed here, so that the whole device shares a heavy destination.
// The first search_blocks find where every `grain` keys start, unless the sort has done so.
//
// Layout: a slice (slice.h) of slice_size elements; groups in a block; chunk, its entries; spread,
// the blocks that share one; entry_count and destination_count; grain and start_count; wide.
#pragma once

#include "list.h"
#include "runs.h"

namespace kiln {

template <class Float>
struct SortedArguments {
  void* keys;
  void* sources;
  void* starts;
  typename Float::Partial::Bits* partials;
  const typename Float::Bits* grad;
  typename Float::Bits* output;
};

template <class Float, class Layout>
struct ScatterChunks {
  static constexpr u32 kThreads = kBlockThreads;
  using Total = Sums<typename Float::Sum, Layout::kLanes>;
  using Arguments = SortedArguments<Float>;
  struct Shared {
    typename Total::Scratch scratch;
  };

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const bool wide = layout.wide != 0;
    const List keys{args.keys, wide};
    if (thread.block < layout.search_blocks) {
      const Offset start = thread.block * kThreads + thread.index;
      if (start >= layout.start_count) return;
      const Offset key = lesser<Offset>(start * layout.grain, layout.destination_count);
      return List{args.starts, wide}.set(start, keys.lower_bound(0, layout.entry_count, key));
    }

    const auto [chunk, first_strip] = divide(thread.block - layout.search_blocks, layout.spread);
    const Offset begin = chunk * layout.chunk;
    const Offset end = begin + layout.chunk;
    const Offset key = keys[begin];
    if (key != keys[end - 1] || key == layout.destination_count) return;

    const List sources{args.sources, wide};
    const auto [group, position] = divide(thread.index, layout.width);
    for (Offset strip = first_strip; strip < layout.strips; strip += layout.spread) {
      const Column column = Column::of(layout, strip, position);
      const Piece piece = column.piece(layout);
      Total total{};
      if (column.active) {
        add_pieces<Float, Layout::kUnroll>(total, args.grad + column.row[Column::kGrad],
                                           layout.grad_step, piece, begin + group, end,
                                           layout.groups, [&](Offset i) { return sources[i]; });
      }
      total.add_across(shared.scratch, thread, group, layout.groups, layout.width);
      if (column.active && group == 0) {
        total.template write<typename Float::Partial>(
            args.partials, chunk * layout.slice_size + column.row[Column::kDense], 1, piece);
      }
      thread.barrier();
    }
  }
};

}  // namespace kiln
