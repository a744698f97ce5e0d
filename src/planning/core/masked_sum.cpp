#include "planning/core/masked_sum.h"

#include <algorithm>

#include "planning/core/row.h"
#include "problem/dtype.h"

namespace hipkiln {
namespace {

using enum kiln::SumWalk::Operand;

constexpr Count kThreads = kiln::kBlockThreads;
constexpr Count kItemsPerThread = 8;

// How a block's threads share the kept and the summed items.
struct Sharing {
  Sharing(Axes axes, DType dtype) : row(take_row(axes, dtype)), row_summed(row.step(kSum) == 0) {
    for (const Axis& axis : axes) (axis.strides[kSum] == 0 ? summed : kept).push_back(axis);
    kept_items = count_of(kept) * (row_summed ? 1 : row.packs);
    summed_items = count_of(summed) * (row_summed ? row.packs : 1);

    const Count helpers = power_of_two_from(ceil_div(summed_items, kItemsPerThread));
    if (row_summed) {
      along = std::clamp(helpers, std::min<Count>(32, power_of_two_from(row.packs)), kThreads);
    } else {
      // Narrow strips make more blocks out of a few columns.
      const Count strip = kept_items < 4096 ? 8 : 32;
      along = std::min(helpers, kThreads / std::min(strip, power_of_two_from(kept_items)));
    }
    panels = ceil_div(kept_items, kThreads / along);
    span = summed_items;
  }

  static Row take_row(Axes& axes, DType dtype) {
    const Axis fastest = take_fastest(axes);
    return {fastest, axes, {.dtype = dtype, .operands = {kMask, kGrad, kRest}}};
  }

  // Shares long sums among blocks. It takes several full grids, so that the last is a small part.
  void split() {
    const Count wanted = std::min(4 * kFullGrid / panels, summed_items / (along * kItemsPerThread));
    if (wanted >= 4) span = round_up(ceil_div(summed_items, wanted), along);
  }

  [[nodiscard]] Count splits() const { return ceil_div(summed_items, span); }

  [[nodiscard]] Layout layout(bool has_mask, bool wanted, bool has_rest) const {
    Layout layout;
    row.describe(layout);
    layout.constant("kUnroll", std::min<Count>(ceil_div(span, along), has_mask ? 4 : 8), 1)
        .number("mask_step", row.step(kMask))
        .number("grad_step", row.step(kGrad))
        .number("rest_step", row.step(kRest))
        .number("sum_step", row.step(kSum))
        .flag("row_summed", row_summed)
        .walk("kept", kept, kOperands)
        .walk("summed", summed, kOperands)
        .number("kept_items", kept_items)
        .number("summed_items", summed_items)
        .divisor("across", kThreads / along)
        .divisor("along", along)
        .divisor("panels", panels)
        .number("span", span)
        .flag("has_mask", has_mask)
        .flag("wanted", wanted)
        .flag("has_rest", has_rest);
    return layout;
  }

  Row row;
  bool row_summed;
  Axes kept;
  Axes summed;
  Count kept_items;
  Count summed_items;
  Count along;
  Count panels;
  Count span;
};

}  // namespace

void plan_masked_sum(Schedule& schedule, const MaskedSum& problem) {
  const View rest = problem.rest.value_or(View());
  Sharing sharing(canonical(axes_over(problem.shape, {{kMask, problem.mask.strides},
                                                      {kGrad, problem.grad.strides},
                                                      {kRest, rest.strides},
                                                      {kSum, problem.sum.strides}}),
                            {kRest, kGrad, kMask}),
                  problem.dtype);
  sharing.split();

  SplitOutput output(schedule, problem.dtype, problem.sum.address, sharing.splits());
  if (!sharing.row_summed) output.redirect(sharing.row.axis, kSum);
  output.redirect(sharing.kept, kSum);
  output.add({.file = "core/masked_sum.h",
              .name = "MaskedSum",
              .types = {float_type(problem.dtype), float_type(problem.dtype)},
              .blocks = sharing.panels * sharing.splits(),
              .arguments = {{"mask", problem.mask.address},
                            {"grad", problem.grad.address},
                            {"rest", rest.address}}},
             sharing.layout(true, problem.wanted, problem.rest.has_value()));
}

void SplitOutput::redirect(Axis& axis, std::size_t operand) {
  if (!partial()) return;
  const Count dense = count_of(axes_);
  axes_.push_back({axis.size, {{kGrad, dense}, {kSum, axis.strides.at(operand)}}});
  axis.strides.at(operand) = dense;
}

void SplitOutput::redirect(Axes& axes, std::size_t operand) {
  for (Axis& axis : axes) redirect(axis, operand);
}

void SplitOutput::add(Kernel kernel, Layout layout) {
  const DType sum_type = sum_type_of(dtype_);
  const Count pitch = partial() ? count_of(axes_) : 0;
  const Argument sums =
      partial() ? schedule_.reserve(splits_ * pitch * width_of(sum_type)) : output_;
  kernel.arguments.push_back({"output", sums});
  layout.flag("partial", partial()).number("split_pitch", pitch);
  add_kernel(schedule_, std::move(kernel), std::move(layout));
  if (!partial()) return;

  axes_.push_back({splits_, {{kGrad, pitch}}});
  const Sharing finish(canonical(axes_, {kGrad}), sum_type);
  SplitOutput(schedule_, dtype_, output_, 1)
      .add({.file = "core/masked_sum.h",
            .name = "MaskedSum",
            .types = {float_type(sum_type), float_type(dtype_)},
            .blocks = finish.panels,
            .arguments = {{"mask", {}}, {"grad", sums}, {"rest", {}}}},
           finish.layout(false, false, false));
}

}  // namespace hipkiln
