#pragma once

#include "planning/core/kernel.h"
#include "planning/core/view.h"

namespace hipkiln {

// Sums the elements of `grad` whose mask equals `wanted`, over the axes where `sum` stands still.
struct MaskedSum {
  DType dtype;
  Shape shape;  // Not empty.
  View mask;
  View grad;
  bool wanted;
  View sum;
  std::optional<View> rest{};  // Gets the other elements, and zeros in place of the wanted ones.
};

void plan_masked_sum(Schedule& schedule, const MaskedSum& problem);

// Where a kernel's sums go. If its work is split, each split writes a dense copy of the output to
// the workspace, and one more step adds the copies in a fixed order.
class SplitOutput {
 public:
  SplitOutput(Schedule& schedule, DType dtype, Argument output, Count splits)
      : schedule_(schedule), dtype_(dtype), output_(output), splits_(splits) {}

  [[nodiscard]] bool partial() const { return splits_ > 1; }

  // Points the operand at the copies. Call it for each of the output's axes, fastest first.
  void redirect(Axis& axis, std::size_t operand);
  void redirect(Axes& axes, std::size_t operand);

  // Adds the kernel, with the address for its sums as a last argument, and any finishing step.
  void add(Kernel kernel, Layout layout);

 private:
  Schedule& schedule_;
  DType dtype_;
  Argument output_;
  Count splits_;
  Axes axes_;
};

}  // namespace hipkiln
