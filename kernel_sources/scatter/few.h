// Scatter-sum for few indices, in one launch. Each block reads them all, lists those that fall in
// its tile, and sums the runs.
//
// Layout: runs (runs.h); tile, and the tiles that cover the destinations; walks over batches and
// entries; entry_count, kEntries at most; the indices (indices.h).
#pragma once

#include "kernel_sources/core/indices.h"
#include "kernel_sources/scatter/runs.h"

namespace kiln {

template <class Float, class Layout>
struct ScatterFew {
  static constexpr u32 kThreads = kBlockThreads;
  using Bits = typename Float::Bits;
  using Summer = RunSummer<Float, Float, Layout>;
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
    u32 sorted[Layout::kEntries];
    u32 run_lengths[Layout::kTile];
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
    if (thread.index == 0) shared.hit_count = 0;
    for (u32 i = thread.index; i < layout.tile; i += kThreads) shared.run_lengths[i] = 0;
    thread.barrier();
    KILN_UNROLL
    for (u32 i = 0; i < kRounds; ++i) {
      const u32 entry = i * kThreads + thread.index;
      const Offset destination = targets[i].offset - first_destination;
      if (entry < layout.entry_count && targets[i].valid && destination < layout.tile) {
        shared.hits[fetch_add(&shared.hit_count, 1)] = destination * kFewEntries + entry;
        fetch_add(&shared.run_lengths[destination], 1);
      }
    }
    indices.report();
  }

  // A hit's place is the number of hits that sort before it.
  static KILN_DEVICE void order_hits(Shared& shared, Thread thread) {
    const u32 count = shared.hit_count;
    for (u32 i = thread.index; i < count; i += kThreads) {
      const u32 hit = shared.hits[i];
      u32 place = 0;
      for (u32 other = 0; other < count; ++other) place += shared.hits[other] < hit;
      shared.sorted[place] = hit;
    }
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const auto [rest, strip] = divide(thread.block, layout.strips);
    const auto [batch_number, tile] = divide(rest, layout.tiles);
    const Offsets<3> batch = layout.batches.at(batch_number);
    const Offset first_destination = tile * layout.tile;
    collect_hits(args, layout, shared, thread, batch[kIndex], first_destination);
    thread.barrier();
    order_hits(shared, thread);
    thread.barrier();

    const Summer summer(layout, shared.runs, thread, args.output + batch[kOutput], strip);
    summer.zero_empty(first_destination, strip,
                      [&](u32 run) { return shared.run_lengths[run] == 0; });
    const auto entry_at = [&](Offset i) {
      const u32 hit = shared.sorted[i];
      return Entry{first_destination + hit / kFewEntries,
                   layout.entries.at(hit % kFewEntries)[kGrad]};
    };
    summer.write(summer.sum(args.grad + (batch[kGrad] + summer.column.row[Column::kGrad]),
                            layout.grad_step, 0, shared.hit_count, Summer::kNoKey, entry_at));
  }
};

}  // namespace kiln
