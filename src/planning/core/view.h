#pragma once

#include <optional>

#include "planning/core/schedule.h"

namespace hipkiln {

// An operand as a kernel sees it: broadcast to the shape that the kernel covers.
struct View {
  Argument address{};
  Shape strides{};
};

// An absent operand gives an absent view.
std::optional<View> view_of(const Description& problem, const Schedule& schedule,
                            std::size_t operand, const Shape& shape);

}  // namespace hipkiln
