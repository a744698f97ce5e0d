#include "reference/extents.h"

#include <algorithm>

namespace hipkiln::reference {

Shape extents_of(const Description& problem, const Tensor& index) {
  if (problem.kind() == OperatorKind::sort) return {std::max<std::int64_t>(problem.get("size"), 1)};
  const Shape& table = problem.tensor(problem.kind() == OperatorKind::backward ? 2 : 0).sizes;
  if (table.empty()) return {1};
  if (problem.signature->attributes.front().name == "dim") {
    return {table[(problem.get("dim") + table.size()) % table.size()]};
  }
  const auto first = table.begin() + problem.get("batch_dims");
  Shape extents(first, first + index.sizes.back());
  // Numbers that share memory must suit every axis.
  if (!strides_nest(index)) extents = {*std::min_element(extents.begin(), extents.end())};
  return extents;
}

std::size_t input_of(const formula::BoundFormula& formula, std::size_t operand) {
  const auto input = std::find_if(formula.inputs.rbegin(), formula.inputs.rend(), [&](auto& each) {
    return each.form != formula::Form::number && each.position <= operand;
  });
  return formula.inputs.rend() - input - 1;
}

std::int64_t least_extent(const formula::BoundFormula& formula, std::size_t input) {
  std::int64_t least = 0;
  formula.each_element([&](const formula::Element& element, const Tensor& tensor, const auto&) {
    for (std::size_t axis = 0; axis < tensor.sizes.size(); ++axis) {
      const auto [is_index, index] = element.subscripts[axis];
      if (!is_index || formula.equation.indices[index].input != input) continue;
      least =
          std::max<std::int64_t>(std::min(least == 0 ? INT64_MAX : least, tensor.sizes[axis]), 1);
    }
  });
  return least;
}

std::int64_t least_size(const Description& problem) {
  std::int64_t least = INT32_MAX;
  for (const std::size_t operand : problem.present()) {
    for (const std::int64_t size : problem.tensor(operand).sizes) least = std::min(least, size);
  }
  return std::max<std::int64_t>(least, 1);
}

}  // namespace hipkiln::reference
