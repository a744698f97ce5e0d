// Scatters up to kFewUpdates slices in one launch. A block takes one strip (slice.h) of a tile of
// destinations. Its threads read all of the batch's indices, list the hits on the tile in shared
// memory, and sort that list. Its teams then sum the runs (runs.h) and zero the other destinations.
//
// Layout: runs; tile, and the tiles that cover the destinations; walks over batches and updates;
// update_count, kUpdates at most; the indices (core/indices.h).
#pragma once

#include "kernel_sources/core/indices.h"
#include "kernel_sources/scatter/runs.h"

namespace kiln {

template <class Float, class Layout>
struct ScatterFew : ScatterWalk {
  static constexpr u32 kThreads = kBlockThreads;
  using Bits = typename Float::Bits;
  using Summer = RunSummer<Float, Float, Layout>;

  struct Arguments {
    IndexArguments indices;
    const Bits* grad;
    Bits* output;
  };
  struct Shared {
    typename Summer::Shared runs;
    u32 hit_count;
    u32 hits[Layout::kUpdates];  // destination * kFewUpdates + update, in any order
    u32 sorted[Layout::kUpdates];
    u32 run_lengths[Layout::kTile];
  };

  static KILN_DEVICE void collect_hits(const Arguments& args, const Layout& layout, Shared& shared,
                                       Thread thread, Offset batch, Offset first_destination) {
    constexpr u32 kRounds = (Layout::kUpdates + kThreads - 1) / kThreads;
    IndexReader<Layout> indices(args.indices, layout);
    Pick picks[kRounds]{};
    KILN_UNROLL
    for (u32 i = 0; i < kRounds; ++i) {
      if (i * kThreads >= layout.update_count) continue;
      const Offset update = lesser<Offset>(i * kThreads + thread.index, layout.update_count - 1);
      picks[i] = indices.locate(batch + layout.updates.at(update)[kIndex]);
    }
    if (thread.index == 0) shared.hit_count = 0;
    for (u32 i = thread.index; i < layout.tile; i += kThreads) shared.run_lengths[i] = 0;
    thread.barrier();
    KILN_UNROLL
    for (u32 i = 0; i < kRounds; ++i) {
      const u32 update = i * kThreads + thread.index;
      const Offset destination = picks[i].offset - first_destination;
      if (update < layout.update_count && picks[i].valid && destination < layout.tile) {
        shared.hits[fetch_add(&shared.hit_count, 1)] = destination * kFewUpdates + update;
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
    const Offsets<kOperands> batch = layout.batches.at(batch_number);
    const Offset first_destination = tile * layout.tile;
    collect_hits(args, layout, shared, thread, batch[kIndex], first_destination);
    thread.barrier();
    order_hits(shared, thread);
    thread.barrier();

    const Summer summer(layout, shared.runs, thread, args.output + batch[kOutput], strip);
    summer.zero_empty(first_destination, strip,
                      [&](u32 run) { return shared.run_lengths[run] == 0; });
    const auto update_at = [&](Offset i) {
      const u32 hit = shared.sorted[i];
      return Update{first_destination + hit / kFewUpdates,
                    layout.updates.at(hit % kFewUpdates)[kGrad]};
    };
    summer.write(summer.sum(args.grad + (batch[kGrad] + summer.column.row[Column::kGrad]),
                            layout.grad_step, 0, shared.hit_count, Summer::kNoKey, update_at));
  }
};

}  // namespace kiln
