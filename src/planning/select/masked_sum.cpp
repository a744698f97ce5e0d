#include "planning/select/masked_sum.h"

#include <algorithm>

#include "planning/core/row.h"
#include "planning/core/split_output.h"
#include "problem/dtype.h"

namespace hipkiln {
namespace {

using enum kiln::SumWalk::Operand;

constexpr Count kThreads = kiln::kBlockThreads;
constexpr Count kItemsPerThread = 8;

// How a block's threads share the kept and the summed items.
struct Sharing {
  // The packs of `leader` are kept aligned.
  Sharing(Axes axes, DType dtype, std::optional<std::size_t> leader)
      : row(take_row(axes, dtype, leader)), row_summed(row.step(kSum) == 0) {
    for (const Axis& axis : axes) (axis.strides[kSum] == 0 ? summed : kept).push_back(axis);
    kept_items = count_of(kept) * (row_summed ? 1 : row.packs);
    summed_items = count_of(summed) * (row_summed ? row.packs : 1);

    const Count helpers = power_of_two_from(ceil_div(summed_items, kItemsPerThread));
    if (row_summed) {
      along = std::clamp(helpers, std::min<Count>(32, power_of_two_from(row.packs)), kThreads);
      // A small problem is over sooner with fewer items for each thread.
      while (along < std::min(kThreads, summed_items / 2) &&
             kept_items * along < kFullGrid / 2 * kThreads)
        along *= 2;
      // After a short row, the next pack in memory is another kept item's.
      if (row.packs < 8 && !axes.empty() && axes.front().strides[kSum] != 0) {
        along = std::min(along, std::max(power_of_two_from(row.packs),
                                         kThreads / power_of_two_from(axes.front().size)));
      }
    } else {
      // Narrow strips, down to a cache line, make more blocks out of a few columns.
      const Count line = 8 * full_pack_length(dtype) / row.pack_length;
      const Count strip = std::max<Count>(line, kept_items < 4096 ? 8 : 32);
      along = std::min(helpers, kThreads / std::min(strip, power_of_two_from(kept_items)));
    }
    panels = ceil_div(kept_items, kThreads / along);
    span = summed_items;
  }

  // A thread keeps the same columns in every row, unless the row is summed. Only then can its packs
  // be realigned. Otherwise they are made narrower.
  static Row take_row(Axes& axes, DType dtype, std::optional<std::size_t> leader) {
    const Axis fastest = take_fastest(axes);
    Row::Packing packing{.dtype = dtype, .operands = {kMask, kGrad, kRest}};
    if (fastest.strides[kSum] == 0) {
      packing.realign_to = leader.value_or(kGrad);
    } else if (leader) {
      packing.may_be_ragged =
          aligned_length(axes, *leader, packing.most_length) == packing.most_length;
    }
    return {fastest, axes, packing};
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
    layout
        .constant("kUnroll",
                  std::min<Count>(ceil_div(span, along), has_mask && row.pack_length > 2 ? 4 : 8),
                  1)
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

// Adds up the copies that the splits have left at `partials`.
void plan_last_sum(Schedule& schedule, const MaskedSum& problem, const SplitOutput& splits,
                   Argument partials) {
  Axes axes;
  for (const Axis& axis : splits.elements()) {
    axes.push_back(
        {axis.size, {{kGrad, count_of(axes)}, {kSum, axis.strides[kiln::OutputWalk::kOffset]}}});
  }
  axes.push_back({splits.count(), {{kGrad, splits.pitch()}}});
  const DType sum_type = sum_type_of(problem.dtype);
  const Sharing sharing(canonical(axes, {kGrad}), sum_type, kGrad);
  Layout layout = sharing.layout(false, false, false);
  SplitOutput(1).describe(layout);
  add_kernel(schedule,
             {.file = "select/masked_sum.h",
              .name = "MaskedSum",
              .types = {float_type(sum_type), float_type(problem.dtype)},
              .blocks = sharing.panels,
              .arguments = {{"mask", {}},
                            {"grad", partials},
                            {"rest", {}},
                            {"output", problem.sum.address}}},
             std::move(layout));
}

}  // namespace

void plan_masked_sum(Schedule& schedule, const MaskedSum& problem) {
  const View rest = problem.rest.value_or(View());
  Sharing sharing(canonical(axes_over(problem.shape, {{kMask, problem.mask.strides},
                                                      {kGrad, problem.grad.strides},
                                                      {kRest, rest.strides},
                                                      {kSum, problem.sum.strides}}),
                            {kRest, kGrad, kMask}),
                  problem.dtype, problem.rest ? std::optional<std::size_t>(kRest) : std::nullopt);
  sharing.split();

  SplitOutput splits(sharing.splits());
  if (!sharing.row_summed) splits.redirect(sharing.row.axis, kSum);
  splits.redirect(sharing.kept, kSum);
  const Argument partials =
      schedule.reserve(splits.count() * splits.pitch() * width_of(sum_type_of(problem.dtype)));
  Layout layout = sharing.layout(true, problem.wanted, problem.rest.has_value());
  splits.describe(layout);
  add_kernel(schedule,
             {.file = "select/masked_sum.h",
              .name = "MaskedSum",
              .types = {float_type(problem.dtype), float_type(problem.dtype)},
              .blocks = sharing.panels * splits.count(),
              .arguments = {{"mask", problem.mask.address},
                            {"grad", problem.grad.address},
                            {"rest", rest.address},
                            {"output", splits.partial() ? partials : problem.sum.address}}},
             std::move(layout));
  if (splits.partial()) plan_last_sum(schedule, problem, splits, partials);
}

}  // namespace hipkiln
