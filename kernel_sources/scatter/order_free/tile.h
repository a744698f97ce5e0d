// Scatters single elements, or narrow slices, into a tile of the output (tiling.h) that a block
// keeps in shared memory, with a cell for each element. The block reads its items in rounds of
// kDepth for each thread, and applies those that hit with atomics, which an order-free reduction
// (order_free.h) makes repeatable. Each thread then writes the results (scatter/merge.h) of every
// 256th cell. A tile so small that lanes would collide in it is kept in several copies.
//
// Layout: a tiling; an order-free reduction; copies; whether there are several rounds.
#pragma once

#include "kernel_sources/core/wave.h"
#include "kernel_sources/scatter/merge.h"
#include "kernel_sources/scatter/order_free/cells.h"
#include "kernel_sources/scatter/order_free/tiling.h"

namespace kiln {

template <class Source, class Output, class Layout>
struct ScatterTile {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kDepth = Layout::kDepth;
  static constexpr u32 kOwned = Layout::kOwned;  // The cells whose totals one thread keeps.
  using Reduction = OrderFree<Source, Output, Layout>;
  using Result = Total<typename Reduction::Base>;

  struct Arguments {
    IndexArguments indices;
    TermArguments<typename Source::Bits> terms;
    Results<typename Reduction::Base> results;
  };
  using Shared = SharedCellsFor<Reduction, kOwned * kThreads, Layout>;

  const Arguments& args;
  const Layout& layout;
  Shared& cells;
  Thread thread;
  Tile<typename Source::Bits, Layout> tile{args.terms, layout, thread.block};
  Reduction reduction{{layout}};

  // Calls visit(number among this thread's cells, cell). All lanes of a wave make the same calls.
  template <class Visit>
  KILN_DEVICE void each_owned(Visit visit) const {
    const u32 count = layout.tile_outer * layout.tile * layout.tile_inner * layout.copies;
    KILN_UNROLL
    for (u32 i = 0; i < kOwned; ++i) {
      if (i * kThreads < count) visit(i, i * kThreads + thread.index);
    }
  }

  // Claims hold for one round, so with them the cells are emptied into `totals` after each.
  KILN_DEVICE void reduce(Result (&totals)[kOwned]) const {
    IndexReader<Layout> indices(args.indices, layout);
    for (u32 done = 0;; done += kDepth * kThreads) {
      typename Shared::Term terms[kDepth];
      KILN_UNROLL
      for (u32 i = 0; i < kDepth; ++i) {
        const auto item = tile.read(indices, done + i * kThreads + thread.index);
        const u32 cell = item.element * layout.copies + (item.update & (layout.copies - 1));
        terms[i] = {item.hits ? cell : kNoCell, reduction.value_of(item.term, item.update)};
      }
      if (reduction.claims() || done == 0) {
        each_owned([&](u32, u32 cell) { cells.clear(reduction, cell); });
        thread.barrier();
      }
      cells.apply_all(reduction, thread, terms);

      const bool last = !layout.several_rounds || done + kDepth * kThreads >= tile.item_count();
      if (reduction.claims() || last) {
        thread.barrier();
        each_owned([&](u32 i, u32 cell) {
          Result total = reduction.decode(cells.read(reduction, cell));
          if (reduction.claims() && done > 0) total.merge(reduction, totals[i]);
          totals[i] = total;
        });
      }
      if (last) break;
    }
    indices.report();
  }

  KILN_DEVICE void write(u32 cell, Result total) const {
    for (u32 apart = 1; apart < layout.copies; apart *= 2) {
      const u32 lane = (thread.index % kWave) ^ apart;
      const u32 count = reduction.writes_all() ? 0 : thread.shuffle(total.count, lane);
      total.merge(reduction, {shuffle(thread, total.value, lane), count});
    }
    const auto [element, copy] = divide(cell, layout.copies);
    if (copy != 0 || !tile.has(element)) return;
    args.results.write(reduction, tile.split, tile.offset_of(element), total);
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& cells,
                              Thread thread) {
    const ScatterTile block{args, layout, cells, thread};
    Result totals[kOwned];
    block.reduce(totals);
    block.each_owned([&](u32 i, u32 cell) { block.write(cell, totals[i]); });
  }
};

}  // namespace kiln
