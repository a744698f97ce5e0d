#include <algorithm>
#include <numeric>

#include "planning/core/row.h"
#include "planning/scatter/order_free/order_free.h"
#include "planning/scatter/order_free/tiling.h"
#include "planning/scatter/strategies.h"

namespace hipkiln {
namespace {

constexpr Count kThreads = kiln::kBlockThreads;

// Each cell also notes its element.
Count cells_in_shared_memory(Count cell_bytes) { return kiln::kSharedBytes / (cell_bytes + 4); }

// A hash table must never fill up.
Count items_for(Count cells) { return power_of_two_from(cells) / 2; }

struct SparseTiles : Tiling {
  explicit SparseTiles(const Scattering& scatter)
      : Tiling(scatter),
        reduction(scatter.reduction, kiln::kTileRoundBits),
        most_cells(cells_in_shared_memory(reduction.cell_bytes())),
        most_items(items_for(most_cells)),
        zeroes(scatter.reduction.writes_all() && inner_count * scatter.update_limit <= most_items) {
    tile = scatter.destination_count;
    zeroes ? choose_tile_to_zero() : choose_rows();
  }

  // Any number of destinations costs the same, so a block takes all of those in its rows.
  void choose_rows() {
    const Count items =
        std::clamp(scatter.update_limit * scatter.row_count / kFullGrid, kThreads, most_items / 2);
    const Count rows = std::max<Count>(std::min(items / scatter.update_limit, INT32_MAX / tile), 1);
    inner = even_part(inner_count, rows);
    outer = std::clamp<Count>(rows / inner_count, 1, outer_count);
  }

  // Large tiles reread the updates less often; a small problem needs small ones to fill a device.
  void choose_tile_to_zero() {
    inner = inner_count;
    const Count row_items = inner * scatter.update_limit;
    const Count turn = kThreads * full_pack_length(scatter.reduction.output);
    const Count most_turns = std::max<Count>(2, row_items / (kThreads / 2));
    const Count size =
        turn * std::clamp<Count>(scatter.elements() / (turn * (kFullGrid / 2)), 1, most_turns);
    if (inner * tile > size) {
      constexpr Count kAligned = 16;
      tile = std::min(
          round_up(even_part(tile, ceil_div(size, inner)), inner < kAligned ? kAligned : 1), tile);
    } else {
      outer = std::clamp<Count>(std::min(size / (inner * tile), most_items / 2 / row_items), 1,
                                outer_count);
    }
  }

  // A table that is a quarter full has short searches.
  [[nodiscard]] Count cells() const { return std::min(round_up(4 * items(), 32), most_cells); }

  OrderFree reduction;
  Count most_cells;
  Count most_items;
  bool zeroes;  // Whether the tiles do. Strips of them could not do it in whole cache lines.
};

}  // namespace

std::optional<Estimate> estimate_sparse(const Scattering& scatter) {
  if (!OrderFree::serves(scatter.reduction, scatter.update_limit)) return std::nullopt;
  const SparseTiles tiling(scatter);
  if (tiling.items() > tiling.most_items || tiling.elements() > INT32_MAX) return std::nullopt;
  const Count blocks = tiling.blocks();
  const bool zeroed_before = scatter.reduction.writes_all() && !tiling.zeroes;
  return Estimate{
      .waits = {{{1, 1900},
                 {zeroed_before, 630},
                 {zeroed_before ? scatter.output_bytes() : 0, 0.000044},
                 {tiling.items(), 1.2},
                 {tiling.items() / tiling.tiles(), 2.9}}},
      .work = {{{blocks, 0.37},
                {blocks * tiling.items(), 0.0011},
                {scatter.terms(), 0.0041},
                {tiling.zeroes ? 0 : scatter.terms() / tiling.inner, 0.0075},
                {std::min(scatter.terms(), scatter.elements()), 0.0041},
                {misses_of(scatter.terms() / std::min(tiling.inner, scatter.stretch_length()),
                           tiling.zeroes ? 1 : scatter.output_bytes()),
                 0.0059}}}};
}

void plan_sparse(Schedule& schedule, const Scattering& scatter) {
  const SparseTiles tiling(scatter);
  const Axes& elements = tiling.numbering.elements;
  const DType dtype = scatter.reduction.output;
  const Argument output = scatter.indexing.table_address;
  if (scatter.reduction.writes_all() && !tiling.zeroes) plan_zeros(schedule, scatter);

  const bool in_packs = tiling.zeroes && tiling.numbering.is_dense();
  Row zeros(tiling.zeroes ? tiling.elements() : 0, {}, {.dtype = dtype, .possible = in_packs});
  const Count common = std::gcd(tiling.elements(), tiling.inner * scatter.destination_count);
  if (in_packs && common % full_pack_length(dtype) != 0) zeros.realign_all();

  const Count most_cells = cells_in_shared_memory(8 * tiling.reduction.words);
  Layout layout;
  zeros.describe(layout);
  tiling.reduction.describe(layout, kiln::kTileRoundBits);
  tiling.describe(layout, elements);
  layout.constant("kDepth", ceil_div(tiling.items(), kThreads), items_for(most_cells) / kThreads)
      .constant("kCells", tiling.cells(), most_cells)
      .number("item_limit", tiling.items())
      .number("cell_count", tiling.cells());
  Kernel kernel{.file = "scatter/order_free/sparse.h",
                .name = "ScatterSparse",
                .types = scatter.reduction.types(),
                .blocks = tiling.blocks(),
                .arguments = tiling.arguments()};
  kernel.arguments.push_back({"output", output});
  add_kernel(schedule, std::move(kernel), std::move(layout));
}

}  // namespace hipkiln
