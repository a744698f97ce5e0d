#include "tuning/tuning.h"

#include <algorithm>

#include "support/cancellation.h"
#include "support/text.h"

namespace hipkiln {
namespace {

constexpr const char* kAnyFormula = ";";

}  // namespace

Tuning::Tuning(const Settings& settings, std::string_view target, Catalog& catalog, Log log)
    : forced_(settings.choices), catalog_(catalog), log_(std::move(log)) {
  Choices::parse(forced_);
  if (settings.tuning.empty()) return;
  std::set<std::string> targets;
  for (TuningLine& line : read_tuning_file(settings.tuning, log_)) {
    targets.insert(line.target);
    if (line.target != target) continue;
    try {
      const Statement statement = Statement::parse(line.problem);
      by_operator_.emplace(statement.formula() ? kAnyFormula : lower_case(statement.operator_name),
                           std::move(line));
    } catch (const Error& error) {
      log_.warn(fmt::format("{} is not used: {}", line.place, error.what()));
    }
  }
  // An application on a GPU often has a context on the host too.
  if (target != "host" && !targets.empty() && !targets.contains(std::string(target))) {
    log_.warn(fmt::format("{} has no line for {}, but only for {}", settings.tuning, target,
                          join(targets, ", ")));
  }
}

void Tuning::warn_of_unknown_operators() const {
  if (by_operator_.empty()) return;
  std::set<std::string> known{kAnyFormula};
  for (const std::string& name : catalog_.names()) known.insert(lower_case(name));
  const std::string path = catalog_.path().describe();
  for (const auto& [name, line] : by_operator_) {
    if (known.contains(name)) continue;
    log_.warn(fmt::format("{} is not used: {} is neither built in nor a kernel in {}", line.place,
                          quote(name), path));
  }
}

Schedule Tuning::schedule(const CheckedProblem& problem) {
  return apply(problem, {}, [&](const Choices& choices, const TuningLine*) {
    return problem.schedule(choices);
  });
}

std::vector<Step> Tuning::steps_for_other_counts(const CheckedProblem& problem) {
  const Kin kin = kin_of(problem);
  if (kin.entries.empty() || kin.counts.empty()) return {};
  std::vector<Step> steps = problem.schedule(with_words(problem, "")).steps();
  for (const Entry& entry : kin.entries) {
    std::ranges::move(schedule(entry.problem).steps(), std::back_inserter(steps));
  }
  return steps;
}

Choices Tuning::with_words(const CheckedProblem& problem, std::string_view words,
                           Choices choices) const {
  if (!words.empty()) problem.choose(words, choices);
  choices.set(forced_);
  return choices;
}

Tuning::Kin Tuning::kin_of(const CheckedProblem& problem) {
  if (by_operator_.empty() || !problem.op().classify) return {};
  const ByFixedPart& entries = entries_of(problem.op());
  if (entries.empty()) return {};
  auto [fixed, counts] = problem.op().classify(problem);
  const auto found = entries.find(fixed);
  return found == entries.end() ? Kin{} : Kin{std::move(counts), found->second};
}

const Tuning::ByFixedPart& Tuning::entries_of(const Operator& op) {
  const bool is_formula = op.signature.kind == OperatorKind::formula;
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = read_.try_emplace(is_formula ? nullptr : &op);
  if (!is_new) return known->second;
  auto [next, end] =
      by_operator_.equal_range(is_formula ? kAnyFormula : lower_case(op.signature.name));
  for (; next != end; ++next) {
    const TuningLine& line = next->second;
    try {
      const Statement statement = Statement::parse(line.problem);
      const CheckedProblem problem =
          is_formula ? catalog_.check_builtin(statement) : CheckedProblem(op, statement);
      const auto [fixed, counts] = problem.op().classify(problem);
      known->second[fixed].push_back({&line, problem, counts});
    } catch (const Error& error) {
      pass_over(line, error);
    }
  }
  return known->second;
}

// The latest first, but those that were measured on this very problem before all others.
std::vector<const TuningLine*> Tuning::lines_for(const CheckedProblem& problem, const Kin& kin) {
  std::vector<const TuningLine*> lines;
  std::ptrdiff_t own = 0;
  for (const Entry& entry : kin.entries) {
    if (entry.counts != kin.counts) continue;
    const bool is_own = text_without_scalars(entry.problem) == text_without_scalars(problem);
    lines.insert(lines.begin() + (is_own ? 0 : own), entry.line);
    own += is_own ? 1 : 0;
  }
  return lines;
}

std::vector<Choices::ForFewer> Tuning::choices_for_fewer(const Kin& kin) const {
  std::vector<Choices::ForFewer> all;
  for (const auto& [line, problem, counts] : kin.entries) {
    const bool scatters =
        problem.kind() == OperatorKind::scatter || problem.kind() == OperatorKind::backward;
    if (!scatters || counts.front() == 0 || counts > kin.counts) continue;
    try {
      const Choices choices = with_words(problem, line->choice);
      all.push_back({counts.front(), choices.strategy, choices.sort_depth});
    } catch (const Error&) {  // It is never used, and gets its warning when it would be.
    }
  }
  return all;
}

void Tuning::pass_over(const TuningLine& line, const Error& error) {
  const bool is_misfit = error.status() == Status::invalid ||
                         (error.status() == Status::compile && !Cancellation::is_requested());
  if (!is_misfit) fail(error.status(), "{} (tuned by {})", error.what(), line.place);
  const std::lock_guard lock(mutex_);
  if (warned_of_.insert(&line).second)
    log_.warn(fmt::format("{} does not fit, and is not used: {}", line.place, error.what()));
}

}  // namespace hipkiln
