#include "planning/scatter/strategies.h"

namespace hipkiln {

bool plan_scatter_direct(Schedule& schedule, const Scatter& scatter) {
  using enum kiln::ElementWalk::Operand;
  constexpr Count kMostUpdates = 16;
  constexpr Count kMostTries = Count{1} << 20;
  Axes elements = scatter.rows();
  const Count count = count_of(elements) * scatter.destination_count;
  if (scatter.update_count > kMostUpdates || count > kMostTries / scatter.update_count)
    return false;

  Count numbered = 1;
  for (Axis axis : scatter.destinations) {
    axis.strides[kDestination] = numbered;
    numbered *= axis.size;
    elements.push_back(axis);
  }

  const Indexing& indexing = scatter.indexing;
  Layout layout;
  layout.constant("kUnroll", scatter.update_count, 4)
      .walk("elements", canonical(std::move(elements), {Scatter::kOutput}), kOperands)
      .number("element_count", count)
      .walk("updates", scatter.updates, Scatter::kOperands)
      .number("update_count", scatter.update_count);
  indexing.describe(layout);
  add_kernel(schedule,
             {.file = "scatter/direct.h",
              .name = "ScatterDirect",
              .types = {float_type(scatter.dtype)},
              .blocks = ceil_div(count, kiln::kBlockThreads),
              .arguments = indexing.arguments(
                  {{"grad", indexing.picked_address}, {"output", indexing.table_address}})},
             std::move(layout));
  return true;
}

}  // namespace hipkiln
