#include "planning/scatter/slice.h"

#include <algorithm>

namespace hipkiln {
namespace {

using enum kiln::ScatterWalk::Operand;

Row take_row(Axes& rows, const Scattering& scatter, Row::Packing packing) {
  const Axis fastest = take_fastest(rows);
  Axes outer = rows;
  for (const Axes* axes : {&scatter.updates, &scatter.batches, &scatter.destinations}) {
    outer.insert(outer.end(), axes->begin(), axes->end());
  }
  packing.operands = {kSource, kOutput};
  return {fastest, outer, packing};
}

}  // namespace

Slice::Slice(const Scattering& scatter, Row::Packing packing)
    : rows(scatter.slices), row(take_row(rows, scatter, std::move(packing))) {}

void Slice::limit_width(Count most) {
  constexpr Count kLinePacks = 8;  // Strips that end within a cache line would share it.
  width = items() <= most
              ? items()
              : std::min(most, round_up(ceil_div(items(), ceil_div(items(), most)), kLinePacks));
}

void Slice::describe(Layout& layout) const {
  using Walk = kiln::SliceWalk;
  Axes walk;
  for (const Axis& axis : rows) {
    const Count dense = row.axis.size * count_of(walk);
    walk.push_back({axis.size,
                    {{Walk::kSource, axis.strides[kSource]},
                     {Walk::kOutput, axis.strides[kOutput]},
                     {Walk::kDense, dense}}});
  }
  row.describe(layout);
  layout.number("source_step", row.step(kSource))
      .number("output_step", row.step(kOutput))
      .walk("slice_rows", walk, Walk::kOperands)
      .divisor("slice_items", items())
      .divisor("width", width)
      .divisor("strips", strips());
}

Slice slice_for_runs(const Scattering& scatter, DType dtype, Count most_width) {
  constexpr Count kMostLength =
      8;  // Each element takes up to 8 bytes of registers and shared memory.
  Slice slice(scatter, {.dtype = dtype,
                        .most_length = std::min(full_pack_length(dtype), kMostLength),
                        .realign_to = kOutput});
  slice.limit_width(most_width);
  return slice;
}

void describe_runs(Layout& layout, const Scattering& scatter, const Slice& slice, Count unroll) {
  scatter.reduction.describe(layout);
  slice.describe(layout);
  layout.constant("kUnroll", unroll, 2)
      .walk("destinations", output_walk(scatter.destinations), kiln::OutputWalk::kOperands)
      .number("destination_count", scatter.destination_count)
      .divisor("teams", slice.teams());
}

}  // namespace hipkiln
