#pragma once

#include <optional>

#include "planning/core/view.h"

namespace hipkiln {

// chosen = mask ? input : other, and rejected = mask ? other : input.
struct Selection {
  DType dtype;
  Shape shape;
  std::optional<View> mask{};  // Without a mask and an input, both count as zero.
  std::optional<View> input{};
  std::optional<View> other{};
  Argument fill{};  // Stands in for `other`.
  std::optional<View> chosen{};
  std::optional<View> rejected{};
};

void plan_select(Schedule& schedule, const Selection& selection);

void plan_zeros(Schedule& schedule, DType dtype, const Shape& shape, const View& output);

}  // namespace hipkiln
