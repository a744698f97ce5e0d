#include <algorithm>

#include "planning/scatter/merge.h"
#include "planning/scatter/strategies.h"
#include "planning/segments/slice.h"
#include "problem/dtype.h"

namespace hipkiln {
namespace {

using enum kiln::ScatterWalk::Operand;

// The strip of the table that a block keeps, its copies, and the blocks that share the updates.
struct Copies {
  // A pack's values take 16 bytes, which leaves room for every thread's copy of a few destinations.
  explicit Copies(const Scattering& scatter)
      : scatter(scatter),
        short_list(scatter.update_limit <= kiln::kFewUpdates),
        slice(scatter, {.dtype = scatter.reduction.source,
                        .most_length = kiln::kPackBytes / scatter.reduction.value_bytes(),
                        .possible = !short_list || scatter.row_count > 1024}) {
    const Count updates = scatter.update_limit;
    slice.limit_width(1);
    slice.limit_width(std::min<Count>(32, capacity() / copy_size()));

    // A short list is not worth a second launch; narrower strips with more copies share it instead.
    const Count turn = short_list ? 2 : 8;  // The updates for each copy, at least.
    while (short_list && slice.width > 1 && most() * turn < updates && columns() < kComputeUnits) {
      slice.limit_width(slice.width / 2);
    }
    count = std::min(most(), ceil_div(updates, turn));
    if (count > 32 && count % 2 == 0) --count;  // Spreads the final reads over the memory banks.

    // A split must add many more updates than it has values to clear and to write.
    const Count least_span =
        short_list ? updates : turn * std::max(count, scatter.destination_count);
    splits = std::min(ceil_div(updates, least_span), ceil_div(kFullGrid / 2, columns()));
  }

  [[nodiscard]] Count copy_size() const {
    return scatter.destination_count * slice.width *
           (slice.row.pack_length + (scatter.reduction.writes_all() ? 0 : 1));
  }
  [[nodiscard]] Count capacity() const {
    return kiln::kSharedBytes / scatter.reduction.value_bytes();
  }
  [[nodiscard]] Count most() const { return std::min(slice.teams(), capacity() / copy_size()); }
  [[nodiscard]] Count columns() const { return count_of(scatter.batches) * slice.strips(); }
  [[nodiscard]] Count blocks() const { return columns() * splits; }

  // The updates that each copy gets, of this many.
  [[nodiscard]] Count turns(Count updates) const { return ceil_div(updates, splits * count); }

  const Scattering& scatter;
  bool short_list;
  Slice slice;
  Count count;
  Count splits;
};

}  // namespace

std::optional<Estimate> estimate_table(const Scattering& scatter) {
  constexpr Count kMostDestinations = 256;
  constexpr Count kMostTurns = 1 << 24;  // A count is kept in a float.
  if (scatter.destination_count > kMostDestinations || scatter.update_limit > kMostPositions) {
    return std::nullopt;
  }
  const Copies copies(scatter);
  const Count turns = copies.turns(scatter.update_limit);
  if (turns > kMostTurns) return std::nullopt;
  const Count values = copies.count * copies.copy_size();
  const Count busy_waves = ceil_div(copies.count * copies.slice.width, 32);
  const Count stretches = scatter.row_count == 1 ? 0 : scatter.terms() / scatter.stretch_length();
  // Where batches interleave, each block reads one term of a sector.
  const bool interleave =
      least_stride_of(scatter.batches, kSource) <
      std::min(least_stride_of(scatter.updates, kSource), least_stride_of(scatter.slices, kSource));
  const Count strided = interleave ? scatter.terms() : 0;
  return Estimate{.waits = {{{1, 1600},
                             {copies.splits > 1, 980},
                             {turns, 78},
                             {copies.count, 3.9},
                             {values, 0.083}}},
                  .work = {{{copies.blocks(), 0.98},
                            {copies.blocks() * turns, 0.39},
                            {copies.blocks() * turns * busy_waves, 0.0019},
                            {copies.blocks() * values, 0.0002},
                            {copies.blocks() * copies.count, 0.0078},
                            {stretches, 0.00077},
                            {copies.slice.row.pack_length == 1 ? scatter.terms() : 0, 0.00063},
                            {strided, 0.004},
                            {misses_of(strided, scatter.source_bytes()), 0.01}}}};
}

void plan_table(Schedule& schedule, const Scattering& scatter) {
  Copies copies(scatter);
  Slice& slice = copies.slice;
  const Indexing& indexing = scatter.indexing;
  Axes destinations = scatter.destinations;
  Axes batches = scatter.batches;
  SplitOutput splits(copies.splits);
  splits.redirect(slice.row.axis, kOutput);
  for (Axes* axes : {&slice.rows, &destinations, &batches}) splits.redirect(*axes, kOutput);

  Layout layout;
  scatter.reduction.describe(layout);
  slice.describe(layout);
  layout.constant("kValues", copies.count * copies.copy_size(), copies.capacity())
      .constant("kUnroll",
                copies.blocks() < kComputeUnits
                    ? std::min<Count>(copies.turns(scatter.update_limit), 16)
                    : 4,
                4)
      .walk("batches", batches, Scattering::kOperands)
      .walk("updates", scatter.updates, Scattering::kOperands)
      .walk("destinations", output_walk(destinations), kiln::OutputWalk::kOperands)
      .number("destination_count", scatter.destination_count)
      .number("copies", copies.count)
      .divisor("splits", copies.splits);
  indexing.describe(layout);
  add_splittable(schedule,
                 {.file = "scatter/table.h",
                  .name = "ScatterTable",
                  .types = scatter.reduction.types(),
                  .blocks = copies.blocks(),
                  .arguments = indexing.arguments(
                      {{"source", indexing.picked_address},
                       {"update_count", bound(scatter.update_count)},
                       {"span", bound(copies.turns(scatter.update_count) * copies.count)}})},
                 std::move(layout), scatter.reduction, splits, indexing.table_address);
}

}  // namespace hipkiln
