// Reduces the pieces of runs whose rows are too narrow to keep teams busy, with the same bits as
// segments.h. All threads first evaluate the positions of the block's tile (tile.h) into shared
// memory, however long the pieces are. Then a thread adds up one column of one piece.
//
// Layout: a tile; a term (term.h).
#pragma once

#include "kernel_sources/core/batches.h"
#include "kernel_sources/formula/tile.h"

namespace kiln {

template <class Term, class Output, class Layout>
struct FormulaStaged {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kGroups = kThreads / Layout::lanes;
  static constexpr u32 kStrip = Layout::strip;
  using Tile = RunTile<Term, Output, Layout>;
  using Total = typename Tile::Total;

  using Arguments = typename Tile::Arguments;
  struct StagedPiece {
    u16 first;
    u16 last;
  };
  struct Shared {
    typename Tile::Shared tile;
    alignas(kPackBytes) typename Total::Bits totals[Layout::capacity * kStrip][Total::kLength];
    StagedPiece pieces[Layout::capacity];  // In any order.
    u32 piece_count;
  };

  template <class Reducer>
  static KILN_DEVICE void evaluate(const Arguments& args, Shared& shared, const Tile& tile,
                                   Reducer& reducer, Thread thread) {
    const u32 items = tile.length * kStrip;
    KILN_NO_UNROLL
    for (u32 done = 0; done < items; done += Reducer::kSites * kGroups) {
      const auto item_of = [&](u32 i) { return done + i * kGroups + thread.index / Layout::lanes; };
      KILN_UNROLL
      for (u32 i = 0; i < Reducer::kSites; ++i) {
        const u32 item = lesser(item_of(i), items - 1);
        reducer.sites[i] = shared.tile.steps[item / kStrip].site;
        reducer.columns[i] =
            lesser<Offset>(tile.first_column + item % kStrip, args.runs.column_count - 1);
      }
      reducer.reduce([&](u32 i, const Total& total) {
        if (thread.index % Layout::lanes != 0 || item_of(i) >= items) return;
        total.part().write(shared.totals[item_of(i)]);
      });
    }
  }

  static KILN_DEVICE void add_up(const Arguments& args, const Shared& shared, const Tile& tile,
                                 Thread thread) {
    KILN_NO_UNROLL
    for (u32 item = thread.index; item < shared.piece_count * kStrip; item += kThreads) {
      const StagedPiece piece = shared.pieces[item / kStrip];
      const Offset column = tile.first_column + item % kStrip;
      if (column >= args.runs.column_count) continue;
      Total total;
      visit_in_batches<8>(
          piece.first, piece.last + 1,
          [&](Offset place) {
            return Total::Part::read(shared.totals[place * kStrip + item % kStrip]);
          },
          [&](Offset, const auto& part) { total.extend(part); });
      args.runs.write(total, args.output, shared.tile.steps[piece.last].target, column);
    }
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& /*layout*/, Shared& shared,
                              Thread thread) {
    if (thread.index == 0) shared.piece_count = 0;
    const Tile tile(args, shared.tile, thread);
    tile.locate_all([&](u32 place, const auto& step, Run run, Offset position) {
      if (step.target == kNoTarget) return;
      const u32 earlier = lesser<u32>((position - run.start) % kPieceLength, place);
      shared.pieces[fetch_add(&shared.piece_count, 1)] = {static_cast<u16>(place - earlier),
                                                          static_cast<u16>(place)};
    });
    tile.zero_empty_rows();
    thread.barrier();
    with_site_reducer<Layout>(
        args.term, thread, [&](auto& reducer) { evaluate(args, shared, tile, reducer, thread); });
    thread.barrier();
    add_up(args, shared, tile, thread);
  }
};

}  // namespace kiln
