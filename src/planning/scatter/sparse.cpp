#include <algorithm>

#include "planning/core/row.h"
#include "planning/scatter/scatter.h"

namespace hipkiln {

bool plan_scatter_sparse(Schedule& schedule, const Scatter& scatter) {
  using enum Scatter::Operand;
  constexpr Count kThreads = kiln::kBlockThreads;
  const Axes rows = scatter.rows();
  if (scatter.entry_count > kThreads || scatter.destinations.size() != 1 ||
      scatter.destination_count < std::max<Count>(2048, 64 * scatter.entry_count) ||
      least_stride_of(rows, kOutput) < least_stride_of(scatter.destinations, kOutput)) {
    return false;
  }
  const Row row(scatter.destinations.front(), rows,
                {.dtype = scatter.dtype, .operands = {kOutput}, .realign_to = kOutput});

  // Long tiles reread the indices less often; a small problem needs short ones to fill a device.
  constexpr Count kEnoughBlocks = 512;
  const Count row_turns = ceil_div(row.packs, kThreads);
  const Count most = std::clamp<Count>(row_turns * count_of(rows) / kEnoughBlocks, 1, 2);
  const Count tiles = ceil_div(row_turns, most);

  const Indexing& indexing = scatter.indexing;
  Layout layout;
  row.describe(layout);
  layout.number("output_step", row.step(kOutput))
      .number("repeat", ceil_div(row_turns, tiles))
      .divisor("tiles", tiles)
      .walk("rows", rows, 3)
      .walk("entries", scatter.entries, 2)
      .number("entry_count", scatter.entry_count);
  indexing.describe(layout);
  add_kernel(schedule,
             {.file = "scatter/sparse.h",
              .name = "ScatterSparse",
              .types = {float_type(scatter.dtype)},
              .blocks = count_of(rows) * tiles,
              .arguments = indexing.arguments(
                  {{"grad", indexing.picked_address}, {"output", indexing.table_address}})},
             std::move(layout));
  return true;
}

}  // namespace hipkiln
