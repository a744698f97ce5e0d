#include "planning/core/row.h"

#include <algorithm>
#include <numeric>

#include "problem/dtype.h"

namespace hipkiln {
namespace {

// The most lanes that keep each of this operand's rows aligned, if its first one is.
Count aligned_lanes(const Axes& outer, std::size_t operand, Count lanes) {
  for (const Axis& axis : outer) lanes = std::gcd(lanes, axis.strides[operand]);
  return lanes;
}

}  // namespace

Count lanes_of(DType dtype) { return kiln::kPackBytes / width_of(dtype); }

Row::Row(const Axis& axis, const Axes& outer, const Packing& packing)
    : axis(axis), generic_lanes(packing.max_lanes), packs(axis.size) {
  if (!packing.possible) return;
  const Count full = packing.max_lanes;
  Count aligned = std::gcd(full, axis.size);
  for (const std::size_t operand : packing.operands) {
    if (step(operand) > 1) return;  // Single elements keep neighbouring threads closest.
    if (step(operand) == 1) aligned = aligned_lanes(outer, operand, aligned);
  }
  // Full packs pay for their short ends, and for cutting misaligned reads, only in a long row.
  const Count long_row = full * (aligned * width_of(packing.dtype) < 8 ? 32 : 128);
  ragged = aligned < full && axis.size >= (outer.empty() ? full : long_row);
  realign = ragged && packing.realign_to && aligned_lanes(outer, *packing.realign_to, full) < full;
  lanes = ragged ? full : aligned;
  packs = ceil_div(axis.size + (realign ? lanes - 1 : 0), lanes);
}

void Row::describe(Layout& layout) const {
  layout.constant("kLanes", lanes, generic_lanes)
      .number("row_length", axis.size)
      .number("lanes", lanes)
      .divisor("packs", packs)
      .flag("ragged", ragged)
      .flag("realign", realign);
}

Count describe_stream(Layout& layout, const Row& row, const Axes& rows, DType dtype) {
  // A thread moves 16 bytes, unless that leaves too few blocks to fill a device.
  constexpr Count kEnoughBlocks = 1024;
  const Count items = row.packs * count_of(rows);
  Count repeat = std::min<Count>(lanes_of(dtype) / row.lanes, 4);
  while (repeat > 1 && items < repeat * kiln::kBlockThreads * kEnoughBlocks) repeat /= 2;
  row.describe(layout);
  layout.number("items", items).number("repeat", repeat).constant("kUnroll", repeat, 1);
  return ceil_div(items, repeat * kiln::kBlockThreads);
}

}  // namespace hipkiln
