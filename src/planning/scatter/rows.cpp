#include <algorithm>

#include "planning/core/masked_sum.h"
#include "planning/core/row.h"
#include "planning/scatter/strategies.h"

namespace hipkiln {
namespace {

using enum kiln::ScatterWalk::Operand;

// Slots are permuted among this many neighbours.
constexpr Count kPermutedSlots = 8;

// Which rows, destinations and updates one block takes.
struct Blocking {
  explicit Blocking(const Scatter& scatter) : rows(scatter.rows()), row_count(count_of(rows)) {
    writes_across = least_stride_of(rows, kOutput) < least_stride_of(scatter.destinations, kOutput);
    reads_across = least_stride_of(rows, kGrad) < least_stride_of(scatter.updates, kGrad);
    choose_tile(scatter);
    choose_span(scatter);
  }

  void choose_tile(const Scatter& scatter) {
    const Count updates = scatter.update_count;
    const Count destinations = scatter.destination_count;
    const Count capacity = scatter.shared_sums();
    const auto tiles_for = [&](Count rows_at_once) {
      if (rows_at_once * destinations <= capacity) return Count{1};
      return ceil_div(destinations, capacity / rows_at_once / 16 * 16);
    };
    // Where rows are neighbours in memory a block takes several, if rereading updates is cheap.
    block_rows = writes_across || reads_across ? std::min<Count>(row_count, 32) : 1;
    const Count most_tiles = writes_across ? 1 + destinations / 4 / updates : 1;
    while (block_rows > 1 && tiles_for(block_rows) > most_tiles) block_rows /= 2;
    tiles = tiles_for(block_rows);
    tile = tiles == 1 ? destinations : round_up(ceil_div(destinations, tiles), 16);
    tiles = ceil_div(destinations, tile);
    if (tiles > 1) return;

    const Count spread = std::max(row_count / (2 * kComputeUnits), 32 / updates);
    const Count room = capacity / 2 / std::max(tile, updates);
    block_rows = std::clamp(std::min(spread, room), block_rows, row_count);
  }

  // A few long rows are split, as long as a split's updates outnumber its sums.
  void choose_span(const Scatter& scatter) {
    const Count least_span = std::max(1024 / block_rows, scatter.destination_count);
    const Count wanted = std::min(kFullGrid / unsplit_blocks(), scatter.update_count / least_span);
    span = ceil_div(scatter.update_count, wanted >= 4 ? wanted : 1);
    splits = ceil_div(scatter.update_count, span);
  }

  [[nodiscard]] Count unsplit_blocks() const { return ceil_div(row_count, block_rows) * tiles; }

  Axes rows;
  Count row_count;
  bool writes_across;
  bool reads_across;
  Count block_rows = 1;
  Count tile = 1;
  Count tiles = 1;
  Count span = 1;
  Count splits = 1;
};

// Each tile reads all of its rows' updates, and a block adds its own one wave at a time.
bool is_slow(const Scatter& scatter, const Blocking& blocking) {
  const bool rereads = blocking.tiles > 4 + 4 * scatter.destination_count / scatter.update_count;
  const bool serial = blocking.block_rows * blocking.span > 8192 &&
                      blocking.unsplit_blocks() * blocking.splits < kComputeUnits;
  return rereads || serial;
}

Row packed_tile(const Scatter& scatter, const Blocking& blocking, const Axes& destinations) {
  Axes outer = blocking.rows;
  if (blocking.tiles > 1) outer.push_back({blocking.tiles, {{kOutput, blocking.tile}}});
  const bool consecutive = destinations.size() == 1 && !blocking.writes_across;
  Row row({blocking.tile, {{kOutput, least_stride_of(destinations, kOutput)}}}, outer,
          {.dtype = scatter.dtype,
           .possible = consecutive,
           .operands = {kOutput},
           .realign_to = blocking.splits == 1 ? std::optional(kOutput) : std::nullopt});
  row.ragged |= scatter.destination_count % blocking.tile != 0;
  return row;
}

}  // namespace

bool plan_scatter_rows(Schedule& schedule, const Scatter& scatter) {
  if (scatter.slices_run_fastest()) return false;
  Blocking blocking(scatter);
  if (is_slow(scatter, blocking)) return false;

  const Indexing& indexing = scatter.indexing;
  Axes destinations = scatter.destinations;
  SplitOutput output(schedule, scatter.dtype, indexing.table_address, blocking.splits);
  output.redirect(blocking.writes_across ? blocking.rows : destinations, kOutput);
  output.redirect(blocking.writes_across ? destinations : blocking.rows, kOutput);

  const Count slots = blocking.block_rows * blocking.tile;
  const Count block_updates = blocking.block_rows * blocking.span;

  Layout layout;
  packed_tile(scatter, blocking, destinations).describe(layout);
  layout.constant("kSlots", round_up(slots, kPermutedSlots), scatter.shared_sums())
      .constant("kDepth", std::min<Count>(ceil_div(block_updates, kiln::kBlockThreads), 8), 2)
      .walk("rows", blocking.rows, Scatter::kOperands)
      .walk("updates", scatter.updates, Scatter::kOperands)
      .walk("destinations", output_walk(destinations), kiln::OutputWalk::kOperands)
      .number("row_count", blocking.row_count)
      .number("update_count", scatter.update_count)
      .number("destination_count", scatter.destination_count)
      .divisor("block_rows", blocking.block_rows)
      .number("tile", blocking.tile)
      .divisor("tiles", blocking.tiles)
      .divisor("span", blocking.span)
      .divisor("splits", blocking.splits)
      .number("slot_bits", bits_in(round_up(slots, kPermutedSlots) - 1))
      .flag("reads_across_rows", blocking.reads_across)
      .flag("writes_across_rows", blocking.writes_across);
  indexing.describe(layout);
  output.add({.file = "scatter/rows.h",
              .name = "ScatterRows",
              .types = {float_type(scatter.dtype)},
              .blocks = blocking.unsplit_blocks() * blocking.splits,
              .arguments = indexing.arguments({{"grad", indexing.picked_address}})},
             std::move(layout));
  return true;
}

}  // namespace hipkiln
