#include <algorithm>

#include "planning/scatter/slice.h"
#include "planning/scatter/sort/sort.h"
#include "planning/scatter/strategies.h"
#include "problem/dtype.h"

namespace hipkiln {
namespace {

using enum kiln::ScatterWalk::Operand;

// Makes one batch of all: a batch's number becomes the high part of each of its updates' keys.
Scatter without_batches(Scatter scatter) {
  for (const Axis& batch : scatter.batches) {
    scatter.updates.push_back({batch.size,
                               {{kIndex, batch.strides[kIndex]},
                                {kGrad, batch.strides[kGrad]},
                                {kiln::KeyWalk::kKey, scatter.destination_count}}});
    scatter.destinations.push_back({batch.size, {{kOutput, batch.strides[kOutput]}}});
    scatter.update_count *= batch.size;
    scatter.destination_count *= batch.size;
  }
  scatter.batches.clear();
  return scatter;
}

// What the two summing kernels agree on.
struct Chunks {
  void add(Schedule& schedule, std::string_view file, std::string_view name, Count blocks,
           Layout layout) const {
    layout.number("slice_size", count_of(scatter.slices))
        .divisor("chunk", length)
        .divisor("grain", grain)
        .flag("wide", schedule.wide());
    add_kernel(schedule,
               {.file = file,
                .name = name,
                .types = {float_type(scatter.dtype)},
                .blocks = blocks,
                .arguments = arguments},
               std::move(layout));
  }

  const Scatter& scatter;
  Count length;
  Count count = ceil_div(scatter.update_count, length);
  Count grain = 1;
  std::vector<NamedArgument> arguments{};
};

void plan_finish(Schedule& schedule, const Chunks& chunks) {
  const Scatter& scatter = chunks.scatter;

  // If all updates name one destination, one block adds the parts of every chunk. It gets enough
  // teams that this takes no longer than the rest of the problem.
  const Count bytes = (scatter.update_count + scatter.destination_count) *
                      count_of(scatter.slices) * width_of(scatter.dtype);
  const Count most_in_turn = std::max<Count>(16, bytes / (2 << 20));
  const Count teams = power_of_two_from(2 * chunks.count / most_in_turn);
  const Slice slice =
      slice_for_runs(scatter, std::clamp<Count>(kiln::kBlockThreads / teams, 4, 256));

  const Count tile = std::clamp<Count>(
      std::min<Count>(8 * slice.teams(),
                      slice.strips() * scatter.destination_count / (kFullGrid / 2)),
      1, std::min<Count>(scatter.destination_count, kiln::kMaxRunTile));
  Layout layout;
  describe_runs(layout, scatter, slice, width_of(scatter.dtype) == 2 ? 2 : 4);
  layout.constant("kTile", tile, kiln::kMaxRunTile).number("tile", tile);
  chunks.add(schedule, "scatter/finish.h", "ScatterFinish",
             ceil_div(scatter.destination_count, tile) * slice.strips(), std::move(layout));
}

}  // namespace

void plan_scatter_sorted(Schedule& schedule, const Scatter& batched) {
  const Scatter scatter = without_batches(batched);
  const Count updates = scatter.update_count;
  const Count destinations = scatter.destination_count;
  const SortedList list = plan_sort(schedule, scatter.indexing,
                                    canonical(scatter.updates, {kIndex, kGrad}), destinations);

  // A block adds up a chunk, and at worst one more adds a part of every chunk. Chunks as long as
  // the square root of the list keep both short.
  const Slice slice = slice_for_runs(scatter, 32);
  const Count root = Count{1} << bits_in(updates) / 2;
  Chunks chunks{scatter, slice.teams() * std::max<Count>(8, round_up(root / slice.teams(), 4))};

  // Starts are kept for fewer keys than there are updates, so workspace follows the index count.
  if (!list.starts) chunks.grain = power_of_two_from(4 * destinations / updates);
  const Count start_count = ceil_div(destinations, chunks.grain) + 1;
  const Count search_blocks = list.starts ? 0 : ceil_div(start_count, kiln::kBlockThreads);
  const Count part_bytes = slice.size() * width_of(sum_type_of(scatter.dtype));
  chunks.arguments = {{"updates", list.updates},
                      {"starts", list.starts ? *list.starts : reserve_list(schedule, start_count)},
                      {"parts", schedule.reserve(2 * (chunks.count - 1) * part_bytes)},
                      {"grad", scatter.indexing.picked_address},
                      {"output", scatter.indexing.table_address}};

  Layout layout;
  describe_runs(layout, scatter, slice, 4);
  layout.number("search_blocks", search_blocks)
      .number("start_count", start_count)
      .number("update_count", updates);
  chunks.add(schedule, "scatter/chunks.h", "ScatterChunks",
             search_blocks + chunks.count * slice.strips(), std::move(layout));
  plan_finish(schedule, chunks);
}

}  // namespace hipkiln
