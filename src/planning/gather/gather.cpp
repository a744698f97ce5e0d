#include "planning/gather/gather.h"

#include <algorithm>
#include <cmath>

#include "planning/core/row.h"
#include "problem/dtype.h"

namespace hipkiln {

namespace {

using enum kiln::GatherWalk::Operand;

// Updates that pick from the same part of a large table find it in the cache only if they run
// close together in time. So the table is taken in parts: strips of long rows, or else slabs.

bool is_update(const Axis& axis) {
  return axis.strides[kInput] == 0 && axis.strides[kFirstPack] == 0;
}

Count update_count(const Axes& rows) {
  Count count = 1;
  for (const Axis& axis : rows) count *= is_update(axis) ? axis.size : 1;
  return count;
}

// Cuts the rows into strips of about so many packs, and has all updates of a strip go first.
void cut_into_strips(Row& row, Axes& rows, Count wanted) {
  const Count strips = ceil_div(row.packs, wanted);
  const Count packs = round_up(ceil_div(row.packs, strips), 32);
  row.ragged |= strips * packs != row.packs;
  row.packs = packs;
  rows.insert(std::stable_partition(rows.begin(), rows.end(), is_update),
              {strips, {{kFirstPack, packs}}});
}

// The packs in a strip of the whole table that fits the cache, if such strips pay.
std::optional<Count> cached_strip(const Row& row, const Axes& rows, const Indexing& indexing) {
  constexpr Count kStripBytes = 8 << 20;
  const Count choices = count_of(indexing.components);
  if (row.step(kInput) == 0 || 4 * update_count(rows) < choices) return std::nullopt;

  const Count pack_bytes = row.pack_length * width_of(indexing.table.dtype);
  const Count wanted = kStripBytes / choices / pack_bytes / 32 * 32;
  if (wanted * pack_bytes < 512 || row.packs < 2 * wanted) return std::nullopt;
  return wanted;
}

// The offsets that tuples can select lie below this.
Count reach_of(const Indexing& indexing) {
  Count reach = 1;
  for (const Axis& component : indexing.components) {
    reach += (component.size - 1) * component.strides[Indexing::Component::kStride];
  }
  return reach;
}

// The bytes of a batch's table, and those of a tuple for each of its rows.
struct Footprint {
  Footprint(const Row& row, const Indexing& indexing) {
    const Count choices = count_of(indexing.components);
    table = std::min(choices * row.axis.size, reach_of(indexing)) * width_of(indexing.table.dtype);
    tuples = choices * std::ssize(indexing.components) * width_of(indexing.index.dtype);
  }

  Count table;
  Count tuples;
};

bool can_take_slabs(const Row& row) { return row.step(kInput) == 1 && row.step(kIndex) == 0; }

// The limits are where an H100 starts to gain.
bool slabs_pay(const Row& row, const Axes& rows, const Indexing& indexing) {
  const Footprint bytes(row, indexing);
  return row.axis.size * width_of(indexing.table.dtype) >= 256 && bytes.table >= 32 << 20 &&
         bytes.tuples <= 4 << 20 && 2 * update_count(rows) >= 3 * count_of(indexing.components);
}

// Cuts long rows into strips of the chosen width.
void take_strips(Row& row, Axes& rows, const Choices& choices) {
  constexpr Count kUsualPacks = 128;
  const Count packs = std::max<Count>(choices.strip != 0 ? choices.strip : kUsualPacks, 32);
  if (row.step(kInput) != 0 && row.packs >= 2 * packs) cut_into_strips(row, rows, packs);
}

void plan_slabs(Schedule& schedule, const Indexing& indexing, Row row, Axes rows) {
  // If all updates pick from one slab, few blocks have work. Strips keep their share of it small.
  const Count whole_packs = row.packs;
  take_strips(row, rows, schedule.choices);

  // Each slab costs a reading of all the tuples, and a larger one misses the cache more often.
  constexpr double kCacheBytes = 50 << 20;
  const Footprint bytes(row, indexing);
  const Count slab_bytes = std::lround(std::sqrt(kCacheBytes * static_cast<double>(bytes.tuples)));
  const Count slabs = ceil_div(ceil_div(bytes.table, whole_packs) * row.packs, slab_bytes);

  Axes updates;
  Axes batches;
  for (const Axis& axis : rows) (is_update(axis) ? updates : batches).push_back(axis);
  const Count chunks = ceil_div(count_of(updates), kiln::kBlockThreads);
  Layout layout;
  row.describe(layout);
  layout.walk("updates", updates, kOperands)
      .walk("batches", batches, kOperands)
      .number("output_step", row.step(kOutput))
      .number("slab_span", ceil_div(reach_of(indexing), slabs))
      .divisor("slabs", slabs);
  indexing.describe(layout);
  add_kernel(schedule,
             {.file = "gather/slabs.h",
              .name = "GatherSlabs",
              .types = {element_type(indexing.table.dtype)},
              .blocks = chunks * slabs * count_of(batches),
              .arguments = indexing.arguments({{"input", indexing.table_address},
                                               {"output", indexing.picked_address},
                                               {"update_count", bound(count_of(updates))}})},
             std::move(layout));
}

}  // namespace

void plan_gather(Schedule& schedule, const Indexing& indexing) {
  const DType dtype = indexing.table.dtype;
  Axes rows = canonical(indexing.axes, {kOutput});
  const Axis fastest = take_fastest(rows);
  const bool one_tuple = fastest.strides[kIndex] == 0;
  Row row(fastest, indexing.with_components(rows),
          {.dtype = dtype,
           .possible = one_tuple,
           .operands = {kOutput, kInput},
           .realign_to = kOutput});

  const std::string& traversal = schedule.choices.traversal;
  const std::optional<Count> cached = cached_strip(row, rows, indexing);
  if (traversal.empty() && cached) {
    cut_into_strips(row, rows, *cached);
  } else if (traversal == "strips") {
    take_strips(row, rows, schedule.choices);
  } else if (can_take_slabs(row) &&
             (traversal.empty() ? slabs_pay(row, rows, indexing) : traversal == "slabs")) {
    return plan_slabs(schedule, indexing, row, std::move(rows));
  }

  Layout layout;
  layout.walk("rows", rows, kOperands)
      .number("index_step", row.step(kIndex))
      .number("output_step", row.step(kOutput))
      .number("input_step", row.step(kInput));
  indexing.describe(layout);
  // A thread waits twice, for indices and for data, so loads that overlap are worth a smaller grid.
  const Count unroll = schedule.choices.unroll != 0
                           ? schedule.choices.unroll
                           : usual_unroll(row, count_of(rows), dtype, 2 * kComputeUnits);
  add_stream(schedule,
             {.file = "gather/gather.h",
              .name = "Gather",
              .types = {element_type(dtype)},
              .arguments = indexing.arguments(
                  {{"input", indexing.table_address}, {"output", indexing.picked_address}})},
             std::move(layout), row, count_of(rows), unroll);
}

}  // namespace hipkiln
