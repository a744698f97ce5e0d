#include "planning/select/select.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "planning/core/row.h"
#include "planning/select/templates.h"

namespace hipkiln {
namespace {

using enum kiln::SelectWalk::Operand;

Shape strides_of(const std::optional<View>& view) { return view ? view->strides : Shape(); }
Argument address_of(const std::optional<View>& view) { return view ? view->address : Argument(); }

// Whether the operand moves through these axes as through one row, with a step of 1 or 0.
bool is_flat(const Axes& axes, std::size_t operand) {
  Count stride = std::min<Count>(axes.front().strides[operand], 1);
  return std::all_of(axes.begin(), axes.end(), [&](const Axis& axis) {
    return axis.strides[operand] == std::exchange(stride, stride * axis.size);
  });
}

// Whether one flat row would move faster than these rows do. Long rows lose little at their ends.
bool should_flatten(const Axes& axes, const Row& row, DType dtype) {
  constexpr Count kLongStridedRow = 64;
  constexpr Count kLongRaggedRow = 1024;
  if (axes.size() < 2 || !is_flat(axes, kChosen) || !is_flat(axes, kRejected)) return false;
  if (count_of(axes) < kComputeUnits * kiln::kBlockThreads * full_pack_length(dtype)) return false;
  const auto& steps = row.axis.strides;
  if (*std::max_element(steps.begin(), steps.end()) > 1) return row.axis.size < kLongStridedRow;
  return row.ragged ? row.axis.size < kLongRaggedRow : row.pack_length < full_pack_length(dtype);
}

void plan_rows(Schedule& schedule, const Selection& selection, const Axes& axes) {
  Axes rows = axes;
  const Axis fastest = take_fastest(rows);
  Row row(fastest, rows,
          {.dtype = selection.dtype,
           .operands = {kMask, kInput, kOther, kChosen, kRejected},
           .realign_to = selection.chosen ? kChosen : kRejected});

  Layout layout;
  const bool flat = should_flatten(axes, row, selection.dtype);
  Count part_length = flat ? std::gcd(fastest.size, full_pack_length(selection.dtype)) : 1;
  for (const SelectFields& fields : kSelectFields) {
    const bool pieced = flat && !is_flat(axes, fields.operand);
    const Count step = row.step(fields.operand);
    if (pieced && step > 0) {
      part_length = step > 1 ? 1 : aligned_length(rows, fields.operand, part_length);
    }
    layout.number(fields.step, step);
    if (!fields.pieced.empty()) layout.flag(fields.pieced, pieced);
  }
  layout.constant("kPartLength", part_length, 1)
      .divisor("pieced_length", flat ? fastest.size : 0)
      .walk("rows", rows, kOperands);
  if (flat) row = Row(count_of(axes), {}, {.dtype = selection.dtype});
  Kernel kernel = select_kernel(selection, "select/select.h", "Select", layout);
  const Count row_count = flat ? 1 : count_of(rows);
  add_stream(schedule, std::move(kernel), std::move(layout), row, row_count,
             usual_unroll(row, row_count, selection.dtype));
}

}  // namespace

Kernel select_kernel(const Selection& selection, std::string_view file, std::string_view name,
                     Layout& layout) {
  layout.flag("has_input", selection.input.has_value())
      .flag("has_other", selection.other.has_value())
      .flag("has_chosen", selection.chosen.has_value())
      .flag("has_rejected", selection.rejected.has_value());
  return {.file = file,
          .name = name,
          .types = {element_type(selection.dtype)},
          .arguments = {{"tensors.mask", address_of(selection.mask)},
                        {"tensors.input", address_of(selection.input)},
                        {"tensors.other", address_of(selection.other)},
                        {"tensors.chosen", address_of(selection.chosen)},
                        {"tensors.rejected", address_of(selection.rejected)},
                        {"tensors.fill", selection.fill}}};
}

void plan_select(Schedule& schedule, const Selection& selection) {
  if (element_count(selection.shape) == 0) return;
  const Axes axes =
      canonical(axes_over(selection.shape, {{kMask, strides_of(selection.mask)},
                                            {kInput, strides_of(selection.input)},
                                            {kOther, strides_of(selection.other)},
                                            {kChosen, strides_of(selection.chosen)},
                                            {kRejected, strides_of(selection.rejected)}}),
                {kChosen, kRejected});
  if (!plan_tiles(schedule, selection, axes)) plan_rows(schedule, selection, axes);
}

void plan_zeros(Schedule& schedule, DType dtype, const Shape& shape, const View& output) {
  plan_select(schedule, {.dtype = dtype, .shape = shape, .chosen = output});
}

}  // namespace hipkiln
