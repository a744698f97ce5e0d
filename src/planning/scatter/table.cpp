#include <algorithm>

#include "planning/core/masked_sum.h"
#include "planning/scatter/slice.h"
#include "planning/scatter/strategies.h"
#include "problem/dtype.h"

namespace hipkiln {
namespace {

bool has_tiny_table(const Scatter& scatter) {
  const Count slice_size = count_of(scatter.slices);
  const bool flat = slice_size == 1 && scatter.batches.empty();
  return (flat || scatter.slices_run_fastest()) &&
         scatter.destination_count <= (slice_size <= 16 ? 128 : 16) &&
         scatter.update_count >= 8 * scatter.destination_count;
}

}  // namespace

bool plan_scatter_table(Schedule& schedule, const Scatter& scatter) {
  using enum kiln::ScatterWalk::Operand;
  if (!has_tiny_table(scatter)) return false;
  const Count updates = scatter.update_count;

  // A pack's sums take 16 bytes, which leaves room for every thread's copy of a few destinations.
  const bool short_list = updates <= kiln::kFewUpdates;
  Slice slice(scatter, {.dtype = scatter.dtype,
                        .most_length = full_pack_length(sum_type_of(scatter.dtype)),
                        .possible = !short_list || count_of(scatter.rows()) > 1024});
  const auto copy_size = [&] {
    return scatter.destination_count * slice.width * slice.row.pack_length;
  };
  const auto most_copies = [&] {
    return std::min(slice.teams(), scatter.shared_sums() / copy_size());
  };
  const auto columns = [&] { return count_of(scatter.batches) * slice.strips(); };
  slice.limit_width(32);

  // A short list is not worth a second launch; narrower strips with more copies share it instead.
  const Count turn = short_list ? 2 : 8;  // The updates for each copy, at least.

  while (short_list && slice.width > 1 && most_copies() * turn < updates &&
         columns() < kComputeUnits) {
    slice.limit_width(slice.width / 2);
  }
  Count copies = std::min(most_copies(), ceil_div(updates, turn));
  if (copies > 32 && copies % 2 == 0) --copies;  // Spreads the final sums over the memory banks.

  // A split must add many more updates than it has sums to clear and to write.
  const Count least_span =
      short_list ? updates : turn * std::max(copies, scatter.destination_count);
  const Count span =
      round_up(std::max(least_span, ceil_div(updates, ceil_div(kFullGrid / 2, columns()))), copies);
  const Count splits = ceil_div(updates, span);
  const Count blocks = columns() * splits;

  const Indexing& indexing = scatter.indexing;
  Axes destinations = scatter.destinations;
  Axes batches = scatter.batches;
  SplitOutput output(schedule, scatter.dtype, indexing.table_address, splits);
  output.redirect(slice.row.axis, kOutput);
  for (Axes* axes : {&slice.rows, &destinations, &batches}) output.redirect(*axes, kOutput);

  Layout layout;
  slice.describe(layout);
  layout.constant("kSlots", copies * copy_size(), scatter.shared_sums())
      .constant("kUnroll", blocks < kComputeUnits ? std::min<Count>(span / copies, 16) : 4, 4)
      .walk("batches", batches, Scatter::kOperands)
      .walk("updates", scatter.updates, Scatter::kOperands)
      .walk("destinations", output_walk(destinations), kiln::OutputWalk::kOperands)
      .number("update_count", scatter.update_count)
      .number("destination_count", scatter.destination_count)
      .number("copies", copies)
      .number("span", span)
      .divisor("splits", splits);
  indexing.describe(layout);
  output.add({.file = "scatter/table.h",
              .name = "ScatterTable",
              .types = {float_type(scatter.dtype)},
              .blocks = blocks,
              .arguments = indexing.arguments({{"grad", indexing.picked_address}})},
             std::move(layout));
  return true;
}

}  // namespace hipkiln
