#include "planning/slice.h"

#include <algorithm>

namespace hipkiln {
namespace {

using enum Scatter::Operand;

constexpr Count kMaxWidth = 32;

Row take_row(Axes& rows, const Scatter& scatter, Row::Packing packing) {
  const Axis fastest = take_fastest(rows);
  Axes outer = rows;
  for (const Axes* axes : {&scatter.entries, &scatter.batches, &scatter.destinations}) {
    outer.insert(outer.end(), axes->begin(), axes->end());
  }
  packing.operands = {kGrad, kOutput};
  return {fastest, outer, packing};
}

}  // namespace

Slice::Slice(const Scatter& scatter, Row::Packing packing)
    : rows(scatter.slices),
      row(take_row(rows, scatter, std::move(packing))),
      width(std::min(kMaxWidth, items())) {}

void Slice::describe(Layout& layout) const {
  Axes walk;
  for (const Axis& axis : rows) {
    const Count dense = row.axis.size * count_of(walk);
    walk.push_back({axis.size, {axis.strides[kGrad], axis.strides[kOutput], dense}});
  }
  row.describe(layout);
  layout.number("grad_step", row.step(kGrad))
      .number("output_step", row.step(kOutput))
      .walk("slice_rows", walk, 3)
      .number("slice_items", items())
      .divisor("width", width)
      .divisor("strips", strips());
}

Runs::Runs(const Scatter& scatter, Count batch_count)
    : slice(scatter, {.dtype = scatter.dtype, .realign_to = kOutput}),
      destinations(output_walk(scatter.destinations)),
      destination_count(scatter.destination_count),
      entry_count(scatter.entry_count) {
  slice.width = power_of_two_from(slice.width);
  groups = kiln::kBlockThreads / slice.width;

  // A small problem spreads over many blocks, for latency. In a large one each group takes several
  // destinations, which share the cost of finding their runs.
  constexpr Count kSomeBlocks = 128;
  constexpr Count kEnoughBlocks = 2048;
  const Count work = batch_count * destination_count * slice.strips();
  const Count usual_run = std::max<Count>(entry_count / destination_count, 1);
  const Count turns = std::clamp<Count>(work / groups / kEnoughBlocks, 1, ceil_div(8, usual_run));
  tile = usual_run >= std::max<Count>(32, groups / 2)
             ? 1
             : std::clamp<Count>(work / kSomeBlocks, 1, groups) * turns;
  tile = std::min<Count>({tile, destination_count, kiln::kMaxRunTile});
}

void Runs::describe(Layout& layout) const {
  // With few destinations in a tile, most groups are idle and might as well help.
  const Count long_run = tile <= 2 ? 4 : std::max<Count>(32, groups / 2);
  slice.describe(layout);
  layout.constant("kTile", tile, kiln::kMaxRunTile)
      .constant("kUnroll", std::min<Count>(entry_count, 4), 2)
      .walk("destinations", destinations, 1)
      .number("destination_count", destination_count)
      .number("tile", tile)
      .number("groups", groups)
      .number("long_run", long_run)
      .flag("has_long_runs", entry_count > long_run);
}

}  // namespace hipkiln
