// Turns an index into the keys that a sort orders by. A bad index gets the key past the last.
//
// Layout: the walk over updates; the indices (core/indices.h), where an extent of 0 is key_count.
#pragma once

#include "kernel_sources/core/indices.h"

namespace kiln {

template <class Layout>
class KeyReader {
 public:
  KILN_DEVICE KeyReader(const IndexArguments& args, const Layout& layout, Offset key_count)
      : layout_(layout), indices_(args, layout, key_count), key_count_(key_count) {}

  KILN_DEVICE Offset key_of(Offset update) {
    const auto at = layout_.updates.at(update);
    const Pick pick = indices_.locate(at[SortWalk::kIndex]);
    return pick.valid ? at[SortWalk::kKey] + pick.offset : key_count_;
  }

  KILN_DEVICE void report() const { indices_.report(); }

 private:
  const Layout& layout_;
  IndexReader<Layout> indices_;
  Offset key_count_;
};

}  // namespace kiln
