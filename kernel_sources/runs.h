// Sums runs: the entries that share a destination, listed in their original order. A block takes
// one strip of a tile of destinations and writes each once, zeros included. A short run is summed
// by one group of `width` threads, a long one by all of the block's groups together.
//
// Layout: a slice (slice.h); the walk over destinations, and their count; tile; groups in a block;
// long_run, the length past which a run is long.
#pragma once

#include "slice.h"
#include "sums.h"

namespace kiln {

// Adds the pieces at base + offset_of(i), for i = first, first + hop, ... below end, in that order.
template <class Float, u32 unroll, class Total, class OffsetOf>
KILN_DEVICE void add_pieces(Total& total, const typename Float::Bits* base, Offset step,
                            Piece piece, Offset first, Offset end, Offset hop, OffsetOf offset_of) {
  constexpr u32 kLanes = sizeof total.of / sizeof total.of[0];
  for (; first < end; first += unroll * hop) {
    Offset offsets[unroll];
    Pack<typename Float::Bits, kLanes> packs[unroll];
    KILN_UNROLL
    for (u32 i = 0; i < unroll; ++i) offsets[i] = offset_of(lesser(first + i * hop, end - 1));
    KILN_UNROLL
    for (u32 i = 0; i < unroll; ++i) {
      if (first + i * hop < end) packs[i] = load<kLanes>(base + offsets[i], step, piece);
    }
    KILN_UNROLL
    for (u32 i = 0; i < unroll; ++i) {
      if (first + i * hop < end) total.template add<Float>(packs[i]);
    }
  }
}

template <class Float, class Layout>
struct RunSummer {
  using Bits = typename Float::Bits;
  using Total = Sums<typename Float::Sum, Layout::kLanes>;

  struct Shared {
    Offset starts[Layout::kTile + 1];  // Run d is entries starts[d] to starts[d + 1].
    u32 long_count;                    // The caller zeroes it.
    u16 long_runs[Layout::kTile];
    typename Total::Scratch scratch;
  };

  // add_short(total, column, piece, begin, end) adds a whole run. add_long(..., group) adds one
  // group's share of it.
  template <class AddShort, class AddLong>
  static KILN_DEVICE void sum_tile(const Layout& layout, Shared& shared, Thread thread,
                                   Bits* output, Offset first_destination, Offset strip,
                                   AddShort add_short, AddLong add_long) {
    const auto [group, position] = divide(thread.index, layout.width);
    const Column column = Column::of(layout, strip, position);
    const u32 count = lesser<Offset>(layout.destination_count - first_destination, layout.tile);
    const auto row_of = [&](u32 run) {
      return layout.destinations.at(first_destination + run)[0] + column.row[Column::kOutput];
    };

    for (u32 run = group; run < count; run += layout.groups) {
      const Offset begin = shared.starts[run];
      const Offset end = shared.starts[run + 1];
      if (layout.has_long_runs && end - begin > layout.long_run) {
        if (position == 0) shared.long_runs[fetch_add(&shared.long_count, 1)] = run;
      } else if (column.active) {
        const Offset row = row_of(run);
        const Piece piece = column.piece(layout, output + row);
        Total total{};
        add_short(total, column, piece, begin, end);
        total.template write<Float>(output, row, layout.output_step, piece);
      }
    }

    if (!layout.has_long_runs || shared.starts[count] - shared.starts[0] <= layout.long_run) return;
    thread.barrier();
    for (u32 i = 0; i < shared.long_count; ++i) {
      const u32 run = shared.long_runs[i];
      const Offset row = row_of(run);
      const Piece piece = column.piece(layout, output + row);
      Total total{};
      if (column.active)
        add_long(total, column, piece, shared.starts[run], shared.starts[run + 1], group);
      total.add_across(shared.scratch, thread, group, layout.groups, layout.width);
      if (column.active && group == 0) {
        total.template write<Float>(output, row, layout.output_step, piece);
      }
      thread.barrier();
    }
  }
};

}  // namespace kiln
