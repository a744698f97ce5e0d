#include "planning/scatter/strategies.h"

#include <algorithm>
#include <cmath>

#include "problem/dtype.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

constexpr double kBytesPerNanosecond = 3000;

// The time that no strategy can save.
double moving_time(const Scattering& scatter) {
  const Indexing& indexing = scatter.indexing;
  const Reduction& reduction = scatter.reduction;
  const Count slots = scatter.written_destinations() * scatter.row_count;
  const Count tuples = scatter.update_count * count_of(scatter.batches);
  return sum_of(
             {{scatter.terms() * width_of(reduction.source), 1},
              {slots * width_of(reduction.output), reduction.start == kiln::kFromSelf ? 2.0 : 1.0},
              {tuples * std::ssize(indexing.components) * width_of(indexing.index.dtype), 1}}) /
         kBytesPerNanosecond;
}

struct Choice {
  const Strategy* strategy = nullptr;
  double nanoseconds = INFINITY;
};

// The fastest strategy, or the one with this name; none if that cannot serve.
Choice choose(const Scattering& scatter, std::string_view name = {}) {
  const double moving = moving_time(scatter);
  Choice best;
  for (const Strategy& strategy : kStrategies) {
    if (!name.empty() && strategy.name != name) continue;
    const std::optional<Estimate> estimate = strategy.estimate(scatter);
    if (!estimate) continue;
    // The longer of the two hides most of the other.
    const double overlapped =
        std::sqrt(std::hypot(estimate->work * estimate->work, moving * moving));
    const double time = estimate->waits + overlapped;
    if (time < best.nanoseconds) best = {&strategy, time};
  }
  return best;
}

// A strategy that is hopelessly slow counts as unable, so that measuring them all ends soon.
const Strategy& forced(const Scattering& scatter, std::string_view name) {
  constexpr double kLongTime = 3e5;
  constexpr double kHopeless = 8;
  const auto name_of = [](const Strategy& strategy) { return strategy.name; };
  if (std::none_of(kStrategies.begin(), kStrategies.end(),
                   [&](const Strategy& strategy) { return strategy.name == name; })) {
    refuse("{} is not one of the scatter strategies: {}", quote(name),
           join(kStrategies, ", ", name_of));
  }
  const Choice choice = choose(scatter, name);
  if (choice.nanoseconds > std::max(kLongTime, kHopeless * choose(scatter).nanoseconds)) {
    refuse("the scatter strategy {} cannot serve this problem", name);
  }
  return *choice.strategy;
}

// The most workspace that the problem would need with a smaller update_limit.
std::size_t workspace_for_fewer(const Schedule& schedule, const Scattering& scatter) {
  std::size_t most = 0;
  for (Count limit = 1; limit < scatter.update_limit; limit *= 2) {
    const Scattering fewer = scatter.with_updates(limit);
    Schedule trial = schedule;
    choose(fewer).strategy->plan(trial, fewer);
    most = std::max(most, trial.workspace_size());
  }
  return most;
}

}  // namespace

double misses_of(Count accesses, Count bytes) {
  constexpr double kCachedBytes = 24 << 20;
  return static_cast<double>(accesses) *
         std::max(0.0, 1 - kCachedBytes / static_cast<double>(bytes));
}

double sum_of(std::initializer_list<Cost> costs) {
  double sum = 0;
  for (const Cost& cost : costs) sum += cost.times * cost.each;
  return sum;
}

void plan_fastest_strategy(Schedule& schedule, const Scattering& scatter) {
  const Scattering at_limit = scatter.with_updates(scatter.update_limit);
  const std::string& strategy = schedule.choices.strategy;
  if (!strategy.empty()) return forced(at_limit, strategy).plan(schedule, scatter);

  // An arena that is sized for the most indices must serve fewer too, whatever their strategy.
  const std::size_t least_workspace =
      schedule.choices.workspace_serves_fewer ? workspace_for_fewer(schedule, scatter) : 0;
  choose(at_limit).strategy->plan(schedule, scatter);
  if (least_workspace > schedule.workspace_size()) {
    schedule.reserve(static_cast<Count>(least_workspace - schedule.workspace_size()));
  }
}

}  // namespace hipkiln
