#include "cli/tune/tuner.h"

#include <algorithm>

#include "cli/interruption.h"
#include "cli/output.h"
#include "cli/parallel.h"
#include "executor/fit.h"
#include "support/cancellation.h"

namespace hipkiln::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kFinalRounds = 9;

double median_of(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

class Tuner {
 public:
  Tuner(Candidates& candidates, Trials& trials, Binaries& binaries, const Effort& effort)
      : candidates_(candidates), trials_(trials), binaries_(binaries), effort_(effort) {}

  std::optional<Tuned> run() {
    std::vector<Candidate> batch = next_batch();
    if (batch.empty() && candidates_.refused().empty()) return std::nullopt;
    measure_default();
    do {
      measure(batch);
    } while (!is_over_budget() && !has_settled() && !(batch = next_batch()).empty());
    result_.ran_out_of_time = is_over_budget();
    result_.dropped.insert(candidates_.refused().begin(), candidates_.refused().end());
    hold_final();
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool has_spent(double share_of_budget) const {
    const std::chrono::duration<double> spent = Clock::now() - start_;
    return !effort_.tries_all && spent.count() > share_of_budget * effort_.budget;
  }

  // The default cannot win by having no rival.
  [[nodiscard]] bool is_over_budget() const { return has_spent(1) && result_.seconds.size() > 1; }
  [[nodiscard]] bool has_settled() const {
    return !effort_.tries_all && candidates_.search().has_settled();
  }

  std::vector<Candidate> next_batch() {
    std::vector<Candidate> batch;
    while (batch.size() < std::max<std::size_t>(effort_.jobs, 4)) {
      std::optional<Candidate> candidate = candidates_.next();
      if (!candidate) break;
      batch.push_back(std::move(*candidate));
    }
    return batch;
  }

  void measure_default() {
    const Candidate& candidate = candidates_.by_default();
    const Cancellation cancellation(Interruption::has_come);
    build_kernels(candidate.steps, binaries_);
    result_.choice = candidate.words;
    if (!try_out(candidate))
      fail(Status::device, "the default fails when it is checked and timed: {}",
           result_.dropped.at(candidate.words));
    start_ = Clock::now();
  }

  // Nothing compiles while anything is timed.
  void measure(const std::vector<Candidate>& batch) {
    std::vector<std::string> failures(batch.size());
    in_parallel(batch.size(), effort_.jobs, [&](std::size_t i) {
      const Cancellation cancellation([&] { return Interruption::has_come() || is_over_budget(); });
      try {
        build_kernels(batch[i].steps, binaries_);
      } catch (const std::exception& error) {
        failures[i] = error.what();
      }
    });
    if (Interruption::has_come()) throw Interrupted{};
    for (std::size_t i = 0; i < batch.size() && !is_over_budget(); ++i) {
      if (failures[i].empty()) {
        try_out(batch[i]);
      } else {
        result_.dropped[batch[i].words] = failures[i];
      }
    }
  }

  bool try_out(const Candidate& candidate) {
    const auto [seconds, failure] = trials_.run(kCheckAndTime, candidate.words);
    if (failure.empty()) {
      result_.seconds[candidate.words] = seconds;
      candidates_.search().record(candidate.point, seconds);
    } else {
      result_.dropped[candidate.words] = failure;
    }
    status_.show(
        fmt::format("  {} timed, {} dropped", result_.seconds.size(), result_.dropped.size()));
    return failure.empty();
  }

  [[nodiscard]] std::vector<std::string> leaders() const {
    constexpr std::size_t kMost = 3;
    std::vector<std::string> choices;
    for (const auto& [words, seconds] : result_.seconds) {
      if (words != result_.choice) choices.push_back(words);
    }
    std::ranges::sort(choices, {},
                      [&](const std::string& words) { return result_.seconds.at(words); });
    choices.resize(std::min(choices.size(), kMost));
    std::erase_if(choices, [&](const std::string& words) {
      return result_.seconds.at(words) > 1.1 * result_.seconds.at(result_.choice);
    });
    return choices;
  }

  // The least of many times is a lucky one, so the leaders are timed again, in turns with the
  // default.
  void hold_final() {
    std::map<std::string, std::vector<double>> times{{result_.choice, {}}};
    for (const std::string& words : leaders()) times[words] = {};
    for (std::size_t round = 0; round < kFinalRounds && (round < 3 || !has_spent(1.2)); ++round) {
      for (auto& [words, seconds] : times) {
        if (result_.dropped.contains(words)) continue;
        const Trials::Outcome outcome = trials_.run(kTime, words);
        seconds.push_back(outcome.seconds);
        if (!outcome.failure.empty()) result_.dropped[words] = outcome.failure;
      }
    }
    if (result_.dropped.contains(result_.choice))
      fail(Status::device, "the default does not run: {}", result_.dropped.at(result_.choice));
    const std::vector<double> by_default = times.at(result_.choice);
    result_.best_seconds = result_.default_seconds = median_of(by_default);
    for (const auto& [words, seconds] : times) {
      if (result_.dropped.contains(words) || !wins_beyond_noise(seconds, by_default)) continue;
      if (median_of(seconds) >= result_.best_seconds) continue;
      result_.choice = words;
      result_.best_seconds = median_of(seconds);
    }
  }

  Candidates& candidates_;
  Trials& trials_;
  Binaries& binaries_;
  Effort effort_;
  Clock::time_point start_;  // Of the search, once the default has run.
  StatusLine status_;
  Tuned result_{};
};

}  // namespace

void build_kernels(const std::vector<Step>& steps, Binaries& binaries) {
  for (const Step& step : steps) {
    std::vector<std::string> found = binaries.find(step.spec);
    if (found.empty()) {
      auto [binary, store_failure] = binaries.build(step.spec);
      if (!store_failure.empty()) throw std::runtime_error(store_failure);
      found.push_back(std::move(binary));
    }
    if (step.spec.source->dialect == Dialect::application)
      check_fit(step, found.front(), binaries.toolchain().target);
  }
}

std::optional<Tuned> tune_problem(Candidates& candidates, Trials& trials, Binaries& binaries,
                                  const Effort& effort) {
  return Tuner(candidates, trials, binaries, effort).run();
}

bool wins_beyond_noise(std::vector<double> seconds, std::vector<double> default_seconds) {
  constexpr double kMargin = 1.01;
  std::ranges::sort(seconds, std::greater());
  std::ranges::sort(default_seconds);
  const std::size_t outliers = seconds.size() >= kFinalRounds ? 1 : 0;
  return seconds[outliers] * kMargin < default_seconds[outliers];
}

}  // namespace hipkiln::cli
