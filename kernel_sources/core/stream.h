// The work of a kernel that only streams: rows of packs (pack.h), which are its items. Neighbouring
// threads take neighbouring items, `repeat` each and kUnroll at a time.
//
// Layout: a row; one_row if there is no other, and then its length is an argument.
#pragma once

#include "kernel_sources/core/pack.h"

namespace kiln {

struct Stream {
  Bound items;
  Bound row_length;

  // An item's row, and its pack in that row.
  template <class Layout>
  static KILN_DEVICE Division place_of(const Layout& layout, Offset item) {
    return layout.one_row ? Division{0, item} : divide(item, layout.packs);
  }

  template <class Layout, class T>
  KILN_DEVICE Piece piece(const Layout& layout, Offset pack, const T* output_row) const {
    return piece_of(layout, layout.one_row ? row_length : layout.row_length, pack, output_row);
  }
};

}  // namespace kiln
