#pragma once

#include <optional>

#include "planning/schedule.h"

namespace hipkiln {

// An operand as a kernel sees it: broadcast to the shape that the kernel covers.
struct View {
  Argument address{};
  Shape strides{};
};

// An absent operand gives an absent view.
std::optional<View> view_of(const Description& problem, const Schedule& schedule,
                            std::size_t operand, const Shape& shape);

// chosen = mask ? input : other, and rejected = mask ? other : input.
struct Selection {
  DType dtype;
  Shape shape;
  std::optional<View> mask{};  // Without a mask and an input, both count as zero.
  std::optional<View> input{};
  std::optional<View> other{};
  std::uint64_t fill = 0;  // Stands in for `other`.
  std::optional<View> chosen{};
  std::optional<View> rejected{};
};

void plan_select(Schedule& schedule, const Selection& selection);

void plan_zeros(Schedule& schedule, DType dtype, const Shape& shape, const View& output);

}  // namespace hipkiln
