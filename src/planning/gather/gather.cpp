#include "planning/gather/gather.h"

#include <algorithm>

#include "planning/core/row.h"
#include "problem/dtype.h"

namespace hipkiln {

namespace {

using enum kiln::GatherWalk::Operand;

// Updates that pick from the same part of a large table find it in the cache only if they run
// close together in time. So rows are cut into strips, and all updates of a strip go first.
void order_for_reuse(Row& row, Axes& rows, const Indexing& indexing) {
  constexpr Count kCacheBytes = 8 << 20;
  const auto is_update = [](const Axis& axis) { return axis.strides[kInput] == 0; };
  Axes updates;
  std::copy_if(rows.begin(), rows.end(), std::back_inserter(updates), is_update);
  const Count choices = count_of(indexing.components);
  if (row.step(kInput) == 0 || 4 * count_of(updates) < choices) return;

  const Count pack_bytes = row.pack_length * width_of(indexing.table.dtype);
  const Count wanted = kCacheBytes / choices / pack_bytes / 32 * 32;
  if (wanted * pack_bytes < 512 || row.packs < 2 * wanted) return;
  const Count strips = ceil_div(row.packs, wanted);
  const Count packs = round_up(ceil_div(row.packs, strips), 32);
  row.ragged |= strips * packs != row.packs;
  row.packs = packs;
  rows.insert(std::stable_partition(rows.begin(), rows.end(), is_update),
              {strips, {{kFirstPack, packs}}});
}

}  // namespace

void plan_gather(Schedule& schedule, const Indexing& indexing) {
  const DType dtype = indexing.table.dtype;
  Axes rows = canonical(indexing.axes, {kOutput});
  const Axis fastest = take_fastest(rows);
  const bool one_tuple = fastest.strides[kIndex] == 0;
  Row row(fastest, indexing.with_components(rows),
          {.dtype = dtype,
           .possible = one_tuple,
           .operands = {kOutput, kInput},
           .realign_to = kOutput});

  order_for_reuse(row, rows, indexing);

  Layout layout;

  layout.walk("rows", rows, kOperands)
      .number("index_step", row.step(kIndex))
      .number("output_step", row.step(kOutput))
      .number("input_step", row.step(kInput));
  indexing.describe(layout);
  // A thread waits twice, for indices and for data, so loads that overlap are worth a smaller grid.
  add_stream(schedule,
             {.file = "gather/gather.h",
              .name = "Gather",
              .types = {element_type(dtype)},

              .arguments = indexing.arguments(
                  {{"input", indexing.table_address}, {"output", indexing.picked_address}})},
             std::move(layout), row, count_of(rows), dtype, 2 * kComputeUnits);
}

}  // namespace hipkiln
