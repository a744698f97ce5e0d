#include "planning/core/row.h"

#include <algorithm>
#include <numeric>

#include "problem/dtype.h"

namespace hipkiln {

Count aligned_length(const Axes& outer, std::size_t operand, Count pack_length) {
  for (const Axis& axis : outer) pack_length = std::gcd(pack_length, axis.strides[operand]);
  return pack_length;
}

Count full_pack_length(DType dtype) { return kiln::kPackBytes / width_of(dtype); }

Row::Row(const Axis& axis, const Axes& outer, const Packing& packing)
    : axis(axis), generic_pack_length(packing.most_length), packs(axis.size) {
  if (!packing.possible) return;
  const Count full = packing.most_length;
  Count aligned = std::gcd(full, axis.size);
  for (const std::size_t operand : packing.operands) {
    if (step(operand) > 1) return;  // Single elements keep neighbouring threads closest.
    if (step(operand) == 1) aligned = aligned_length(outer, operand, aligned);
  }
  // A row that is not aligned for full packs can still use them, with a short one at each end and
  // two reads for each misaligned one. That pays only if the row is long, and later
  // if the aligned packs are half as good already.
  const Count long_row = full * (aligned * width_of(packing.dtype) < 8 ? 32 : 128);
  ragged =
      packing.may_be_ragged && aligned < full && axis.size >= (outer.empty() ? full : long_row);
  realign = ragged && packing.realign_to && aligned_length(outer, *packing.realign_to, full) < full;
  pack_length = ragged ? full : aligned;
  packs = ceil_div(axis.size + (realign ? pack_length - 1 : 0), pack_length);
}

void Row::realign_all() {
  ragged = realign = true;
  pack_length = generic_pack_length;
  packs = ceil_div(axis.size + pack_length - 1, pack_length);
}

void Row::describe(Layout& layout) const {
  layout.constant("kPackLength", pack_length, generic_pack_length)
      .number("row_length", axis.size)
      .number("pack_length", pack_length)
      .divisor("packs", packs)
      .flag("ragged", ragged)
      .flag("realign", realign);
}

Count usual_unroll(const Row& row, Count rows, DType dtype, Count least_grid) {
  Count unroll = std::min<Count>(full_pack_length(dtype) / row.pack_length, 4);
  while (unroll > 1 && row.packs * rows < unroll * kiln::kBlockThreads * least_grid) unroll /= 2;
  return unroll;
}

void add_stream(Schedule& schedule, Kernel kernel, Layout layout, Row row, Count rows,
                Count unroll) {
  const Count items = row.packs * rows;
  kernel.blocks = ceil_div(items, unroll * kiln::kBlockThreads);
  kernel.arguments.push_back({"stream.items", bound(items)});
  kernel.arguments.push_back({"stream.row_length", bound(row.axis.size)});

  if (rows == 1) row.axis.size = row.packs = 1;
  row.describe(layout);
  layout.flag("one_row", rows == 1).number("repeat", unroll).constant("kUnroll", unroll, 1);
  add_kernel(schedule, std::move(kernel), std::move(layout));
}

}  // namespace hipkiln
