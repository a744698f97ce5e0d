#include <algorithm>

#include "planning/scatter/slice.h"
#include "planning/scatter/strategies.h"
#include "problem/dtype.h"

namespace hipkiln {

bool plan_scatter_few(Schedule& schedule, const Scatter& scatter) {
  const Count updates = scatter.update_count;
  const Count destinations = scatter.destination_count;
  if (updates > kiln::kFewUpdates || !scatter.slices_run_fastest()) return false;
  const Indexing& indexing = scatter.indexing;
  const Count batch_count = count_of(scatter.batches);

  // Wide strips suit memory, but leave a block few teams. If all updates name one destination,
  // those few add them all, which only a large problem has the time for.
  Slice slice = slice_for_runs(scatter, 32);
  const Count affordable =
      batch_count * std::max(updates, destinations) * slice.items() / (32 * updates);
  slice.limit_width(std::clamp<Count>(power_of_two_from(affordable), 32, 256));

  // A tile gives each team a few updates or zero slices, and fewer if that makes too few blocks.

  const Count columns = batch_count * slice.strips();
  const Count full_tile =
      (updates > 512 ? 8 : 4) * slice.teams() * destinations / std::max(updates, destinations);
  const Count tile = std::clamp<Count>(std::min(full_tile, columns * destinations / kComputeUnits),
                                       1, std::min<Count>(destinations, kiln::kMaxRunTile));
  const Count tiles = ceil_div(destinations, tile);
  const Count blocks = columns * tiles;

  // Every block reads every index, which must not cost much more than its own work.

  const Count index_bytes =
      updates * std::ssize(indexing.components) * width_of(indexing.index.dtype);
  const Count own_bytes =
      (tile + updates / tiles) * slice.width * slice.row.pack_length * width_of(scatter.dtype);
  if (blocks > kFullGrid && index_bytes > 2 * own_bytes) return false;

  Layout layout;
  describe_runs(layout, scatter, slice, std::min<Count>(updates, slice.row.ragged ? 2 : 4));
  layout.constant("kUpdates", updates, kiln::kFewUpdates)
      .constant("kTile", tile, kiln::kMaxRunTile)
      .number("tile", tile)
      .divisor("tiles", tiles)
      .walk("batches", scatter.batches, Scatter::kOperands)
      .walk("updates", scatter.updates, Scatter::kOperands)
      .number("update_count", scatter.update_count);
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
