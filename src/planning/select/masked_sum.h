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

}  // namespace hipkiln
