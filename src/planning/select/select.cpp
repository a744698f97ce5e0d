#include "planning/select/select.h"

#include <algorithm>
#include <numeric>

#include "planning/core/row.h"
#include "problem/dtype.h"

namespace hipkiln {
namespace {

using enum kiln::SelectWalk::Operand;

struct FieldNames {
  std::size_t operand;
  std::string_view step, pitch, turns;
};

constexpr std::array<FieldNames, kOperands> kFieldNames{{
    {kMask, "mask_step", "mask_pitch", "mask_turns"},
    {kInput, "input_step", "input_pitch", "input_turns"},
    {kOther, "other_step", "other_pitch", "other_turns"},
    {kChosen, "chosen_step", "chosen_pitch", "chosen_turns"},
    {kRejected, "rejected_step", "rejected_pitch", "rejected_turns"},
}};

Shape strides_of(const std::optional<View>& view) { return view ? view->strides : Shape(); }
Argument address_of(const std::optional<View>& view) { return view ? view->address : Argument(); }

void add_selection(Schedule& schedule, const Selection& selection, std::string_view file,
                   std::string_view name, Count blocks, Layout layout) {
  layout.flag("has_input", selection.input.has_value())
      .flag("has_other", selection.other.has_value())
      .flag("has_chosen", selection.chosen.has_value())
      .flag("has_rejected", selection.rejected.has_value());
  add_kernel(schedule,
             {.file = file,
              .name = name,
              .types = {element_type(selection.dtype)},
              .blocks = blocks,
              .arguments = {{"mask", address_of(selection.mask)},
                            {"input", address_of(selection.input)},
                            {"other", address_of(selection.other)},
                            {"chosen", address_of(selection.chosen)},
                            {"rejected", address_of(selection.rejected)},
                            {"fill", selection.fill}}},
             std::move(layout));
}

// The fastest axis of an operand for which the first axis is not; 0 if tiles would not pay.
std::size_t crossing_axis(const Axes& axes) {
  constexpr Count kLeastSide = 16;
  constexpr Count kLeastElements = 16384;
  if (count_of(axes) < kLeastElements || axes.front().size < kLeastSide) return 0;
  for (const std::size_t operand : {kInput, kOther, kRejected, kMask}) {
    if (axes.front().strides[operand] <= 1) continue;
    const std::size_t fastest = fastest_axis_of(axes, operand);
    if (fastest != 0 && axes[fastest].size >= kLeastSide) return fastest;
  }
  return 0;
}

bool turns(const Axis& across, const Axis& down, std::size_t operand) {
  return down.strides[operand] != 0 && down.strides[operand] < across.strides[operand];
}

Count turning_bytes(const Axis& across, const Axis& down, DType dtype) {
  Count bytes = 0;
  for (std::size_t operand = 0; operand < kOperands; ++operand) {
    if (turns(across, down, operand)) bytes += operand == kMask ? 1 : width_of(dtype);
  }
  return bytes;
}

// A misaligned pack moves an element at a time, with neighbouring threads far apart. Narrower
// packs that are all aligned do better.
Count aligned_length(const Axis& across, const Axis& down, const Axes& planes, Count length) {
  for (std::size_t operand = 0; operand < kOperands; ++operand) {
    const bool turned = turns(across, down, operand);
    if ((turned ? down : across).strides[operand] == 0) continue;
    length = std::gcd(length, (turned ? across : down).strides[operand]);
    for (const Axis& axis : planes) length = std::gcd(length, axis.strides[operand]);
  }
  return length;
}

void plan_tiles(Schedule& schedule, const Selection& selection, Axes planes, std::size_t crossing) {
  std::swap(planes[1], planes[crossing]);
  Axis across = take_fastest(planes);
  Axis down = take_fastest(planes);

  if (turning_bytes(down, across, selection.dtype) < turning_bytes(across, down, selection.dtype)) {
    std::swap(across, down);
  }
  // A small problem is over sooner in many small tiles, and a small plane leaves a large one empty.
  const Count full_side = width_of(selection.dtype) == 8 ? 32 : 64;
  const Count full_length = full_pack_length(selection.dtype);
  const bool small =
      across.size * down.size * count_of(planes) < 2 * kComputeUnits * full_side * full_side ||
      std::max(across.size, down.size) <= 32;
  const Count side = small ? 32 : full_side;
  const Count tiles_across = ceil_div(across.size, side);
  const Count tiles_down = ceil_div(down.size, side);

  // Blocks that run together should read neighbouring memory.
  Count near_planes = 1;
  for (const Axis& axis : planes) {
    if (axis.strides[kInput] >= down.strides[kInput]) break;
    near_planes *= axis.size;
  }

  Layout layout;
  layout.constant("kSide", side, full_side)
      .constant("kPackLength",
                aligned_length(across, down, planes,
                               small ? std::min<Count>(full_length, 4) : full_length),
                full_length)
      .number("side", side)
      .number("width", across.size)
      .number("height", down.size)
      .divisor("tiles_across", tiles_across)
      .divisor("tiles_down", tiles_down)
      .divisor("near_planes", near_planes)
      .walk("planes", planes, kOperands);
  for (const auto& [operand, step, pitch, turning] : kFieldNames) {
    const bool turned = turns(across, down, operand);
    layout.flag(turning, turned)
        .number(step, (turned ? down : across).strides[operand])
        .number(pitch, (turned ? across : down).strides[operand]);
  }
  add_selection(schedule, selection, "select/tiled.h", "SelectTiled",
                tiles_across * tiles_down * count_of(planes), std::move(layout));
}

void plan_rows(Schedule& schedule, const Selection& selection, Axes rows) {
  const Axis fastest = take_fastest(rows);
  const Row row(fastest, rows,
                {.dtype = selection.dtype,
                 .operands = {kMask, kInput, kOther, kChosen, kRejected},
                 .realign_to = selection.chosen ? kChosen : kRejected});
  Layout layout;
  const Count blocks = describe_stream(layout, row, rows, selection.dtype);
  layout.walk("rows", rows, kOperands);
  for (const FieldNames& names : kFieldNames) layout.number(names.step, row.step(names.operand));
  add_selection(schedule, selection, "select/select.h", "Select", blocks, std::move(layout));
}

}  // namespace

void plan_select(Schedule& schedule, const Selection& selection) {
  if (element_count(selection.shape) == 0) return;
  Axes axes = canonical(axes_over(selection.shape, {{kMask, strides_of(selection.mask)},
                                                    {kInput, strides_of(selection.input)},
                                                    {kOther, strides_of(selection.other)},
                                                    {kChosen, strides_of(selection.chosen)},
                                                    {kRejected, strides_of(selection.rejected)}}),
                        {kChosen, kRejected});
  if (const std::size_t crossing = crossing_axis(axes); crossing != 0) {
    plan_tiles(schedule, selection, std::move(axes), crossing);
  } else {
    plan_rows(schedule, selection, std::move(axes));
  }
}

void plan_zeros(Schedule& schedule, DType dtype, const Shape& shape, const View& output) {
  plan_select(schedule, {.dtype = dtype, .shape = shape, .chosen = output});
}

}  // namespace hipkiln
