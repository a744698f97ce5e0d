// Writes what chunks.h has left. Each block takes one strip (slice.h).
//
// The first part_blocks reduce the parts of the runs that cross chunks, which are themselves a
// sorted list (runs.h). Each takes the runs that first cross within its `stretch` of the
// boundaries.
//
// If destinations with no run must become zeros, each further block takes a tile of destinations.
// It finds where their runs start, and zeroes those that have none.
//
// Layout: runs; stretch; tile; slice_size, chunk, grain and wide, as in chunks.h.
#pragma once

#include "kernel_sources/core/wave.h"
#include "kernel_sources/segments/chunks.h"

namespace kiln {

template <class Output, class Layout>
struct SegmentFinish {
  static constexpr u32 kThreads = kBlockThreads;
  using Reducer = RunReducer<typename Output::Partial, Output, Layout>;

  struct Arguments {
    SortedArguments<Output> sorted;
    Bound boundary_count;
    Bound part_blocks;
  };
  struct Shared {
    typename Reducer::Shared runs;
    Offset starts[Layout::kTile + 1];
  };

  static KILN_DEVICE void reduce_parts(const Arguments& args, const Layout& layout,
                                       const Reducer& reducer, Thread thread, Offset stretch) {
    const UpdateList updates{args.sorted.updates, layout.wide != 0};
    const auto key_after = [&](Offset boundary) {
      return updates[(boundary + 1) * layout.chunk].key;
    };

    // Both ends of the stretch move on to where a new key comes. Odd lanes find the later one.
    Offset end = lesser<Offset>((stretch + thread.index % 2) * layout.stretch, args.boundary_count);
    if (end > 0) {
      const Offset key = key_after(end - 1);
      end = first_without(
          end, [&](Offset next) { return next < args.boundary_count && key_after(next) == key; });
    }
    const auto part_at = [&](Offset part) {
      const Offset key = key_after(part / 2);
      const bool crosses = key == updates[(part / 2 + 1) * layout.chunk - 1].key;
      return Update{crosses ? key : Offset{layout.destination_count}, part};
    };
    const auto terms = slice_terms(
        layout, args.sorted.parts + reducer.column.row[Column::kDense], 1,
        [&](Offset part) { return part * layout.slice_size; }, args.sorted.part_counts);
    reducer.write(reducer.reduce(terms, 2 * shuffle(thread, end, 0), 2 * shuffle(thread, end, 1),
                                 Reducer::kNoKey, part_at));
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const bool zeroes = layout.start == kFromZeros && thread.block >= args.part_blocks;
    const auto [number, strip] =
        divide(thread.block - (zeroes ? args.part_blocks : 0), layout.strips);
    const Reducer reducer(layout, shared.runs, thread, args.sorted.output, strip);
    if (!zeroes) return reduce_parts(args, layout, reducer, thread, number);

    const UpdateList updates{args.sorted.updates, layout.wide != 0};
    const NumberList starts{args.sorted.starts, updates.wide};
    const Offset first_destination = number * layout.tile;
    for (u32 run = thread.index; run <= layout.tile; run += kThreads) {
      const Offset key = lesser<Offset>(first_destination + run, layout.destination_count);
      const auto [known, beyond] = divide(key, layout.grain);
      shared.starts[run] = updates.lower_bound(starts[known], starts[known + (beyond != 0)], key);
    }
    thread.barrier();
    reducer.zero_empty(first_destination, strip,
                       [&](u32 run) { return shared.starts[run] == shared.starts[run + 1]; });
  }
};

}  // namespace kiln
