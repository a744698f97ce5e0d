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

template <class Float, class Layout>
struct Runs {
  using Total = PackTotal<Float, Layout>;

  // A total's target is a row of the output, or row_count plus the slot of a part, or this.
  static constexpr Offset kNowhere = ~Offset{0};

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

  KILN_DEVICE NumberList windows() const { return {window_rows, Layout::wide != 0}; }

  // A run with n parts covers at least n - 1 multiples of kPieceLength, so two slots for each
  // multiple keep the runs apart.
  static KILN_DEVICE Offset first_slot(Offset run_start) {
    return 2 * ((run_start + kPieceLength - 1) / kPieceLength);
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
