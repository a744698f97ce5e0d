// Scatter-sum for few indices, in one launch. Each block reads them all, lists those that fall in
// its tile, and sums the runs.
//
// Layout: runs (runs.h) and the tiles that cover the destinations; walks over batches and entries;
// entry_count, kEntries at most; the indices (indices.h).
#pragma once

#include "indices.h"
#include "runs.h"

namespace kiln {

template <class Float, class Layout>
struct ScatterFew {
  static constexpr u32 kThreads = kBlockThreads;
  using Bits = typename Float::Bits;
  using Summer = RunSummer<Float, Layout>;
  enum Operand : u32 { kIndex, kGrad, kOutput };

  struct Arguments {
    IndexArguments indices;
    const Bits* grad;
    Bits* output;
  };
  struct Shared {
    typename Summer::Shared runs;
    u32 hit_count;
    u32 hits[Layout::kEntries];  // destination * kFewEntries + entry, in any order
    Offset sources[Layout::kEntries];
  };

  static KILN_DEVICE void collect_hits(const Arguments& args, const Layout& layout, Shared& shared,
                                       Thread thread, Offset batch, Offset first_destination) {
    constexpr u32 kRounds = (Layout::kEntries + kThreads - 1) / kThreads;
    IndexReader<Layout> indices(args.indices, layout);
    Target targets[kRounds]{};
    KILN_UNROLL
    for (u32 i = 0; i < kRounds; ++i) {
      if (i * kThreads >= layout.entry_count) continue;
      const Offset entry = lesser<Offset>(i * kThreads + thread.index, layout.entry_count - 1);
      targets[i] = indices.locate(batch + layout.entries.at(entry)[kIndex]);
    }
    if (thread.index == 0) shared.hit_count = shared.runs.long_count = 0;
    thread.barrier();
    KILN_UNROLL
    for (u32 i = 0; i < kRounds; ++i) {
      const u32 entry = i * kThreads + thread.index;
      const Offset destination = targets[i].offset - first_destination;
      if (entry < layout.entry_count && targets[i].valid && destination < layout.tile) {
        shared.hits[fetch_add(&shared.hit_count, 1)] = destination * kFewEntries + entry;
      }
    }
    indices.report();
  }

  // A hit's place, like a run's start, is the number of hits that sort before it.
  static KILN_DEVICE void order_hits(const Layout& layout, Shared& shared, Thread thread) {
    const u32 count = shared.hit_count;
    for (u32 i = thread.index; i <= count + layout.tile; i += kThreads) {
      const u32 key = i < count ? shared.hits[i] : (i - count) * kFewEntries;
      u32 place = 0;
      for (u32 other = 0; other < count; ++other) place += shared.hits[other] < key;
      if (i < count) {
        shared.sources[place] = layout.entries.at(key % kFewEntries)[kGrad];
      } else {
        shared.runs.starts[i - count] = place;
      }
    }
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const auto [rest, strip] = divide(thread.block, layout.strips);
    const auto [batch_number, tile] = divide(rest, layout.tiles);
    const Offsets<3> batch = layout.batches.at(batch_number);
    collect_hits(args, layout, shared, thread, batch[kIndex], tile * layout.tile);
    thread.barrier();
    order_hits(layout, shared, thread);
    thread.barrier();

    const auto add = [&](auto& total, const Column& column, Piece piece, Offset begin, Offset end,
                         Offset hop) {
      add_pieces<Float, Layout::kUnroll>(
          total, args.grad + (batch[kGrad] + column.row[Column::kGrad]), layout.grad_step, piece,
          begin, end, hop, [&](Offset i) { return shared.sources[i]; });
    };
    Summer::sum_tile(
        layout, shared.runs, thread, args.output + batch[kOutput], tile * layout.tile, strip,
        [&](auto& total, const Column& column, Piece piece, Offset begin, Offset end) {
          add(total, column, piece, begin, end, 1);
        },
        [&](auto& total, const Column& column, Piece piece, Offset begin, Offset end, u32 group) {
          add(total, column, piece, begin + group, end, layout.groups);
        });
  }
};

}  // namespace kiln
