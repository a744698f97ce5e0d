// The ways to scatter. A new one is a template in kernel_sources/scatter/, a planner of the same
// name here, and a place in kStrategies.
#pragma once

#include "planning/scatter/scatter.h"

namespace hipkiln {

// Each declines, adding no step, where it would be slow.
bool plan_scatter_sparse(Schedule& schedule, const Scatter& scatter);
bool plan_scatter_direct(Schedule& schedule, const Scatter& scatter);
bool plan_scatter_table(Schedule& schedule, const Scatter& scatter);
bool plan_scatter_few(Schedule& schedule, const Scatter& scatter);
bool plan_scatter_rows(Schedule& schedule, const Scatter& scatter);

// The first that accepts a problem serves it.
inline constexpr std::array kStrategies{plan_scatter_sparse, plan_scatter_direct,
                                        plan_scatter_table, plan_scatter_few, plan_scatter_rows};

// Serves whatever they all decline.
void plan_scatter_sorted(Schedule& schedule, const Scatter& batched);

}  // namespace hipkiln
