#include "planning/scatter/strategies.h"

#include <algorithm>
#include <cmath>

#include "problem/dtype.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

struct Choice {
  const Strategy* strategy = nullptr;
  double nanoseconds = INFINITY;
};

// The nanoseconds that no strategy can save.
double moving_time(const Scattering& scatter) {
  constexpr double kBytesPerNanosecond = 3000;
  const Indexing& indexing = scatter.indexing;
  const Reduction& reduction = scatter.reduction;
  const Count slots = scatter.written_destinations() * scatter.row_count;
  const Count tuples = scatter.update_count * count_of(scatter.batches);
  const Count passes = reduction.start == kiln::kFromSelf ? 2 : 1;
  const Count bytes = scatter.source_bytes() + passes * slots * width_of(reduction.output) +
                      tuples * std::ssize(indexing.components) * width_of(indexing.index.dtype);
  return static_cast<double>(bytes) / kBytesPerNanosecond;
}

// tools/bench/fit.py has the same model.
double time_of(const Estimate& estimate, double moving, std::int64_t scramble) {
  const auto total = [&](const Estimate::Costs& costs) {
    double sum = 0;
    for (const auto& [times, each] : costs) {
      const double error =
          scramble == 0 ? 1
                        : std::exp2(2 * std::sin(1e9 * each + 2.0 * static_cast<double>(scramble)));
      sum += times * each * error;
    }
    return sum;
  };
  // The longer of the two hides most of the other.
  const double work = total(estimate.work);
  return total(estimate.waits) + std::sqrt(std::hypot(work * work, moving * moving));
}

// The fastest strategy, or the one with this name; none if that cannot serve.
Choice choose(const Scattering& scatter, const Choices& choices, std::string_view name = {}) {
  const double moving = moving_time(scatter);
  Choice best;
  for (const Strategy& strategy : kStrategies) {
    if (!name.empty() && strategy.name != name) continue;
    const std::optional<Estimate> estimate = strategy.estimate(scatter);
    if (!estimate) continue;
    const double time = time_of(*estimate, moving, choices.scramble);
    if (time < best.nanoseconds) best = {&strategy, time};
  }
  return best;
}

// Null if the chosen one cannot serve. One that is hopelessly slow counts as unable, so that
// measuring them all ends soon.
const Strategy* strategy_for(const Scattering& scatter, const Choices& choices) {
  constexpr double kLongTime = 3e5;
  constexpr double kHopeless = 64;
  const Choice fastest = choose(scatter, choices);
  if (choices.strategy.empty()) return fastest.strategy;
  const Choice chosen = choose(scatter, choices, choices.strategy);
  const bool is_hopeless =
      chosen.nanoseconds > std::max(kLongTime, kHopeless * fastest.nanoseconds);
  return is_hopeless ? nullptr : chosen.strategy;
}

[[noreturn]] void refuse_strategy(std::string_view name) {
  if (std::ranges::count(kStrategies, name, &Strategy::name) > 0)
    refuse("the scatter strategy {} cannot serve this problem", name);
  refuse("{} is not one of the scatter strategies: {}", quote(name),
         join(kStrategies, ", ", &Strategy::name));
}

// For each strategy: its name, the moving time, and its waits and its work as "times*each" words.
std::string text_of_estimates(const Scattering& scatter) {
  const auto text_of_costs = [](const Estimate::Costs& costs) {
    return join(costs, " ", [](Cost cost) { return fmt::format("{}*{}", cost.times, cost.each); });
  };
  std::string text;
  for (const Strategy& strategy : kStrategies) {
    if (const std::optional<Estimate> estimate = strategy.estimate(scatter)) {
      text += fmt::format("  {} | {} | {} | {}\n", strategy.name, moving_time(scatter),
                          text_of_costs(estimate->waits), text_of_costs(estimate->work));
    }
  }
  return text;
}

// The most workspace that the problem would need with fewer updates.
std::size_t workspace_for_fewer(const Schedule& schedule, const Scattering& scatter) {
  const Choices& own = schedule.choices;
  std::size_t most = 0;
  const auto plan_fewer = [&](const Choices::ForFewer& choices) {
    const Scattering fewer = scatter.with_updates(choices.update_limit);
    Schedule trial = schedule;
    trial.choices = {.strategy = choices.strategy,
                     .sort_depth = choices.sort_depth,
                     .scramble = own.scramble,
                     .verifies = own.verifies};
    if (const Strategy* strategy = strategy_for(fewer, trial.choices)) strategy->plan(trial, fewer);
    most = std::max(most, trial.workspace_size());
  };
  for (Count limit = 1; limit < scatter.update_limit; limit *= 2) plan_fewer({limit});
  std::ranges::for_each(own.tuned_for_fewer, plan_fewer);
  return most;
}

}  // namespace

double misses_of(Count accesses, Count bytes) {
  constexpr double kCachedBytes = 24 << 20;
  return static_cast<double>(accesses) *
         std::max(0.0, 1 - kCachedBytes / static_cast<double>(bytes));
}

void plan_fastest_strategy(Schedule& schedule, const Scattering& scatter) {
  if (std::string* estimates = schedule.choices.estimates)
    *estimates = text_of_estimates(scatter.with_updates(scatter.update_count));
  const Scattering at_limit = scatter.with_updates(scatter.update_limit);
  const Strategy* strategy = strategy_for(at_limit, schedule.choices);
  if (strategy == nullptr) refuse_strategy(schedule.choices.strategy);

  // An arena that is sized for the most indices must serve fewer too, whatever their strategy.
  const std::size_t least_workspace =
      schedule.choices.workspace_serves_fewer ? workspace_for_fewer(schedule, scatter) : 0;
  strategy->plan(schedule, scatter);
  if (least_workspace > schedule.workspace_size()) {
    schedule.reserve(static_cast<Count>(least_workspace - schedule.workspace_size()));
  }
}

}  // namespace hipkiln
