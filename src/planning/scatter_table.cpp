#include <algorithm>

#include "planning/masked_sum.h"
#include "planning/scatter.h"
#include "planning/slice.h"
#include "problem/dtype.h"

namespace hipkiln {
namespace {

bool has_tiny_table(const Scatter& scatter) {
  const Count slice_size = count_of(scatter.slices);
  const bool flat = slice_size == 1 && scatter.batches.empty();
  return (flat || scatter.slices_run_fastest()) &&
         scatter.destination_count <= (slice_size <= 16 ? 128 : 16);
}

}  // namespace

bool plan_scatter_table(Schedule& schedule, const Scatter& scatter) {
  using enum Scatter::Operand;
  if (scatter.entry_count <= kiln::kFewEntries || !has_tiny_table(scatter)) return false;

  // A pack's sums fill 16 bytes, so that neighbouring threads use different memory banks.
  Slice slice(scatter, {.dtype = scatter.dtype, .max_lanes = lanes_of(sum_type_of(scatter.dtype))});
  const Count copy_size = scatter.destination_count * slice.width * slice.row.lanes;
  const Count copies =
      std::min(kiln::kBlockThreads / slice.width, scatter.shared_sums() / copy_size);

  // A split must add many more entries than it has sums to clear and to write.
  constexpr Count kEnoughBlocks = 768;
  const Count columns = count_of(scatter.batches) * slice.strips();
  const Count least_span = std::max(8 * copies, 8 * scatter.destination_count);
  const Count span = round_up(
      std::max(least_span, ceil_div(scatter.entry_count, ceil_div(kEnoughBlocks, columns))),
      copies);
  const Count splits = ceil_div(scatter.entry_count, span);

  const Indexing& indexing = scatter.indexing;
  Axes destinations = scatter.destinations;
  Axes batches = scatter.batches;
  SplitOutput output(schedule, scatter.dtype, indexing.table_address, splits);
  output.redirect(slice.row.axis, kOutput);
  for (Axes* axes : {&slice.rows, &destinations, &batches}) output.redirect(*axes, kOutput);

  Layout layout;
  slice.describe(layout);
  layout.constant("kSlots", copies * copy_size, scatter.shared_sums())
      .constant("kUnroll", 8, 4)
      .walk("batches", batches, 3)
      .walk("entries", scatter.entries, 2)
      .walk("destinations", output_walk(destinations), 1)
      .number("entry_count", scatter.entry_count)
      .number("destination_count", scatter.destination_count)
      .number("copies", copies)
      .number("span", span)
      .divisor("splits", splits);
  indexing.describe(layout);
  output.add({.name = "ScatterTable",
              .types = {float_type(scatter.dtype)},
              .blocks = columns * splits,
              .arguments = indexing.arguments({indexing.picked_address})},
             std::move(layout));
  return true;
}

}  // namespace hipkiln
