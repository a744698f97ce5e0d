#include "planning/select/mask_gradient.h"

#include <utility>

#include "planning/core/masked_sum.h"
#include "planning/select/select.h"

namespace hipkiln {
namespace {

// Whether one pass can read the first and write the second without striding through either.
bool run_alike(const Shape& shape, const View& grad, const View& rest) {
  using enum kiln::SumWalk::Operand;
  const Axes axes =
      canonical(axes_over(shape, {{kGrad, grad.strides}, {kRest, rest.strides}}), {kRest});
  return axes.front().strides[kGrad] == 0 || fastest_axis_of(axes, kGrad) == 0;
}

}  // namespace

void plan_mask_gradient(const Description& problem, Schedule& schedule,
                        const MaskGradient& operands) {
  const auto& [dtype, shape, strides] = problem.tensor(operands.grad);
  const View mask = view_of(problem, schedule, operands.mask, shape).value();
  const View grad = view_of(problem, schedule, operands.grad, shape).value();

  Selection full{.dtype = dtype, .shape = shape, .mask = mask, .input = grad};
  std::vector<MaskedSum> sums;
  for (const bool wanted : {true, false}) {
    const std::optional<std::size_t> operand = wanted ? operands.where_true : operands.where_false;
    if (!operand || !problem.tensors.at(*operand)) continue;
    const Shape& sizes = problem.tensor(*operand).sizes;
    const View output = view_of(problem, schedule, *operand, shape).value();
    if (element_count(shape) == 0) {
      plan_zeros(schedule, dtype, sizes, view_of(problem, schedule, *operand, sizes).value());
    } else if (element_count(sizes) == element_count(shape)) {
      (wanted ? full.chosen : full.rejected) = output;
    } else {
      sums.push_back({dtype, shape, mask, grad, wanted, output});
    }
  }

  for (MaskedSum& sum : sums) {
    std::optional<View>& rest = sum.wanted ? full.rejected : full.chosen;
    if (rest && run_alike(shape, grad, *rest)) sum.rest = std::exchange(rest, std::nullopt);
    plan_masked_sum(schedule, sum);
  }
  // This goes last, because it may overwrite the gradient that the sums read.
  if (full.chosen || full.rejected) plan_select(schedule, full);
}

}  // namespace hipkiln
