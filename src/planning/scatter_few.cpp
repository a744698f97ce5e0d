#include "planning/scatter.h"
#include "planning/slice.h"
#include "problem/dtype.h"

namespace hipkiln {

bool plan_scatter_few(Schedule& schedule, const Scatter& scatter) {
  if (scatter.entry_count > kiln::kFewEntries) return false;
  const Indexing& indexing = scatter.indexing;
  const Count batch_count = count_of(scatter.batches);
  const Runs runs(scatter, batch_count);
  const Count blocks = batch_count * runs.tiles() * runs.slice.strips();

  // Every block reads every index, which must not cost much more than its own work.
  constexpr Count kFewBlocks = 1024;
  const Count index_bytes =
      scatter.entry_count * std::ssize(indexing.components) * width_of(indexing.index.dtype);
  const Count rows = runs.tile + scatter.entry_count / runs.tiles();
  const Count own_bytes = rows * runs.slice.width * runs.slice.row.lanes * width_of(scatter.dtype);
  if (blocks > kFewBlocks && index_bytes > 2 * own_bytes) return false;

  Layout layout;
  runs.describe(layout);
  layout.constant("kEntries", scatter.entry_count, kiln::kFewEntries)
      .divisor("tiles", runs.tiles())
      .walk("batches", scatter.batches, 3)
      .walk("entries", scatter.entries, 2)
      .number("entry_count", scatter.entry_count);
  indexing.describe(layout);
  schedule.add({.name = "ScatterFew",
                .types = {float_type(scatter.dtype)},
                .blocks = blocks,
                .arguments = indexing.arguments({indexing.picked_address, indexing.table_address})},
               std::move(layout));
  return true;
}

}  // namespace hipkiln
