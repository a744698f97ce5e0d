#pragma once

#include "planning/core/kernel.h"

namespace hipkiln {

// The backward pass of a selection, by the positions of its operands in the problem. One gradient
// gets the elements where the mask is true and the other the rest; either may be absent.
struct MaskGradient {
  std::size_t mask;
  std::size_t grad;
  std::optional<std::size_t> where_true;
  std::size_t where_false;
};

void plan_mask_gradient(const Description& problem, Schedule& schedule,
                        const MaskGradient& operands);

}  // namespace hipkiln
