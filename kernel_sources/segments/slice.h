// A slice is what one index tuple selects. Its packs are cut into strips of `width`, and a team of
// that many threads takes a strip, so that each thread has the same pack of every slice.
//
// Layout: a row (core/pack.h) with source_step and output_step along it; the walk over the slice's
// rows; slice_items, its packs; width; strips.
#pragma once

#include "kernel_sources/core/pack.h"

namespace kiln {

// The pack of every slice that one thread handles.
struct Column : SliceWalk {
  bool active;
  bool leads;  // It is the slice's first pack.
  Offsets<kOperands> row;
  Offset pack;

  template <class Layout>
  static KILN_DEVICE Column of(const Layout& layout, Offset strip, Offset position) {
    const Offset item = strip * layout.width + position;
    const bool active = item < layout.slice_items;
    const auto [row, pack] = divide(active ? item : 0, layout.packs);
    return {{}, active, item == 0, layout.slice_rows.at(row), pack};
  }

  template <class Layout, class T = u8>
  KILN_DEVICE Piece piece(const Layout& layout, const T* output_row = nullptr) const {
    return piece_of(layout, layout.row_length, pack, output_row);
  }
};

}  // namespace kiln
