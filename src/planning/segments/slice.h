#pragma once

#include "planning/core/row.h"
#include "planning/segments/segments.h"

namespace hipkiln {

// A slice cut into packs, and those into strips of `width` (kernel_sources/segments/slice.h).
struct Slice {
  // `packing` lacks only its operands.
  Slice(const Segments& segments, Row::Packing packing);

  [[nodiscard]] Count items() const { return row.packs * count_of(rows); }
  [[nodiscard]] Count size() const { return row.axis.size * count_of(rows); }
  [[nodiscard]] Count strips() const { return ceil_div(items(), width); }
  void describe(Layout& layout) const;

  // Cuts it into even strips of at most this many packs.
  void limit_width(Count most);
  [[nodiscard]] Count teams() const { return kiln::kBlockThreads / width; }

  Axes rows;  // With the operands of Segments.
  Row row;
  Count width = 1;
};

// The slice of a kernel that reduces runs (kernel_sources/segments/runs.h), in packs of this dtype.
Slice slice_for_runs(const Segments& segments, DType dtype, Count most_width);

// `blocks` must not depend on the exact number of updates.
void describe_runs(Layout& layout, const Segments& segments, const Slice& slice, Count unroll,
                   Count blocks);

// Whether it is faster to zero the whole output than, slice by slice, those that get no term. It is
// if they are many, and their packs are narrow or their stretches short.
bool zeroes_first(const Segments& segments);

}  // namespace hipkiln
