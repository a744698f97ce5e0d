#pragma once

#include <map>
#include <mutex>
#include <set>

#include "operators/catalog.h"
#include "support/error.h"
#include "tuning/tuning_file.h"

namespace hipkiln {

// Gives each problem its choices, from one target's lines of the tuning file. Thread-safe.
class Tuning {
 public:
  Tuning(const Settings& settings, std::string_view target, Catalog& catalog, Log log);

  // Returns work(choices, line), where the line is null if the problem has none. If the work
  // refuses a line's choices, or they do not compile, it is done again without them, after a
  // warning.
  template <class Work>
  auto apply(const CheckedProblem& problem, Choices choices, Work work) {
    const TuningLine* line = look_up(problem, choices);
    if (line != nullptr) {
      try {
        return work(with_words(problem, line->choice, choices), line);
      } catch (const Error& error) {
        if (!is_misfit(error)) throw;
        warn_once(*line, error.what());
      }
    }
    return work(with_words(problem, "", std::move(choices)), nullptr);
  }

  Schedule schedule(const CheckedProblem& problem);

  // With these NAME=VALUE words in the place of any line.
  [[nodiscard]] Choices with_words(const CheckedProblem& problem, std::string_view words,
                                   Choices choices = {}) const;

 private:
  using ByCounts = std::map<Shape, const TuningLine*>;
  using ByClass = std::map<std::string, ByCounts>;

  // Also tells the choices about the lines for fewer indices.
  const TuningLine* look_up(const CheckedProblem& problem, Choices& choices);
  const ByClass& lines_of(const Operator& op);
  static bool is_misfit(const Error& error);
  void warn_once(const TuningLine& line, std::string_view reason);

  std::string forced_;  // HIPKILN_CHOICES
  Catalog& catalog_;
  Log log_;
  std::multimap<std::string, TuningLine> by_operator_;  // In the file's order.

  // A line is read when its operator is first used, since a kernel may be defined at any time.
  std::recursive_mutex mutex_;
  std::map<const Operator*, ByClass> read_;  // All formulas stand under null.
  std::set<const TuningLine*> warned_of_;
};

}  // namespace hipkiln
