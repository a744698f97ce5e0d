#pragma once

#include "planning/row.h"
#include "planning/scatter.h"

namespace hipkiln {

// A slice cut into packs, and those into strips of `width` (kernel_sources/slice.h).
struct Slice {
  // `packing` lacks only its operands.
  Slice(const Scatter& scatter, Row::Packing packing);

  [[nodiscard]] Count items() const { return row.packs * count_of(rows); }
  [[nodiscard]] Count size() const { return row.axis.size * count_of(rows); }
  [[nodiscard]] Count strips() const { return ceil_div(items(), width); }
  void describe(Layout& layout) const;

  Axes rows;  // With a Scatter's operands.
  Row row;
  Count width;
};

// How blocks share out destinations whose entries are listed together (kernel_sources/runs.h).
struct Runs {
  Runs(const Scatter& scatter, Count batch_count);

  [[nodiscard]] Count tiles() const { return ceil_div(destination_count, tile); }
  void describe(Layout& layout) const;

  Slice slice;
  Axes destinations;
  Count destination_count;
  Count entry_count;
  Count groups;
  Count tile;
};

}  // namespace hipkiln
