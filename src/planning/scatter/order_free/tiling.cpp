#include "planning/scatter/order_free/tiling.h"

namespace hipkiln {

using enum kiln::ScatterWalk::Operand;

Tiling::Tiling(const Scattering& scatter)
    : scatter(scatter),
      numbering(scatter),
      inner_count(count_of(numbering.inner)),
      outer_count(count_of(numbering.outer)) {}

Count Tiling::near() const {
  const Count step = least_stride_of(scatter.updates, kSource);
  if (least_stride_of(numbering.outer, kSource) < step) return inner * outer;
  return least_stride_of(numbering.inner, kSource) < step ? inner : 1;
}

Count Tiling::stack_pitch() const {
  // Rows that follow each other have the count of updates in their strides already.
  const bool exact = outer_count > 1 || near() < inner;
  return ceil_div(exact ? scatter.update_count : scatter.update_limit, splits);
}

void Tiling::describe(Layout& layout, const Axes& output) const {
  layout.walk("rows", scatter.rows(), kOperands)
      .walk("updates", scatter.updates, kOperands)
      .walk("elements", output, kiln::OutputWalk::kOperands)
      .number("destination_count", scatter.destination_count)
      .number("inner_count", inner_count)
      .number("tile_outer", outer)
      .number("tile", tile)
      .divisor("tile_inner", inner)
      .divisor("tiles", tiles())
      .divisor("strips", strips())
      .divisor("splits", splits)
      .divisor("near", near())
      .divisor("stack_pitch", stack_pitch());
  scatter.indexing.describe(layout);
}

std::vector<NamedArgument> Tiling::arguments() const {
  return scatter.indexing.arguments(
      {{"terms.source", scatter.indexing.picked_address},
       {"terms.outer_count", bound(outer_count)},
       {"terms.update_count", bound(scatter.update_count)},
       {"terms.span", bound(ceil_div(scatter.update_count, splits))}});
}

}  // namespace hipkiln
