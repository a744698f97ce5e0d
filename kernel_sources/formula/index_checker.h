// Checks the indices that a generated term reads. It has no branch, so that loads overlap: a bad
// index is only noted, and stands for position 0 in a term that is then left out.
#pragma once

#include "kernel_sources/core/bad_index.h"

namespace kiln {

template <bool wraps, bool reports>
class IndexChecker {
 public:
  KILN_DEVICE Offset position_of(i64 value, Offset extent, bool& valid) {
    const u64 position = static_cast<u64>(value) + (wraps && value < 0 ? extent : 0);
    const bool is_bad = valid && position >= extent;
    bad_value_ = is_bad ? value : bad_value_;
    bad_extent_ = is_bad ? extent : bad_extent_;
    valid = valid && !is_bad;
    return position < extent ? static_cast<Offset>(position) : 0;
  }

  // For an index that was given sorted. It is negative where the row pointers leave it out.
  KILN_DEVICE Offset position_of_sorted(i64 value, Offset extent, bool& valid) {
    valid = valid && value >= 0;
    return position_of(value, extent, valid);
  }

  KILN_DEVICE void report(const BadIndexReporter& reporter) const {
    if (!reports || __builtin_expect(bad_extent_ == 0, true)) return;
    const auto extent = static_cast<i64>(bad_extent_);
    reporter.report(bad_value_, wraps ? -extent : 0, extent - 1);
  }

 private:
  i64 bad_value_ = 0;
  Offset bad_extent_ = 0;
};

}  // namespace kiln
