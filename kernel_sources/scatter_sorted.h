// Scatter-sum from a sorted list (sort.h) whose heavy chunks are already summed
// (scatter_chunks.h). A long run is its loose entries at either end plus its chunks' sums.
//
// Layout: runs (runs.h); slice_size, chunk, grain and wide, as in scatter_chunks.h.
#pragma once

#include "scatter_chunks.h"

namespace kiln {

template <class Float, class Layout>
struct ScatterSorted {
  static constexpr u32 kThreads = kBlockThreads;
  using Summer = RunSummer<Float, Layout>;
  using Arguments = SortedArguments<Float>;
  using Shared = typename Summer::Shared;

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const bool wide = layout.wide != 0;
    const List keys{args.keys, wide};
    const List sources{args.sources, wide};
    const List starts{args.starts, wide};
    const auto [tile, strip] = divide(thread.block, layout.strips);
    const Offset first_destination = tile * layout.tile;

    for (u32 run = thread.index; run <= layout.tile; run += kThreads) {
      const Offset key = lesser<Offset>(first_destination + run, layout.destination_count);
      const auto [known, beyond] = divide(key, layout.grain);
      shared.starts[run] = keys.lower_bound(starts[known], starts[known + (beyond != 0)], key);
    }
    if (thread.index == 0) shared.long_count = 0;
    thread.barrier();

    const auto add_short = [&](auto& total, const Column& column, Piece piece, Offset begin,
                               Offset end) {
      add_pieces<Float, Layout::kUnroll>(total, args.grad + column.row[Column::kGrad],
                                         layout.grad_step, piece, begin, end, 1,
                                         [&](Offset i) { return sources[i]; });
    };
    const auto add_long = [&](auto& total, const Column& column, Piece piece, Offset begin,
                              Offset end, u32 group) {
      const Offset first_chunk = divide(begin + layout.chunk - 1, layout.chunk).quotient;
      const Offset end_chunk = divide(end, layout.chunk).quotient;
      const Offset summed = first_chunk < end_chunk ? (end_chunk - first_chunk) * layout.chunk : 0;
      const Offset gap = first_chunk * layout.chunk;
      add_pieces<Float, Layout::kUnroll>(
          total, args.grad + column.row[Column::kGrad], layout.grad_step, piece, begin + group,
          end - summed, layout.groups, [&](Offset i) { return sources[i < gap ? i : i + summed]; });
      add_pieces<typename Float::Partial, Layout::kPartialUnroll>(
          total, args.partials + column.row[Column::kDense], 1, piece, first_chunk + group,
          end_chunk, layout.groups, [&](Offset chunk) { return chunk * layout.slice_size; });
    };
    Summer::sum_tile(layout, shared, thread, args.output, first_destination, strip, add_short,
                     add_long);
  }
};

}  // namespace kiln
