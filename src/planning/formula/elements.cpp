#include "planning/formula/schedules.h"

namespace hipkiln::formula {

void plan_elements(Schedule& schedule, const Generated& generated) {
  constexpr Count kMostItems = 4;
  const Nest& nest = generated.sources.nest;
  const Count items = nest.row_count * count_of(nest.columns);
  const Count groups = kiln::kBlockThreads / nest.lanes;

  // A thread takes several items only if the device is full without that.
  const bool is_large = items >= kMostItems * kFullGrid * groups;
  const Count in_flight = generated.packs_in_flight(
      schedule.choices, std::min<Count>(nest.rounds() * (is_large ? kMostItems : 1), 8));

  Kernel kernel = generated.kernel("formula/elements.h", "FormulaElements");
  kernel.blocks = ceil_div(items, groups * generated.sites_in(in_flight));
  kernel.resident_blocks = is_large ? 4 : 2;
  kernel.arguments.push_back({"item_count", bound(items)});
  Layout layout;
  generated.describe_term(layout, in_flight);
  layout.number("column_count", count_of(nest.columns));
  add_kernel(schedule, std::move(kernel), std::move(layout));
}

}  // namespace hipkiln::formula
