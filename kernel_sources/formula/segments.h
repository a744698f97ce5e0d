// Reduces the pieces of runs with wide rows. Each team takes an equal share of the block's tile
// (tile.h), in whole pieces, and each of its threads the same column of every position.
//
// Layout: a tile, whose strip is a team's columns; a term (term.h), with one lane.
#pragma once

#include "kernel_sources/formula/tile.h"

namespace kiln {

template <class Term, class Output, class Layout>
struct FormulaSegments {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kTeams = kThreads / Layout::strip;
  using Tile = RunTile<Term, Output, Layout>;
  using Total = typename Tile::Total;

  using Arguments = typename Tile::Arguments;
  struct Shared {
    typename Tile::Shared tile;
    u32 team_starts[kTeams];
  };

  // Loads run on across the ends of pieces, so that short runs keep as many in flight.
  template <class Reducer>
  static KILN_DEVICE void reduce(const Arguments& args, const Shared& shared, Reducer& reducer,
                                 u32 begin, u32 end, Offset column) {
    Total piece;
    KILN_NO_UNROLL
    for (u32 place = begin; place < end; place += Reducer::kSites) {
      Offset targets[Reducer::kSites];
      KILN_UNROLL
      for (u32 i = 0; i < Reducer::kSites; ++i) {
        const typename Tile::Step step = shared.tile.steps[lesser(place + i, end - 1)];
        reducer.sites[i] = step.site;
        reducer.columns[i] = column;
        targets[i] = place + i < end ? step.target : kNoTarget;
      }
      reducer.reduce([&](u32 i, const Total& total) {
        piece.extend(total);
        if (targets[i] == kNoTarget) return;
        args.runs.write(piece, args.output, targets[i], column);
        piece = Total();
      });
    }
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& /*layout*/, Shared& shared,
                              Thread thread) {
    const Tile tile(args, shared.tile, thread);
    const u32 share = (tile.length + kTeams - 1) / kTeams;
    tile.locate_all([&](u32 place, const auto& /*step*/, Run run, Offset position) {
      if (place % share != 0) return;
      shared.team_starts[place / share] = lesser(place + run.rest_of_piece(position), tile.length);
    });
    tile.zero_empty_rows();
    thread.barrier();

    const u32 team = thread.index / Layout::strip;
    const Offset column = tile.first_column + thread.index % Layout::strip;
    if (column >= args.runs.column_count) return;
    const auto start_of = [&](u32 some_team) {
      return some_team * share < tile.length ? shared.team_starts[some_team] : tile.length;
    };
    with_site_reducer<Layout>(args.term, thread, [&](auto& reducer) {
      reduce(args, shared, reducer, start_of(team), start_of(team + 1), column);
    });
  }
};

}  // namespace kiln
