#pragma once

#include <map>
#include <set>

#include "cli/tune/search.h"
#include "tuning/tuning.h"

namespace hipkiln::cli {

struct Candidate {
  Search::Point point;
  std::vector<Step> steps;
  std::string words{};  // Its choice, as a tuning file has it.
};

// The combinations of a problem's tunables, each with a schedule that no earlier one has.
class Candidates {
 public:
  Candidates(const CheckedProblem& problem, const Tuning& tuning);

  [[nodiscard]] const Candidate& by_default() const { return default_; }
  [[nodiscard]] Search& search() { return search_; }
  std::optional<Candidate> next();

  // The reason for each choice that has no schedule, such as a `require`.
  [[nodiscard]] const std::map<std::string, std::string>& refused() const { return refused_; }

 private:
  [[nodiscard]] std::string words_of(const Search::Point& point) const;
  [[nodiscard]] std::vector<Step> steps_of(const Search::Point& point) const;
  [[nodiscard]] Search::Point without_idle_choices(Search::Point point,
                                                   const std::string& identity) const;

  const CheckedProblem& problem_;
  const Tuning& tuning_;
  std::vector<Tunable> tunables_;  // With the default among the values.
  Candidate default_;
  Search search_;
  std::set<std::string> identities_;
  std::map<std::string, std::string> refused_;
};

}  // namespace hipkiln::cli
