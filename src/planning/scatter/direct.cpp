#include "planning/scatter/scatter.h"

namespace hipkiln {

bool plan_scatter_direct(Schedule& schedule, const Scatter& scatter) {
  constexpr std::size_t kDestination = 3;
  constexpr Count kMostEntries = 16;
  constexpr Count kMostTries = Count{1} << 20;
  Axes elements = scatter.rows();
  const Count count = count_of(elements) * scatter.destination_count;
  if (scatter.entry_count > kMostEntries || count > kMostTries / scatter.entry_count) return false;

  Count numbered = 1;
  for (Axis axis : scatter.destinations) {
    axis.strides[kDestination] = numbered;
    numbered *= axis.size;
    elements.push_back(axis);
  }

  const Indexing& indexing = scatter.indexing;
  Layout layout;
  layout.constant("kUnroll", scatter.entry_count, 4)
      .walk("elements", canonical(std::move(elements), {Scatter::kOutput}), kDestination + 1)
      .number("element_count", count)
      .walk("entries", scatter.entries, 2)
      .number("entry_count", scatter.entry_count);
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
