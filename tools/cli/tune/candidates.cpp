#include "cli/tune/candidates.h"

#include <algorithm>

#include "support/text.h"

namespace hipkiln::cli {
namespace {

std::vector<Tunable> with_defaults(std::vector<Tunable> tunables) {
  for (auto& [name, values, default_value] : tunables) {
    if (std::ranges::count(values, default_value) == 0)
      values.insert(values.begin(), default_value);
  }
  return tunables;
}

Search::Point default_point(const std::vector<Tunable>& tunables) {
  Search::Point point;
  for (const auto& [name, values, default_value] : tunables) {
    point.push_back(static_cast<int>(std::ranges::find(values, default_value) - values.begin()));
  }
  return point;
}

std::vector<int> extents_of(const std::vector<Tunable>& tunables) {
  std::vector<int> extents(tunables.size());
  std::ranges::transform(tunables, extents.begin(),
                         [](const Tunable& each) { return static_cast<int>(each.values.size()); });
  return extents;
}

// The size of the grid follows from the kernel and its arguments.
std::string identity_of(const std::vector<Step>& steps) {
  return join(steps, "\n", [](const Step& step) {
    return step.spec.descriptor() + " " + join(step.arguments, " ", &Argument::value);
  });
}

}  // namespace

Candidates::Candidates(const CheckedProblem& problem, const Tuning& tuning)
    : problem_(problem),
      tuning_(tuning),
      tunables_(with_defaults(problem.tunables())),
      default_{default_point(tunables_), {}},
      search_(extents_of(tunables_), default_.point) {
  default_.steps = steps_of(default_.point);
  default_.words = words_of(default_.point);
  identities_.insert(identity_of(default_.steps));
}

std::optional<Candidate> Candidates::next() {
  std::optional<Candidate> found;
  search_.next([&](const Search::Point& point) {
    try {
      std::vector<Step> steps = steps_of(point);
      const auto [identity, is_new] = identities_.insert(identity_of(steps));
      if (is_new)
        found = {point, std::move(steps), words_of(without_idle_choices(point, *identity))};
    } catch (const Error& error) {
      // That a built-in strategy cannot serve is no news.
      if (problem_.kind() == OperatorKind::kernel_file) refused_[words_of(point)] = error.what();
    }
    return found.has_value();
  });
  return found;
}

std::string Candidates::words_of(const Search::Point& point) const {
  std::vector<std::string> words;
  for (std::size_t i = 0; i < point.size(); ++i) {
    const std::string& value = tunables_[i].values[point[i]];
    if (!value.empty()) words.push_back(tunables_[i].name + "=" + value);
  }
  return join(words, " ");
}

std::vector<Step> Candidates::steps_of(const Search::Point& point) const {
  const Choices alone{.workspace_serves_fewer = false};
  return problem_.schedule(tuning_.with_words(problem_, words_of(point), alone)).steps();
}

// Most of a built-in operator's choices concern only some of its kernels.
Search::Point Candidates::without_idle_choices(Search::Point point,
                                               const std::string& identity) const {
  if (problem_.kind() == OperatorKind::kernel_file) return point;
  for (std::size_t i = 0; i < point.size(); ++i) {
    const int chosen = std::exchange(point[i], default_.point[i]);
    if (chosen != point[i] && identity_of(steps_of(point)) != identity) point[i] = chosen;
  }
  return point;
}

}  // namespace hipkiln::cli
