#include "planning/scatter/fill.h"

#include <algorithm>

#include "planning/core/row.h"

namespace hipkiln {

using enum kiln::ScatterWalk::Operand;

bool updates_agree(const Indexing& indexing) {
  return std::none_of(indexing.axes.begin(), indexing.axes.end(), [](const Axis& axis) {
    return axis.size > 1 && axis.strides[kOutput] == 0 && axis.strides[kSource] != 0;
  });
}

void plan_fill(Schedule& schedule, const Indexing& indexing) {
  // Neighbouring threads write neighbouring slots if there are any, and else read neighbouring
  // tuples.
  const Count between_destinations =
      least_stride_of(indexing.components, Indexing::Component::kStride);
  Axes rows = canonical(indexing.axes, {kOutput});
  if (least_stride_of(rows, kOutput) >= between_destinations)
    rows = canonical(rows, {kIndex, kOutput});
  const Axis fastest = take_fastest(rows);
  rows = canonical(std::move(rows), {kIndex, kOutput});

  const DType dtype = indexing.table.dtype;
  const Row row(fastest, indexing.with_components(rows),
                {.dtype = dtype,
                 .possible = fastest.strides[kIndex] == 0 && fastest.strides[kOutput] == 1,
                 .operands = {kOutput, kSource},
                 .realign_to = kOutput});
  Layout layout;
  layout.walk("rows", rows, kOperands)
      .number("index_step", row.step(kIndex))
      .number("source_step", row.step(kSource))
      .number("output_step", row.step(kOutput));
  indexing.describe(layout);
  add_stream(schedule,
             {.file = "scatter/fill.h",
              .name = "Fill",
              .types = {element_type(dtype)},
              .arguments = indexing.arguments(
                  {{"source", indexing.picked_address}, {"output", indexing.table_address}})},
             std::move(layout), row, count_of(rows), usual_unroll(row, count_of(rows), dtype));
}

}  // namespace hipkiln
