#include <algorithm>

#include "planning/scatter/strategies.h"
#include "planning/segments/slice.h"

namespace hipkiln {
namespace {

// The strip and the tile of destinations that one block takes.
struct Share {
  explicit Share(const Scattering& scatter)
      : is_zeroed(zeroes_first(scatter)),
        slice(slice_for_runs(scatter, scatter.reduction.source, 32)) {
    const Count updates = scatter.update_limit;
    const bool writes_all = scatter.reduction.writes_all() && !is_zeroed;
    is_lone = updates == 1 && !writes_all;
    destinations = is_zeroed ? updates : scatter.written_destinations();
    const Count batches = count_of(scatter.batches);

    // Wide strips suit memory, but leave a block few teams. If all updates name one destination,
    // those few take them all, which only a large problem has the time for.
    const Count affordable =
        batches * std::max(updates, destinations) * slice.items() / (32 * updates);
    slice.limit_width(is_lone ? 256 : std::clamp<Count>(power_of_two_from(affordable), 32, 256));

    // A tile gives each team a few updates or zero slices, and fewer if that makes too few blocks.
    const Count columns = batches * slice.strips();
    const Count full_tile =
        (updates > 512 ? 8 : 4) * slice.teams() * destinations / std::max(updates, destinations);
    const Count length =
        std::clamp<Count>(std::min(full_tile, columns * destinations / kComputeUnits), 1,
                          std::min<Count>(destinations, kiln::kMaxRunTile));
    tile = writes_all ? length : 0;
    tiles = ceil_div(destinations, length);
    blocks = columns * tiles;
  }

  bool is_zeroed;  // By an earlier launch.
  bool is_lone;
  Slice slice;
  Count destinations;  // That the kernel writes, at most.
  Count tile;          // 0 if a hash deals the destinations out.
  Count tiles;
  Count blocks;
};

}  // namespace

std::optional<Estimate> estimate_few(const Scattering& scatter) {
  const Count updates = scatter.update_limit;
  if (updates > kiln::kFewUpdates) return std::nullopt;
  const Share share(scatter);
  const Count hits = updates / share.tiles;
  const Count packs = count_of(scatter.batches) * share.slice.items();
  const Count stretches =
      (share.destinations + updates) * scatter.row_count / scatter.stretch_length();
  return Estimate{
      .waits = {{{1, 1200},
                 {!share.is_lone, 810},
                 {updates, 1},
                 {hits, 13},
                 {hits / share.slice.teams(), 5},
                 {share.is_zeroed, 1000},
                 {share.is_zeroed ? scatter.output_bytes() : 0, 0.000092}}},
      .work = {{{share.blocks, 0.81},
                {share.blocks * updates, 0.0011},
                {share.blocks * hits * hits, 0.00026},
                {packs * updates, 0.0025},
                {scatter.reduction.reduce == kiln::kAssign ? 0 : packs * updates, 0.0034},
                {packs * share.destinations, 0.0005},
                {stretches, 0.00041},
                {misses_of(stretches, scatter.output_bytes()), 0.00063}}}};
}

void plan_few(Schedule& schedule, const Scattering& scatter) {
  const Share share(scatter);
  if (share.is_zeroed) plan_zeros(schedule, scatter);
  const Indexing& indexing = scatter.indexing;
  const Count limit = scatter.update_limit;
  const bool long_hits =
      share.tile == 0 && scatter.destination_count > UINT32_MAX / kiln::kFewUpdates;
  Layout layout;
  describe_runs(layout, scatter, share.slice,
                std::min<Count>(limit, share.slice.row.ragged ? 2 : 4), share.blocks);
  layout.constant("kUpdates", limit, kiln::kFewUpdates)
      .constant("kTile", std::max<Count>(share.tile, 1), kiln::kMaxRunTile)
      .constant("kLongHits", long_hits ? 1 : 0, 1)
      .number("tile", share.tile)
      .divisor("tiles", share.tiles)
      .walk("batches", scatter.batches, Scattering::kOperands)
      .walk("updates", scatter.updates, Scattering::kOperands)
      .number("update_limit", limit);
  indexing.describe(layout);
  add_kernel(schedule,
             {.file = "scatter/few.h",
              .name = "ScatterFew",
              .types = scatter.reduction.types(),
              .blocks = share.blocks,
              .arguments = indexing.arguments({{"source", indexing.picked_address},
                                               {"output", indexing.table_address},
                                               {"update_count", bound(scatter.update_count)}})},
             std::move(layout));
}

}  // namespace hipkiln
