#include "planning/core/axes.h"

#include <algorithm>
#include <limits>

namespace hipkiln {
namespace {

// An operand that stands still along an axis gains nothing from having it first.
Count order_of(Count stride) { return stride == 0 ? std::numeric_limits<Count>::max() : stride; }

bool continues(const Axis& inner, const Axis& outer) {
  return std::equal(inner.strides.begin(), inner.strides.end(), outer.strides.begin(),
                    [&](Count step, Count pitch) { return step * inner.size == pitch; });
}

}  // namespace

Axes axes_over(const Shape& shape, std::initializer_list<OperandStrides> operands) {
  Axes axes(shape.size());
  for (std::size_t i = 0; i < shape.size(); ++i) {
    axes[i].size = shape[i];
    for (const auto& [operand, strides] : operands) {
      axes[i].strides.at(operand) = strides.empty() ? 0 : strides[i];
    }
  }
  return axes;
}

Axes canonical(Axes axes, std::initializer_list<std::size_t> order) {
  std::erase_if(axes, [](const Axis& axis) { return axis.size == 1; });
  if (axes.size() < 2) return axes;  // Sorting would allocate even so.
  std::stable_sort(axes.begin(), axes.end(), [&](const Axis& a, const Axis& b) {
    for (const std::size_t operand : order) {
      if (a.strides[operand] == b.strides[operand]) continue;
      return order_of(a.strides[operand]) < order_of(b.strides[operand]);
    }
    return false;
  });
  return merged(std::move(axes));
}

Axes merged(Axes axes) {
  std::size_t kept = 0;
  for (const Axis& axis : axes) {
    if (kept > 0 && continues(axes[kept - 1], axis)) {
      axes[kept - 1].size *= axis.size;
    } else {
      axes[kept++] = axis;
    }
  }
  axes.resize(kept);
  return axes;
}

Count count_of(const Axes& axes) {
  Count count = 1;
  for (const Axis& axis : axes) count *= axis.size;
  return count;
}

Axis take_fastest(Axes& axes) {
  if (axes.empty()) return {};
  const Axis fastest = axes.front();
  axes.erase(axes.begin());
  return fastest;
}

std::size_t fastest_axis_of(const Axes& axes, std::size_t operand) {
  const auto found = std::min_element(axes.begin(), axes.end(), [&](const Axis& a, const Axis& b) {
    return order_of(a.strides[operand]) < order_of(b.strides[operand]);
  });
  return found != axes.end() && found->strides[operand] != 0 ? found - axes.begin() : axes.size();
}

Count least_stride_of(const Axes& axes, std::size_t operand) {
  const std::size_t fastest = fastest_axis_of(axes, operand);
  return order_of(fastest == axes.size() ? 0 : axes[fastest].strides[operand]);
}

}  // namespace hipkiln
