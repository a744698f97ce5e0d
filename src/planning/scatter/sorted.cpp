#include <algorithm>

#include "planning/scatter/strategies.h"
#include "planning/segments/slice.h"
#include "planning/sort/sort.h"
#include "problem/dtype.h"

namespace hipkiln {
namespace {

using enum kiln::ScatterWalk::Operand;

// Makes one batch of all: a batch's number becomes the high part of each of its updates' keys.
Scattering without_batches(Scattering scatter) {
  for (const Axis& batch : scatter.batches) {
    scatter.updates.push_back({batch.size,
                               {{kIndex, batch.strides[kIndex]},
                                {kSource, batch.strides[kSource]},
                                {kiln::KeyWalk::kKey, scatter.destination_count}}});
    scatter.destinations.push_back({batch.size, {{kOutput, batch.strides[kOutput]}}});
    scatter.update_count *= batch.size;
    scatter.update_limit *= batch.size;
    scatter.destination_count *= batch.size;
  }
  scatter.batches.clear();
  return scatter;
}

// The sort is stable, so for `assign` it must read each batch's updates in their own order.
Axes in_reading_order(const Scattering& scatter) {
  return scatter.reduction.reduce == kiln::kAssign ? merged(scatter.updates)
                                                   : canonical(scatter.updates, {kIndex, kSource});
}

// What the two kernels that reduce agree on.
struct Chunks {
  void add(Schedule& schedule, Kernel kernel, Layout layout) const {
    layout.number("slice_size", count_of(scatter.slices))
        .divisor("chunk", length)
        .divisor("grain", grain)
        .flag("wide", schedule.wide());
    kernel.arguments.insert(kernel.arguments.begin(), arguments.begin(), arguments.end());
    add_kernel(schedule, std::move(kernel), std::move(layout));
  }

  const Scattering& scatter;
  Count length;
  Count count = ceil_div(scatter.update_count, length);
  Count grain = 1;
  std::vector<NamedArgument> arguments{};
};

void plan_finish(Schedule& schedule, const Chunks& chunks) {
  const Scattering& scatter = chunks.scatter;
  const Reduction& reduction = scatter.reduction;

  // If all updates name one destination, one block takes the parts of every chunk. It gets enough
  // teams that this takes no longer than the rest of the problem.
  const Count bytes = (scatter.update_limit + scatter.written_destinations()) *
                      count_of(scatter.slices) * width_of(reduction.source);
  const Count most_in_turn = std::max<Count>(16, bytes / (2 << 20));
  const Count teams =
      power_of_two_from(2 * ceil_div(scatter.update_limit, chunks.length) / most_in_turn);
  const Slice slice = slice_for_runs(scatter, reduction.output,
                                     std::clamp<Count>(kiln::kBlockThreads / teams, 4, 256));
  const Count stretch = 2 * slice.teams();  // A team then has four parts, which it loads together.
  const Count part_blocks = ceil_div(chunks.count - 1, stretch) * slice.strips();

  Count tile = 0;
  Count zero_blocks = 0;
  if (reduction.writes_all()) {
    tile =
        std::min(8 * slice.teams(), slice.strips() * scatter.destination_count / (kFullGrid / 2));
    tile =
        std::clamp<Count>(tile, 1, std::min<Count>(scatter.destination_count, kiln::kMaxRunTile));
    zero_blocks = ceil_div(scatter.destination_count, tile) * slice.strips();
  }
  if (part_blocks + zero_blocks == 0) return;

  Layout layout;
  describe_runs(layout, scatter, slice, width_of(reduction.output) <= 2 ? 2 : 4);
  layout.constant("kTile", tile, kiln::kMaxRunTile).number("tile", tile).number("stretch", stretch);
  chunks.add(schedule,
             {.file = "segments/finish.h",
              .name = "ScatterFinish",
              .types = reduction.finishing_types(),
              .blocks = part_blocks + zero_blocks,
              .arguments = {{"boundary_count", bound(chunks.count - 1)},
                            {"part_blocks", bound(part_blocks)}}},
             std::move(layout));
}

}  // namespace

std::optional<Estimate> estimate_sorted(const Scattering& batched) {
  const Scattering scatter = without_batches(batched);
  const Count updates = scatter.update_limit;
  const Count destinations = scatter.written_destinations();
  const SortMethod sort(updates, scatter.destination_count);
  const Count packs = slice_for_runs(scatter, scatter.reduction.source, 32).items();
  const Count stretches =
      (updates + destinations) * count_of(scatter.slices) / batched.stretch_length();
  const Count source_bytes = batched.terms() * width_of(scatter.reduction.source);
  return Estimate{.waits = sum_of({{1, 3500},
                                   {source_bytes, 0.000073},
                                   {sort.launches, 2700},
                                   {sort.is_short ? updates : 0, 0.92},
                                   {sort.is_short ? 0 : updates * sort.digits, 0.015}}),
                  .work = sum_of({{updates, 0.019},
                                  {updates * packs, 0.0017},
                                  {destinations, 0.00036},
                                  {destinations * packs, 0.0016},
                                  {stretches, 0.0029},
                                  {misses_of(stretches, batched.output_bytes()), 0.0082}})};
}

void plan_sorted(Schedule& schedule, const Scattering& batched) {
  const Scattering scatter = without_batches(batched);
  const Reduction& reduction = scatter.reduction;
  const Count updates = scatter.update_limit;
  const Count destinations = scatter.destination_count;
  const SortedList list =
      plan_sort(schedule, scatter.indexing, in_reading_order(scatter), updates, destinations);

  // A block reduces a chunk, and at worst one more takes a part of every chunk. Chunks as long as
  // the square root of the list keep both short. But elements that lie apart share cache lines with
  // other updates, and short chunks keep the device at work on few of those.
  const Slice slice = slice_for_runs(scatter, reduction.source, 32);
  const Count root =
      batched.stretch_length() > 1 || scatter.slices.empty() ? Count{1} << bits_in(updates) / 2 : 0;
  Chunks chunks{scatter, slice.teams() * std::max<Count>(8, round_up(root / slice.teams(), 4))};

  // Starts are kept for fewer keys than there are updates, so workspace follows the index count.
  const bool searches = reduction.writes_all() && !list.starts;
  if (searches) chunks.grain = power_of_two_from(4 * destinations / updates);
  const Count start_count = searches ? ceil_div(destinations, chunks.grain) + 1 : 0;
  const Count search_blocks = ceil_div(start_count, kiln::kBlockThreads);
  const Count parts = 2 * (chunks.count - 1);
  chunks.arguments = {
      {"sorted.updates", list.updates},
      {"sorted.starts", list.starts.value_or(reserve_list(schedule, start_count))},
      {"sorted.parts", schedule.reserve(parts * slice.size() * reduction.value_bytes())},
      {"sorted.part_counts", schedule.reserve(reduction.reduce == kiln::kMean ? 4 * parts : 0)},
      {"sorted.output", scatter.indexing.table_address}};

  Layout layout;
  describe_runs(layout, scatter, slice, 4);
  layout.number("search_blocks", search_blocks).number("start_count", start_count);
  chunks.add(schedule,
             {.file = "segments/chunks.h",
              .name = "ScatterChunks",
              .types = reduction.types(),
              .blocks = search_blocks + chunks.count * slice.strips(),
              .arguments = {{"source", scatter.indexing.picked_address},
                            {"update_count", bound(scatter.update_count)}}},
             std::move(layout));
  plan_finish(schedule, chunks);
}

}  // namespace hipkiln
