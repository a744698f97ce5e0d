#include <algorithm>

#include "planning/scatter/merge.h"
#include "planning/scatter/order_free/order_free.h"
#include "planning/scatter/order_free/tiling.h"
#include "planning/scatter/strategies.h"

namespace hipkiln {
namespace {

constexpr Count kThreads = kiln::kBlockThreads;
constexpr Count kRound = Count{1} << kiln::kTileRoundBits;
constexpr Count kMostCopies = 32;  // Copies are combined within a wave.

struct CellTiles : Tiling {
  explicit CellTiles(const Scattering& scatter)
      : Tiling(scatter),
        reduction(scatter.reduction, kiln::kTileRoundBits),
        capacity(kiln::kSharedBytes / reduction.cell_bytes() / kThreads * kThreads) {
    choose_tile();
    choose_splits();
    choose_rows();
    choose_copies();
  }

  // A small problem is spread over the device, down to one of these for each thread.
  static Count share_of(Count total, Count most) {
    return std::clamp(power_of_two_from(total) / (kFullGrid / 2), kThreads, most);
  }

  // The rows whose updates make one round, and whose cells fit.
  [[nodiscard]] Count rows_for(Count updates) const {
    return std::min(share_of(scatter.update_limit * scatter.row_count, kRound / 2) / updates,
                    share_of(2 * scatter.elements(), capacity) / scatter.destination_count);
  }

  // Wide tiles read and write whole cache lines, but each tile of a row reads all of its updates.
  void choose_tile() {
    const Count updates = scatter.update_limit;
    const Count destinations = scatter.destination_count;
    constexpr Count kLine = 32;
    constexpr Count kSector = 8;
    const auto rereads_much = [&](Count width) {
      return width * destinations > capacity && width * updates > kRound / 2;
    };
    const auto leaves_device_idle = [&](Count width) {
      return width * updates > 2 * kRound && scatter.row_count < width * kComputeUnits &&
             destinations > 64;
    };
    Count width = std::max(kLine, rows_for(updates));
    while (width > kSector / 2 && rereads_much(width)) width /= 2;
    while (width > kSector && leaves_device_idle(width)) width /= 2;
    const bool fits = inner_count <= 2 * width && inner_count * destinations <= capacity;
    inner = fits ? inner_count : std::min(inner_count, width);

    const Count cells = std::max(share_of(2 * scatter.elements(), capacity), 4 * inner * updates);
    tile = even_part(destinations, std::max<Count>(std::min(cells, capacity) / inner, 1));
  }

  // Splits cost a launch and a copy of the output each, so they must save several rounds.
  void choose_splits() {
    const Count items = inner * scatter.update_limit;
    const Count blocks = outer_count * strips() * tiles();
    if (items <= 2 * kRound) return;
    // Half a full grid of these runs at once. A grid should be just that, or else many times that.
    const Count at_once = kFullGrid / 2;
    const bool fits = 4 * (at_once / blocks * blocks) >= 3 * at_once;
    const Count to_fill =
        std::min((fits ? 1 : 8) * at_once / blocks, items / std::max(kRound, 2 * inner * tile));
    const Count to_spread = std::min(2 * kComputeUnits / blocks, 2 * items / kRound);
    splits = std::max({Count{1}, to_fill, to_spread, scatter.update_limit >> kiln::kExactTermBits});
  }

  void choose_rows() {
    if (strips() * tiles() * splits > 1) return;
    outer = std::clamp<Count>(rows_for(scatter.update_count) / inner, 1, outer_count);
  }

  // The lanes of a wave that read one row should seldom meet in a cell.
  void choose_copies() {
    const Count lanes = std::min(kMostCopies / std::min(near(), kMostCopies), stack_pitch());
    while (2 * copies <= lanes && copies * tile < 2 * lanes &&
           2 * cells() <= std::min(capacity, std::max(items() / 2, kThreads))) {
      copies *= 2;
    }
  }

  [[nodiscard]] Count cells() const { return elements() * copies; }
  [[nodiscard]] Count rounds() const { return ceil_div(items(), kRound); }

  OrderFree reduction;
  Count capacity;
  Count copies = 1;
};

}  // namespace

std::optional<Estimate> estimate_tile(const Scattering& scatter) {
  if (!OrderFree::serves(scatter.reduction, scatter.update_limit)) return std::nullopt;
  const CellTiles tiling(scatter);
  if (tiling.items() > INT32_MAX) return std::nullopt;
  const double blocks = static_cast<double>(tiling.blocks());
  const double items = blocks * static_cast<double>(tiling.items());
  const double cells = blocks * static_cast<double>(tiling.cells());
  const double claims = tiling.reduction.claims ? 1 : 0;
  const double rounds = static_cast<double>(tiling.items()) / kRound;
  const Count stretches = tiling.strips() > 1 ? scatter.elements() / tiling.inner : 0;
  const bool split = tiling.splits > 1;
  return Estimate{
      .waits = {{{1, 1600},
                 {split, 1400},
                 {rounds, 860},
                 {claims * rounds, 210},
                 {tiling.cells(), 0.047},
                 {split ? cells : 0, 0.0025}}},
      .work = {{{blocks, 0.49},
                {items, 0.0011},
                {scatter.terms(), 0.00032},
                {claims * static_cast<double>(scatter.terms()), 0.0006},
                {tiling.strips() > 1 ? items / static_cast<double>(tiling.inner) : 0, 0.0068},
                {cells, 0.00081},
                {claims * cells * static_cast<double>(tiling.rounds() - 1), 0.0014},
                {(tiling.reduction.words > 1 || !scatter.reduction.adds()) ? scatter.terms() : 0,
                 0.0017},
                {misses_of(stretches, scatter.output_bytes()), 0.018}}}};
}

void plan_tile(Schedule& schedule, const Scattering& scatter) {
  const CellTiles tiling(scatter);
  Axes elements = tiling.numbering.elements;
  SplitOutput splits(tiling.splits);
  splits.redirect(elements, kiln::OutputWalk::kOffset);

  const Count most_cells = kiln::kSharedBytes / (8 * tiling.reduction.words);
  Layout layout;
  layout.constant("kDepth", ceil_div(std::min(tiling.items(), kRound), kThreads), kRound / kThreads)
      .constant("kOwned", ceil_div(tiling.cells(), kThreads), most_cells / kThreads)
      .divisor("copies", tiling.copies)
      .flag("several_rounds", tiling.rounds() > 1);
  tiling.reduction.describe(layout, kiln::kTileRoundBits);
  tiling.describe(layout, merged(elements));
  add_splittable(schedule,
                 {.file = "scatter/order_free/tile.h",
                  .name = "ScatterTile",
                  .types = scatter.reduction.types(),
                  .blocks = tiling.blocks(),
                  .arguments = tiling.arguments()},
                 std::move(layout), scatter.reduction, splits, scatter.indexing.table_address);
}

}  // namespace hipkiln
