#include <algorithm>

#include "planning/core/row.h"
#include "planning/scatter/strategies.h"

namespace hipkiln {

bool plan_scatter_sparse(Schedule& schedule, const Scatter& scatter) {
  using enum kiln::ScatterWalk::Operand;
  constexpr Count kThreads = kiln::kBlockThreads;
  const Axes rows = scatter.rows();
  if (scatter.update_count > kThreads || scatter.destinations.size() != 1 ||
      scatter.destination_count < std::max<Count>(2048, 64 * scatter.update_count) ||
      least_stride_of(rows, kOutput) < least_stride_of(scatter.destinations, kOutput)) {
    return false;
  }
  const Row row(scatter.destinations.front(), rows,
                {.dtype = scatter.dtype, .operands = {kOutput}, .realign_to = kOutput});

  // Long tiles reread the indices less often; a small problem needs short ones to fill a device.

  const Count row_turns = ceil_div(row.packs, kThreads);
  const Count most = std::clamp<Count>(row_turns * count_of(rows) / (kFullGrid / 2), 1, 2);
  const Count tiles = ceil_div(row_turns, most);

  const Indexing& indexing = scatter.indexing;
  Layout layout;
  row.describe(layout);
  layout.number("output_step", row.step(kOutput))
      .number("repeat", ceil_div(row_turns, tiles))
      .divisor("tiles", tiles)
      .walk("rows", rows, Scatter::kOperands)
      .walk("updates", scatter.updates, Scatter::kOperands)
      .number("update_count", scatter.update_count);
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
