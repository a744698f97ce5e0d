#include "planning/select/mask_gradient.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "planning/select/masked_sum.h"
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

// A sum reads in the gradient's order. A large mask that runs across it is copied into that order
// first, which tiles do faster than the sum could stride through it.
View mask_for_sums(Schedule& schedule, const Shape& shape, const View& mask, const View& grad) {
  using enum kiln::SumWalk::Operand;
  constexpr Count kWorthALaunch = 1 << 20;
  const Axes axes =
      canonical(axes_over(shape, {{kMask, mask.strides}, {kGrad, grad.strides}}), {kGrad});
  if (count_of(axes) < kWorthALaunch || axes.front().strides[kMask] <= 1) return mask;

  std::vector<std::size_t> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return grad.strides[a] < grad.strides[b]; });
  Shape sizes(shape.size(), 1);
  View copy{.strides = Shape(shape.size())};
  for (const std::size_t axis : order) {
    if (mask.strides[axis] == 0) continue;
    copy.strides[axis] = element_count(sizes);
    sizes[axis] = shape[axis];
  }
  copy.address = schedule.reserve(element_count(sizes));
  plan_select(schedule, {.dtype = DType::boolean, .shape = sizes, .other = mask, .chosen = copy});
  return copy;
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

  const View summed_mask = sums.empty() ? mask : mask_for_sums(schedule, shape, mask, grad);
  for (MaskedSum& sum : sums) {
    sum.mask = summed_mask;
    std::optional<View>& rest = sum.wanted ? full.rejected : full.chosen;
    if (rest && run_alike(shape, grad, *rest)) sum.rest = std::exchange(rest, std::nullopt);
    plan_masked_sum(schedule, sum);
  }
  // This goes last, because it may overwrite the gradient that the sums read.
  if (full.chosen || full.rejected) plan_select(schedule, full);
}

}  // namespace hipkiln
