#include "planning/segments/slice.h"

#include <algorithm>

#include "problem/dtype.h"

namespace hipkiln {
namespace {

using enum kiln::ScatterWalk::Operand;

Row take_row(Axes& rows, const Segments& segments, Row::Packing packing) {
  const Axis fastest = take_fastest(rows);
  Axes outer = rows;
  for (const Axes* axes : {&segments.updates, &segments.batches, &segments.destinations}) {
    outer.insert(outer.end(), axes->begin(), axes->end());
  }
  packing.operands = {kSource, kOutput};
  return {fastest, outer, packing};
}

}  // namespace

Slice::Slice(const Segments& segments, Row::Packing packing)
    : rows(segments.slices), row(take_row(rows, segments, std::move(packing))) {}

void Slice::limit_width(Count most) {
  constexpr Count kLinePacks = 8;  // Strips that end within a cache line would share it.
  width =
      items() <= most ? items() : std::min(most, round_up(even_part(items(), most), kLinePacks));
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

Slice slice_for_runs(const Segments& segments, DType dtype, Count most_width) {
  constexpr Count kMostLength =
      8;  // Each element takes up to 8 bytes of registers and shared memory.
  Slice slice(segments, {.dtype = dtype,
                         .most_length = std::min(full_pack_length(dtype), kMostLength),
                         .realign_to = kOutput});
  slice.limit_width(most_width);
  return slice;
}

bool zeroes_first(const Segments& segments) {
  constexpr Count kWorthALaunch = 1 << 21;
  constexpr Count kLeastStretchBytes = 64;
  if (!segments.reduction.writes_all() || segments.destination_count < segments.update_limit)
    return false;
  // Every plan asks, so a small output is spared the cutting of its slice into packs.
  const Count slices = count_of(segments.batches) * segments.destination_count;
  if (slices * count_of(segments.slices) < kWorthALaunch) return false;
  const Slice slice = slice_for_runs(segments, segments.reduction.output, 1);
  const Count width = width_of(segments.reduction.output);
  const Count stretch = segments.stretch_length();
  const bool is_narrow = slice.row.pack_length * width <= 4;
  const bool is_scattered = stretch < slice.size() && stretch * width < kLeastStretchBytes;
  return (is_narrow || is_scattered) && slices * slice.items() >= kWorthALaunch;
}

void describe_runs(Layout& layout, const Segments& segments, const Slice& slice, Count unroll,
                   Count blocks) {
  // Reading ahead takes registers. That pays if all blocks still run at once, or each is short.
  const bool is_brief = blocks <= 3 * kComputeUnits || segments.update_limit <= kiln::kFewUpdates;
  segments.reduction.describe(layout);
  slice.describe(layout);
  layout.constant("kUnroll", unroll, 2)
      .constant("kReadsAhead", is_brief && segments.reduction.start == kiln::kFromSelf ? 1 : 0, 0)
      .walk("destinations", output_walk(segments.destinations), kiln::OutputWalk::kOperands)
      .number("destination_count", segments.destination_count)
      .divisor("teams", slice.teams());
}

}  // namespace hipkiln
