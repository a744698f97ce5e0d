#include "planning/core/split_output.h"

#include <utility>

namespace hipkiln {

void SplitOutput::redirect(Axis& axis, std::size_t operand) {
  if (!partial() || axis.size == 1) return;
  const Count stride = std::exchange(axis.strides.at(operand), count_of(elements_));
  elements_.push_back({axis.size, {{kiln::OutputWalk::kOffset, stride}}});
}

void SplitOutput::redirect(Axes& axes, std::size_t operand) {
  for (Axis& axis : axes) redirect(axis, operand);
}

void SplitOutput::describe(Layout& layout) const {
  layout.flag("partial", partial()).number("split_pitch", pitch());
}

}  // namespace hipkiln
