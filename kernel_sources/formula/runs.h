// The terms of each row of the output, as one run of positions in a list that holds all rows'.
// Each update has `repeat` positions. Without an index, each row has one update.
//
// A run is cut into pieces of kPieceLength from its own start, so that its result does not depend
// on where it lies in the list. A run of several pieces leaves a part for each in the workspace.
//
// The row pointers may be the caller's, so nothing here counts on their making sense.
//
// Layout: indexed, and then the width and the step of `starts`; repeats; wide (sort/list.h).
#pragma once

#include "kernel_sources/formula/total.h"
#include "kernel_sources/sort/list.h"

namespace kiln {

// A total's target is a row of the output, or the count of those plus the slot of a part.
constexpr Offset kNoTarget = ~Offset{0};

struct Run {
  Offset start;
  Offset end;

  KILN_DEVICE bool holds(Offset position) const { return start <= position && position < end; }

  // The positions from this one on that belong to a piece which has begun before it.
  KILN_DEVICE u32 rest_of_piece(Offset position) const {
    return holds(position) ? lesser(end - position, (start - position) % kPieceLength) : 0;
  }
};

template <class Float, class Layout>
struct Runs {
  using Total = PackTotal<Float, Layout>;

  void* starts;
  void* window_rows;  // The row at each multiple of kPieceLength, if there can be parts.
  typename Float::Bits* parts;
  Bound row_count;
  Bound column_count;
  Bound update_count;
  Bound repeat;

  KILN_DEVICE Offset positions_of(Offset updates) const {
    return Layout::repeats ? updates * repeat : updates;
  }
  KILN_DEVICE Offset length() const { return positions_of(update_count); }

  KILN_DEVICE Offset start(Offset row) const {
    if (!Layout::indexed) return positions_of(row);
    const NumberList list{starts, Layout::starts_wide != 0, Layout::starts_step};
    return positions_of(lesser<Offset>(list[row], update_count));
  }

  KILN_DEVICE Run run_of(Offset row) const { return {start(row), start(row + 1)}; }

  KILN_DEVICE NumberList windows() const { return {window_rows, Layout::wide != 0}; }

  KILN_DEVICE void note_window(Offset position, Offset row) const {
    if (position % kPieceLength != 0 || window_rows == nullptr) return;
    windows().set(position / kPieceLength, row);
  }

  // A run with n parts covers at least n - 1 multiples of kPieceLength, so two slots for each
  // multiple keep the runs apart.
  static KILN_DEVICE Offset first_slot(Run run) {
    return 2 * ((run.start + kPieceLength - 1) / kPieceLength);
  }

  // That of the piece which ends with this position, if one does.
  KILN_DEVICE Offset target_of(Offset row, Run run, Offset position) const {
    if (!run.holds(position) || run.rest_of_piece(position + 1) != 0) return kNoTarget;
    if (run.end - run.start <= kPieceLength) return row;
    return row_count + first_slot(run) + (position - run.start) / kPieceLength;
  }

  KILN_DEVICE typename Float::Bits* part_at(Offset slot, Offset column) const {
    return parts + (slot * column_count + column) * Total::kLength;
  }

  template <class Output>
  KILN_DEVICE void write(const Total& total, const Output& output, Offset target,
                         Offset column) const {
    if (target < row_count) return total.write(output, target, column);
    total.part().write(part_at(target - row_count, column));
  }
};

}  // namespace kiln
