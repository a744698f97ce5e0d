// The ways to scatter. A new one is a template in kernel_sources/scatter/, a planner of the same
// name here, and a row of kStrategies. docs/strategies.md says how to measure its estimate.
#pragma once

#include <optional>

#include "planning/scatter/scatter.h"

namespace hipkiln {

// How often something happens, and the measured nanoseconds that it takes each time.
struct Cost {
  Cost() = default;
  template <class Number>
  Cost(Number times, double each) : times(static_cast<double>(times)), each(each) {}

  double times = 0;
  double each = 0;
};

// What a strategy would take on an H100 or an H200.
struct Estimate {
  using Costs = std::array<Cost, 10>;  // Any that are left over are 0.

  Costs waits;  // For launches, and for steps that follow each other however idle the device is.
  Costs work;   // That the whole device shares, and that overlaps with moving the tensors.
};

// How many of these scattered accesses to so many bytes miss the cache.
double misses_of(Count accesses, Count bytes);

struct Strategy {
  std::string_view name;

  // None if it cannot serve the problem. It sees update_limit in place of update_count.
  std::optional<Estimate> (*estimate)(const Scattering&);

  // With update_limit the same, more updates must not need less workspace.
  void (*plan)(Schedule&, const Scattering&);
};

std::optional<Estimate> estimate_table(const Scattering& scatter);
std::optional<Estimate> estimate_few(const Scattering& scatter);
std::optional<Estimate> estimate_sparse(const Scattering& scatter);
std::optional<Estimate> estimate_tile(const Scattering& scatter);
std::optional<Estimate> estimate_binned(const Scattering& scatter);
std::optional<Estimate> estimate_atomic(const Scattering& scatter);
std::optional<Estimate> estimate_bucketed(const Scattering& batched);
std::optional<Estimate> estimate_sorted(const Scattering& batched);

void plan_table(Schedule& schedule, const Scattering& scatter);
void plan_few(Schedule& schedule, const Scattering& scatter);
void plan_sparse(Schedule& schedule, const Scattering& scatter);
void plan_tile(Schedule& schedule, const Scattering& scatter);
void plan_binned(Schedule& schedule, const Scattering& scatter);
void plan_atomic(Schedule& schedule, const Scattering& scatter);
void plan_bucketed(Schedule& schedule, const Scattering& batched);
void plan_sorted(Schedule& schedule, const Scattering& batched);

inline constexpr std::array kStrategies{
    Strategy{"table", estimate_table, plan_table},
    Strategy{"few", estimate_few, plan_few},
    Strategy{"sparse", estimate_sparse, plan_sparse},
    Strategy{"tile", estimate_tile, plan_tile},
    Strategy{"binned", estimate_binned, plan_binned},
    Strategy{"atomic", estimate_atomic, plan_atomic},
    Strategy{"bucketed", estimate_bucketed, plan_bucketed},
    Strategy{"sorted", estimate_sorted, plan_sorted},  // Serves every problem.
};

void plan_fastest_strategy(Schedule& schedule, const Scattering& scatter);

}  // namespace hipkiln
