#include <algorithm>

#include "planning/scatter.h"
#include "planning/slice.h"
#include "planning/sort.h"
#include "problem/dtype.h"

namespace hipkiln {
namespace {

using enum Scatter::Operand;

// Makes one batch of all: a batch's number becomes the high part of each of its entries' keys.
Scatter without_batches(Scatter scatter) {
  for (const Axis& batch : scatter.batches) {
    scatter.entries.push_back(
        {batch.size, {batch.strides[kIndex], batch.strides[kGrad], scatter.destination_count}});
    scatter.destinations.push_back({batch.size, {0, 0, batch.strides[kOutput]}});
    scatter.entry_count *= batch.size;
    scatter.destination_count *= batch.size;
  }
  scatter.batches.clear();
  return scatter;
}

}  // namespace

void plan_scatter_sorted(Schedule& schedule, const Scatter& scatter) {
  const Scatter flat = without_batches(scatter);
  const Count entry_count = flat.entry_count;
  const Runs runs(flat, 1);
  const SortedList list = plan_sort(
      schedule, flat.indexing, canonical(flat.entries, {kIndex, kGrad}), flat.destination_count);

  // Starts are kept for fewer keys than there are entries, so workspace follows the index count.
  const Count grain = list.starts ? 1 : power_of_two_from(4 * flat.destination_count / entry_count);
  const Count start_count = ceil_div(flat.destination_count, grain) + 1;
  const Count search_blocks = list.starts ? 0 : ceil_div(start_count, kiln::kBlockThreads);

  // The longest run leaves one block about as many loose entries to add as sums of chunks.
  constexpr Count kEnoughBlocks = 1024;
  const Count chunk = std::max<Count>(Count{1} << (bits_in(entry_count) - 1) / 2, 64);
  const Count chunks = entry_count / chunk;
  const Count spread = std::clamp<Count>(kEnoughBlocks / (chunks + 1), 1, runs.slice.strips());

  const std::vector<Argument> arguments{
      list.keys,
      list.sources,
      list.starts ? *list.starts : reserve_list(schedule, start_count),
      schedule.reserve(chunks * runs.slice.size() * width_of(sum_type_of(flat.dtype))),
      flat.indexing.picked_address,
      flat.indexing.table_address};
  const auto add = [&](std::string_view name, Count blocks, Layout layout) {
    layout.number("slice_size", runs.slice.size())
        .divisor("chunk", chunk)
        .divisor("grain", grain)
        .flag("wide", schedule.wide());
    schedule.add(
        {.name = name, .types = {float_type(flat.dtype)}, .blocks = blocks, .arguments = arguments},
        std::move(layout));
  };

  if (search_blocks + chunks > 0) {
    Slice slice = runs.slice;
    slice.row.realign = false;  // Sums of chunks have no one output to follow.
    Layout layout;
    slice.describe(layout);
    layout.constant("kUnroll", 8, 2)
        .number("groups", runs.groups)
        .divisor("spread", spread)
        .number("search_blocks", search_blocks)
        .number("start_count", start_count)
        .number("entry_count", entry_count)
        .number("destination_count", flat.destination_count);
    add("ScatterChunks", search_blocks + chunks * spread, std::move(layout));
  }
  Layout layout;
  runs.describe(layout);
  layout.constant("kPartialUnroll", width_of(flat.dtype) == 2 ? 2 : 4, 1);
  add("ScatterSorted", runs.tiles() * runs.slice.strips(), std::move(layout));
}

}  // namespace hipkiln
