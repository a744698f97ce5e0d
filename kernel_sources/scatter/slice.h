// A slice is what one index tuple selects. Scatter kernels share its packs among `width` threads.
//
// Layout: a row (pack.h) with grad_step and output_step along it; the walk over the slice's rows
// (its third offset numbers the elements densely); slice_items, its packs; width; the strips of
// `width` packs that cover it.
#pragma once

#include "kernel_sources/core/pack.h"

namespace kiln {

// The pack of every slice that one thread handles.
struct Column {
  enum Operand : u32 { kGrad, kOutput, kDense };

  bool active;
  Offsets<3> row;
  Offset pack;

  template <class Layout>
  static KILN_DEVICE Column of(const Layout& layout, Offset strip, Offset position) {
    const Offset item = strip * layout.width + position;
    const bool active = item < layout.slice_items;
    const auto [row, pack] = divide(active ? item : 0, layout.packs);
    return {active, layout.slice_rows.at(row), pack};
  }

  template <class Layout, class T = u8>
  KILN_DEVICE Piece piece(const Layout& layout, const T* output_row = nullptr) const {
    return piece_of(layout, layout.row_length, pack, output_row);
  }
};

}  // namespace kiln
