// One block's part of the runs (runs.h), for both kernels that reduce their pieces.
//
// The rows and the positions are merged into one sequence, and a block takes the pieces that begin
// in its stretch of that (a merge path). So neither a hot row nor many empty ones hold a block up.
// It takes one strip of their columns. The grid goes strip by strip, so that a strip of a table can
// stay in the cache.
//
// Layout: runs; has_order, with its width and step; capacity, the most positions; strip.
#pragma once

#include "kernel_sources/formula/runs.h"
#include "kernel_sources/formula/term.h"

namespace kiln {

template <class Term, class Output, class Layout>
class RunTile {
 public:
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
  };

  // The whole block must construct it. It has a barrier.
  KILN_DEVICE RunTile(const Arguments& args, Shared& shared, Thread thread)
      : args_(args), runs_(args.runs), shared_(shared), thread_(thread) {
    const auto [strip, tile] = divide(thread.block, args.tile_count);
    if (const u32 wave = thread.index / kWave; wave < 2) {
      const Cut cut = cut_at((tile + wave) * args.tile);
      if (thread.index % kWave == 0) shared.cuts[wave] = cut;
    }
    thread.barrier();
    begin_ = shared.cuts[0];
    end_ = shared.cuts[1];
    first_column = strip * Layout::strip;
    length =
        lesser<Offset>(end_.position - lesser(begin_.position, end_.position), Layout::capacity);
  }

  // Fills in the steps, and calls visit(place, step, run, position) for each.
  template <class Visit>
  KILN_DEVICE void locate_all(Visit visit) const {
    typename Term::Checker checker;
    KILN_NO_UNROLL
    for (u32 first = thread_.index; first < length; first += kAtOnce * kBlockThreads) {
      Offset positions[kAtOnce];
      Offset updates[kAtOnce];
      KILN_UNROLL
      for (u32 i = 0; i < kAtOnce; ++i) {
        positions[i] = begin_.position + lesser(first + i * kBlockThreads, length - 1);
        updates[i] = update_at(positions[i]);
      }
      Offset rows[kAtOnce];
      find_rows(positions, rows);
      Run runs[kAtOnce];
      Step steps[kAtOnce];
      KILN_UNROLL
      for (u32 i = 0; i < kAtOnce; ++i) {
        runs[i] = runs_.run_of(rows[i]);
        const bool exists = updates[i] < runs_.update_count;
        steps[i] = {args_.term.locate(checker, exists && runs[i].holds(positions[i]), rows[i],
                                      exists ? updates[i] : 0,
                                      Layout::repeats ? positions[i] % runs_.repeat : 0),
                    runs_.target_of(rows[i], runs[i], positions[i])};
      }
      KILN_UNROLL
      for (u32 i = 0; i < kAtOnce; ++i) {
        const u32 place = first + i * kBlockThreads;
        if (place >= length) break;
        shared_.steps[place] = steps[i];
        if (first_column == 0) runs_.note_window(positions[i], rows[i]);
        visit(place, steps[i], runs[i], positions[i]);
      }
    }
    checker.report({args_.term.record, args_.term.plan});
  }

  KILN_DEVICE void zero_empty_rows() const {
    constexpr u32 kRowsAtOnce = kBlockThreads / Layout::strip;
    const Offset column = first_column + thread_.index % Layout::strip;
    const u32 first = thread_.index / Layout::strip;
    if (!Layout::indexed || first >= kRowsAtOnce || column >= runs_.column_count) return;
    const Offset end = lesser<Offset>(end_.row, begin_.row + args_.tile);
    for (Offset row = begin_.row + first; row < end; row += kRowsAtOnce) {
      const Run run = runs_.run_of(row);
      if (run.start >= run.end) Total().write(args_.output, row, column);
    }
  }

  Offset first_column;
  u32 length;  // Its positions.

 private:
  static constexpr u32 kAtOnce = 2;

  // In the merged sequence, a row stands just before its positions. The whole wave searches.
  KILN_DEVICE Cut cut_at(Offset place) const {
    Offset row = 0;
    for (Offset end = lesser<Offset>(runs_.row_count, place); row < end;) {
      const Offset step = (end - row) / kWave + 1;
      const Offset probe = row + thread_.index % kWave * step + step - 1;
      row += step * lane_count(thread_.ballot(probe < end && probe + runs_.start(probe) < place));
      end = lesser(end, row + step - 1);
    }
    const Offset position = lesser(place - row, runs_.length());
    return {row, position + (row == 0 ? 0 : runs_.run_of(row - 1).rest_of_piece(position))};
  }

  KILN_DEVICE Offset update_at(Offset position) const {
    const Offset place = Layout::repeats ? position / runs_.repeat : position;
    if (!Layout::has_order) return place;
    return NumberList{args_.order, Layout::order_wide != 0, Layout::order_step}[place];
  }

  KILN_DEVICE void find_rows(const Offset (&positions)[kAtOnce], Offset (&rows)[kAtOnce]) const {
    const Offset first = begin_.row - (begin_.row > 0);
    KILN_UNROLL
    for (Offset& row : rows) row = first;
    for (Offset left = end_.row > first ? end_.row - first : 0; left > 1; left -= left / 2) {
      KILN_UNROLL
      for (u32 i = 0; i < kAtOnce; ++i) {
        rows[i] += runs_.start(rows[i] + left / 2) <= positions[i] ? left / 2 : 0;
      }
    }
  }

  const Arguments& args_;
  const List& runs_;
  Shared& shared_;
  Thread thread_;
  Cut begin_;
  Cut end_;
};

}  // namespace kiln
