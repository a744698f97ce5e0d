#pragma once

#include <map>
#include <mutex>
#include <set>
#include <span>

#include "operators/catalog.h"
#include "support/error.h"
#include "tuning/tuning_file.h"

namespace hipkiln {

// Gives each problem its choices, from one target's lines of the tuning file. Thread-safe.
class Tuning {
 public:
  Tuning(const Settings& settings, std::string_view target, Catalog& catalog, Log log);

  // For a command, which knows all its kernels from the start. A context may define more later.
  void warn_of_unknown_operators() const;

  // Returns work(choices, line), where the line is null if the problem has none. A line whose
  // choices the work refuses, or cannot compile, gets a warning, and the work is done again.
  template <class Work>
  auto apply(const CheckedProblem& problem, Choices choices, Work work) {
    const Kin kin = kin_of(problem);
    choices.tuned_for_fewer = choices_for_fewer(kin);
    for (const TuningLine* line : lines_for(problem, kin)) {
      try {
        return work(with_words(problem, line->choice, choices), line);
      } catch (const Error& error) {
        pass_over(*line, error);
      }
    }
    return work(with_words(problem, "", std::move(choices)), nullptr);
  }

  Schedule schedule(const CheckedProblem& problem);

  // Untuned, one kernel may serve all values of a problem's counts. These are the steps that other
  // values take because of tuning: those of their own lines, and the default's.
  std::vector<Step> steps_for_other_counts(const CheckedProblem& problem);

  // With these NAME=VALUE words in the place of any line.
  [[nodiscard]] Choices with_words(const CheckedProblem& problem, std::string_view words,
                                   Choices choices = {}) const;

 private:
  struct Entry {
    const TuningLine* line;
    CheckedProblem problem;
    Shape counts;
  };
  using ByFixedPart = std::map<std::string, std::vector<Entry>>;

  // A problem's counts, and the entries that differ from it in nothing else, in the file's order.
  struct Kin {
    Shape counts{};
    std::span<const Entry> entries{};
  };

  Kin kin_of(const CheckedProblem& problem);
  const ByFixedPart& entries_of(const Operator& op);
  static std::vector<const TuningLine*> lines_for(const CheckedProblem& problem, const Kin& kin);
  [[nodiscard]] std::vector<Choices::ForFewer> choices_for_fewer(const Kin& kin) const;

  // Throws an error that is no misfit of the line.
  void pass_over(const TuningLine& line, const Error& error);

  std::string forced_;  // HIPKILN_CHOICES
  Catalog& catalog_;
  Log log_;
  std::multimap<std::string, TuningLine> by_operator_;  // In the file's order.

  // A line is read when its operator is first used, since a kernel may be defined at any time.
  std::recursive_mutex mutex_;
  std::map<const Operator*, ByFixedPart> read_;  // All formulas stand under null.
  std::set<const TuningLine*> warned_of_;
};

}  // namespace hipkiln
