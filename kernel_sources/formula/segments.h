// The schedule for formulas whose rows have runs of terms (runs.h): those with an index on the
// left, and long sums.
//
// The rows and the positions are merged into one sequence, and a block takes the pieces that begin
// in its tile of that (a merge path). So neither a hot row nor many empty ones hold a block up.
// The block first locates all of its positions. Then each team takes an equal share of them, and
// each of its threads the same column of every term. The grid goes strip by strip, so that a strip
// of a table can stay in the cache.
//
// Layout: runs; a term (term.h); has_order, with its width and step; capacity, a tile's positions;
// strip, a team's columns; unroll, the positions that it loads at once.
#pragma once

#include "kernel_sources/formula/runs.h"
#include "kernel_sources/formula/term.h"

namespace kiln {

template <class Term, class Output, class Layout>
struct FormulaSegments {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kTeamThreads = Layout::strip * Layout::lanes;
  static constexpr u32 kTeams = kThreads / kTeamThreads;
  static constexpr u32 kLocatedAtOnce = 2;
  using List = Runs<typename Term::Float, Layout>;
  using Total = typename List::Total;

  struct Arguments {
    Term term;
    Output output;
    List runs;
    void* order;
    Bound tile;
    Bound tile_count;
  };

  // One position, with the target of its piece if it is the last of that.
  struct alignas(16) Step {
    typename Term::Site site;
    Offset target;
  };

  // Where a tile begins or ends.
  struct Cut {
    Offset row;  // The first that does not begin before it.
    Offset position;
  };

  struct Shared {
    Step steps[Layout::capacity];
    Cut cuts[2];
    u32 team_starts[kTeams];
  };

  struct Run {
    Offset start;
    Offset end;

    KILN_DEVICE bool holds(Offset position) const { return start <= position && position < end; }

    // The first position from this one on that is not in the middle of a piece.
    KILN_DEVICE Offset next_boundary(Offset position) const {
      if (!holds(position)) return position;
      return lesser(end, position + (start - position) % kPieceLength);
    }
  };

  static KILN_DEVICE Run run_of(const List& runs, Offset row) {
    return {runs.start(row), runs.start(row + 1)};
  }

  // In the merged sequence, a row stands just before its positions. The whole wave searches.
  static KILN_DEVICE Cut cut_at(const List& runs, Thread thread, Offset place) {
    Offset row = 0;
    for (Offset end = lesser<Offset>(runs.row_count, place); row < end;) {
      const Offset step = (end - row) / kWave + 1;
      const Offset probe = row + thread.index % kWave * step + step - 1;
      row += step * lane_count(thread.ballot(probe < end && probe + runs.start(probe) < place));
      end = lesser(end, row + step - 1);
    }
    const Offset position = lesser(place - row, runs.length());
    return {row, row == 0 ? position : run_of(runs, row - 1).next_boundary(position)};
  }

  static KILN_DEVICE Offset target_of(const List& runs, Offset row, Run run, Offset position) {
    if (!run.holds(position) || run.next_boundary(position + 1) != position + 1) {
      return List::kNowhere;
    }
    if (run.end - run.start <= kPieceLength) return row;
    return runs.row_count + List::first_slot(run.start) + (position - run.start) / kPieceLength;
  }

  // The row of each position, among those of the tile.
  static KILN_DEVICE void find_rows(const List& runs, Cut begin, Cut end,
                                    const Offset (&positions)[kLocatedAtOnce],
                                    Offset (&rows)[kLocatedAtOnce]) {
    const Offset first = begin.row - (begin.row > 0);
    KILN_UNROLL
    for (Offset& row : rows) row = first;
    for (Offset left = end.row > first ? end.row - first : 0; left > 1; left -= left / 2) {
      KILN_UNROLL
      for (u32 i = 0; i < kLocatedAtOnce; ++i) {
        rows[i] += runs.start(rows[i] + left / 2) <= positions[i] ? left / 2 : 0;
      }
    }
  }

  static KILN_DEVICE void locate_all(const Arguments& args, Shared& shared, Thread thread,
                                     Cut begin, Cut end, u32 length, u32 share) {
    const List& runs = args.runs;
    const NumberList order{args.order, Layout::order_wide != 0, Layout::order_step};
    typename Term::Checker checker;
    KILN_NO_UNROLL
    for (u32 first = thread.index; first < length; first += kLocatedAtOnce * kThreads) {
      Offset positions[kLocatedAtOnce];
      Offset updates[kLocatedAtOnce];
      Offset rows[kLocatedAtOnce];
      Step steps[kLocatedAtOnce];
      Run own_runs[kLocatedAtOnce];
      KILN_UNROLL
      for (u32 i = 0; i < kLocatedAtOnce; ++i) {
        positions[i] = begin.position + lesser(first + i * kThreads, length - 1);
        updates[i] = Layout::repeats ? positions[i] / runs.repeat : positions[i];
        if (Layout::has_order) updates[i] = order[updates[i]];
      }
      find_rows(runs, begin, end, positions, rows);
      KILN_UNROLL
      for (u32 i = 0; i < kLocatedAtOnce; ++i) {
        own_runs[i] = run_of(runs, rows[i]);
        const bool exists = updates[i] < runs.update_count;
        steps[i] = {args.term.locate(checker, exists && own_runs[i].holds(positions[i]), rows[i],
                                     exists ? updates[i] : 0,
                                     Layout::repeats ? positions[i] % runs.repeat : 0),
                    target_of(runs, rows[i], own_runs[i], positions[i])};
      }
      KILN_UNROLL
      for (u32 i = 0; i < kLocatedAtOnce; ++i) {
        const u32 place = first + i * kThreads;
        if (place >= length) break;
        shared.steps[place] = steps[i];
        if (place % share == 0) {
          const Offset boundary = own_runs[i].next_boundary(positions[i]) - begin.position;
          shared.team_starts[place / share] = lesser<Offset>(boundary, length);
        }
        if (positions[i] % kPieceLength == 0 && thread.block < args.tile_count &&
            runs.window_rows != nullptr) {
          runs.windows().set(positions[i] / kPieceLength, rows[i]);
        }
      }
    }
    checker.report({args.term.record, args.term.plan});
  }

  // Lanes that share a sum exchange their totals, so the teams of their wave keep in step.
  static KILN_DEVICE bool any_team(Thread thread, bool vote) {
    return Layout::lanes > 1 ? thread.ballot(vote) != 0 : vote;
  }

  template <bool aligned, u32 unroll>
  static KILN_DEVICE void reduce(const Arguments& args, const Shared& shared, Thread thread,
                                 u32 begin, u32 end, Offset column) {
    const u32 lane = thread.index % Layout::lanes;
    const u32 last = end - (end > 0);
    typename Term::Checker checker;
    Total total;
    KILN_NO_UNROLL
    for (u32 place = begin; any_team(thread, place < end); place += unroll) {
      typename Term::Site sites[unroll];
      Offset targets[unroll];
      Offset columns[unroll];
      KILN_UNROLL
      for (u32 i = 0; i < unroll; ++i) {
        const Step step = shared.steps[lesser(place + i, last)];
        sites[i] = step.site;
        targets[i] = place + i < end ? step.target : List::kNowhere;
        columns[i] = column;
      }
      accumulate<Layout, aligned>(args.term, checker, sites, columns, lane, total, [&](u32 i) {
        const bool ends_piece = targets[i] != List::kNowhere;
        if (!any_team(thread, ends_piece)) return;
        const Total all = total.of_all_lanes(thread);
        if (!ends_piece) return;
        if (lane == 0) args.runs.write(all, args.output, targets[i], column);
        total = Total();
      });
    }
    checker.report({args.term.record, args.term.plan});
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& /*layout*/, Shared& shared,
                              Thread thread) {
    const List& runs = args.runs;
    const auto [strip, tile] = divide(thread.block, args.tile_count);
    if (const u32 wave = thread.index / kWave; wave < 2) {
      const Cut cut = cut_at(runs, thread, (tile + wave) * args.tile);
      if (thread.index % kWave == 0) shared.cuts[wave] = cut;
    }
    thread.barrier();
    const Cut begin = shared.cuts[0];
    const Cut end = shared.cuts[1];
    const u32 length =
        lesser<Offset>(end.position - lesser(begin.position, end.position), Layout::capacity);
    const u32 share = (length + kTeams - 1) / kTeams;
    locate_all(args, shared, thread, begin, end, length, share);

    const u32 team = thread.index / kTeamThreads;
    const Offset wanted = strip * Layout::strip + thread.index % kTeamThreads / Layout::lanes;
    const bool is_active = team < kTeams && wanted < runs.column_count;
    const Offset column = is_active ? wanted : 0;
    if (Layout::indexed && is_active && thread.index % Layout::lanes == 0) {
      const Offset end_row = lesser<Offset>(end.row, begin.row + args.tile);
      for (Offset row = begin.row + team; row < end_row; row += kTeams) {
        if (runs.start(row) >= runs.start(row + 1)) Total().write(args.output, row, column);
      }
    }
    if (length == 0) return;
    thread.barrier();

    const auto start_of = [&](u32 some_team) {
      return is_active && some_team * share < length ? shared.team_starts[some_team] : length;
    };
    if (__builtin_expect(args.term.is_aligned(), true)) {
      reduce<true, Layout::unroll>(args, shared, thread, start_of(team), start_of(team + 1),
                                   column);
    } else {
      reduce<false, 1>(args, shared, thread, start_of(team), start_of(team + 1), column);
    }
  }
};

}  // namespace kiln
