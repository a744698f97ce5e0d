#pragma once

#include "planning/core/kernel.h"

namespace hipkiln {

// Where a kernel's totals go. If its work is split, each split writes a dense copy of the output to
// the workspace, and one more step combines the copies in a fixed order.
class SplitOutput {
 public:
  explicit SplitOutput(Count splits) : splits_(splits) {}

  [[nodiscard]] Count count() const { return splits_; }
  [[nodiscard]] bool partial() const { return splits_ > 1; }

  // Points the operand at the copies. Call it for each of the output's axes, fastest first.
  void redirect(Axis& axis, std::size_t operand);
  void redirect(Axes& axes, std::size_t operand);

  // The elements of a copy; 0 if there are none.
  [[nodiscard]] Count pitch() const { return partial() ? count_of(elements_) : 0; }

  // From an offset in a copy to one in the output, as an OutputWalk.
  [[nodiscard]] const Axes& elements() const { return elements_; }

  void describe(Layout& layout) const;

 private:
  Count splits_;
  Axes elements_;
};

}  // namespace hipkiln
