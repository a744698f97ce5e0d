#pragma once

#include "kernel_sources/core/abi.h"
#include "planning/core/row.h"

namespace hipkiln {

// A term carries its position, and a slot its count, in 31 bits. Only a sorted list needs neither.
constexpr Count kMostPositions = Count{1} << 31;

// What becomes of the terms that meet in a slot (kernel_sources/segments/reduction.h).
struct Reduction {
  // Whether the slots that get no term become zeros. Otherwise the output holds the old values.
  [[nodiscard]] bool writes_all() const { return start == kiln::kFromZeros; }

  [[nodiscard]] bool adds() const { return reduce == kiln::kSum || reduce == kiln::kMean; }

  // That in which terms are combined, and its width.
  [[nodiscard]] DType value_type() const;
  [[nodiscard]] Count value_bytes() const;

  // The template arguments of a kernel that reads terms, and of one that reads partial totals.
  [[nodiscard]] std::vector<std::string_view> types() const;
  [[nodiscard]] std::vector<std::string_view> finishing_types() const;

  // `counted` is whether the kernel keeps the number of each slot's terms.
  void describe(Layout& layout, bool counted) const;
  void describe(Layout& layout) const { describe(layout, reduce == kiln::kMean); }

  DType source;
  DType output;
  kiln::Reduce reduce = kiln::kSum;
  kiln::Start start = kiln::kFromZeros;
};

}  // namespace hipkiln
