#include "planning/gather.h"

#include "planning/row.h"

namespace hipkiln {

void plan_gather(Schedule& schedule, const Indexing& indexing) {
  using enum Indexing::Operand;
  const DType dtype = indexing.table.dtype;
  Axes rows = canonical(indexing.axes, {kPicked});
  const Axis fastest = take_fastest(rows);
  const bool one_tuple = fastest.strides[kIndex] == 0;
  const Row row(fastest, indexing.with_components(rows),
                {.dtype = dtype,
                 .possible = one_tuple,
                 .operands = {kPicked, kTable},
                 .realign_to = kPicked});

  Layout layout;
  const Count blocks = describe_stream(layout, row, rows, dtype);
  layout.walk("rows", rows, 3)
      .number("index_step", row.step(kIndex))
      .number("output_step", row.step(kPicked))
      .number("input_step", row.step(kTable));
  indexing.describe(layout);
  schedule.add({.name = "Gather",
                .types = {element_type(dtype)},
                .blocks = blocks,
                .arguments = indexing.arguments({indexing.table_address, indexing.picked_address})},
               std::move(layout));
}

}  // namespace hipkiln
