// Writes what chunks.h has left. A block takes one strip (slice.h) of a tile of destinations. It
// finds where their runs start, zeroes those that have none, and sums the parts of those that cross
// chunks, which are themselves a sorted list (runs.h).
//
// Layout: runs; tile; slice_size, chunk, grain and wide, as in chunks.h.
#pragma once

#include "kernel_sources/scatter/chunks.h"

namespace kiln {

template <class Float, class Layout>
struct ScatterFinish {
  static constexpr u32 kThreads = kBlockThreads;
  using Summer = RunSummer<typename Float::Partial, Float, Layout>;
  using Arguments = SortedArguments<Float>;
  struct Shared {
    typename Summer::Shared runs;
    Offset starts[Layout::kTile + 1];
  };

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const UpdateList updates{args.updates, layout.wide != 0};
    const NumberList starts{args.starts, updates.wide};
    const auto [tile, strip] = divide(thread.block, layout.strips);
    const Offset first_destination = tile * layout.tile;
    for (u32 run = thread.index; run <= layout.tile; run += kThreads) {
      const Offset key = lesser<Offset>(first_destination + run, layout.destination_count);
      const auto [known, beyond] = divide(key, layout.grain);
      shared.starts[run] = updates.lower_bound(starts[known], starts[known + (beyond != 0)], key);
    }
    thread.barrier();

    const Summer summer(layout, shared.runs, thread, args.output, strip);
    summer.zero_empty(first_destination, strip,
                      [&](u32 run) { return shared.starts[run] == shared.starts[run + 1]; });

    const Offset begin = shared.starts[0];
    const Offset end = shared.starts[layout.tile];
    if (begin == end) return;
    const Offset first_part = 2 * divide(begin, layout.chunk).quotient;
    const Offset end_part = 2 * divide(end - 1, layout.chunk).quotient;
    if (first_part == end_part) return;
    const auto part_at = [&](Offset part) {
      const Offset boundary = (part / 2 + 1) * layout.chunk;
      const Offset key = updates[boundary].key;
      return Update{key == updates[boundary - 1].key ? key : Offset{layout.destination_count},
                    part * layout.slice_size};
    };
    summer.write(summer.sum(args.parts + summer.column.row[Column::kDense], 1, first_part, end_part,
                            Summer::kNoKey, part_at));
  }
};

}  // namespace kiln
