#include <algorithm>

#include "planning/scatter/scatter.h"
#include "planning/scatter/slice.h"
#include "problem/dtype.h"

namespace hipkiln {

bool plan_scatter_few(Schedule& schedule, const Scatter& scatter) {
  const Count entries = scatter.entry_count;
  const Count destinations = scatter.destination_count;
  if (entries > kiln::kFewEntries || !scatter.slices_run_fastest()) return false;
  const Indexing& indexing = scatter.indexing;
  const Count batch_count = count_of(scatter.batches);

  // Wide strips suit memory, but leave few groups to share a long run. Only a large problem can
  // afford one.
  Slice slice = slice_for_runs(scatter, 32);
  const Count affordable =
      batch_count * std::max(entries, destinations) * slice.items() / (32 * entries);
  slice.limit_width(std::clamp<Count>(power_of_two_from(affordable), 32, 256));

  // A tile gives each group a few entries or zero slices, and fewer if that makes too few blocks.
  constexpr Count kSomeBlocks = 128;
  const Count columns = batch_count * slice.strips();
  const Count full_tile =
      (entries > 512 ? 8 : 4) * slice.groups() * destinations / std::max(entries, destinations);
  const Count tile = std::clamp<Count>(std::min(full_tile, columns * destinations / kSomeBlocks), 1,
                                       std::min<Count>(destinations, kiln::kMaxRunTile));
  const Count tiles = ceil_div(destinations, tile);
  const Count blocks = columns * tiles;

  // Every block reads every index, which must not cost much more than its own work.
  constexpr Count kFewBlocks = 1024;
  const Count index_bytes =
      entries * std::ssize(indexing.components) * width_of(indexing.index.dtype);
  const Count own_bytes =
      (tile + entries / tiles) * slice.width * slice.row.lanes * width_of(scatter.dtype);
  if (blocks > kFewBlocks && index_bytes > 2 * own_bytes) return false;

  Layout layout;
  describe_runs(layout, scatter, slice, std::min<Count>(entries, slice.row.ragged ? 2 : 4));
  layout.constant("kEntries", entries, kiln::kFewEntries)
      .constant("kTile", tile, kiln::kMaxRunTile)
      .number("tile", tile)
      .divisor("tiles", tiles)
      .walk("batches", scatter.batches, 3)
      .walk("entries", scatter.entries, 2)
      .number("entry_count", scatter.entry_count);
  indexing.describe(layout);
  add_kernel(schedule,
             {.file = "scatter/few.h",
              .name = "ScatterFew",
              .types = {float_type(scatter.dtype)},
              .blocks = blocks,
              .arguments = indexing.arguments(
                  {{"grad", indexing.picked_address}, {"output", indexing.table_address}})},
             std::move(layout));
  return true;
}

}  // namespace hipkiln
