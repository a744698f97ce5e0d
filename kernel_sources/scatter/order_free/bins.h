// What bin_terms.h leaves in the workspace for binned.h.
//
// Each outer row of the output (tiling.h) is taken by itself, and a key numbers one of its
// elements. The row's lines of kBinLine elements are dealt to `bins` bins in turn, so that a busy
// stretch of it is shared among many. Its terms are cut into sections. A section's list holds its
// terms bin by bin, and has the place where each bin starts, and where the last one ends.
//
// Layout: bins; section, the terms of one.
#pragma once

#include "kernel_sources/core/layout.h"

namespace kiln {

// One or more terms of one element.
template <class Value>
struct alignas(2 * sizeof(Value)) BinnedTerm {
  Value value;
  u32 tag;

  // `cell` is the element's number in its bin.
  static KILN_DEVICE BinnedTerm of(Value value, u32 cell, u32 count) {
    return {value, count << 16 | cell};
  }
  KILN_DEVICE u32 cell() const { return tag & 0xffff; }
  KILN_DEVICE u32 count() const { return tag >> 16; }
};

template <class Value>
struct BinLists {
  BinnedTerm<Value>* terms;
  u16* starts;
  Bound sections;  // Of each row.
};

struct BinPlace {
  u32 bin;
  u32 cell;

  template <class Layout>
  static KILN_DEVICE BinPlace of(const Layout& layout, u32 key) {
    const auto [line, bin] = divide(key / kBinLine, layout.bins);
    return {static_cast<u32>(bin), static_cast<u32>(line * kBinLine + key % kBinLine)};
  }

  template <class Layout>
  KILN_DEVICE u32 key(const Layout& layout) const {
    return (cell / kBinLine * layout.bins + bin) * kBinLine + cell % kBinLine;
  }
};

}  // namespace kiln
