#include "tuning/tuning.h"

#include <ranges>

#include "support/cancellation.h"
#include "support/text.h"

namespace hipkiln {
namespace {

constexpr std::string_view kAnyFormula = ";";

}  // namespace

Tuning::Tuning(const Settings& settings, std::string_view target, Catalog& catalog, Log log)
    : forced_(settings.choices), catalog_(catalog), log_(std::move(log)) {
  Choices::parse(forced_);
  if (settings.tuning.empty()) return;
  for (TuningLine& line : read_tuning_file(settings.tuning, log_)) {
    if (line.target != target) continue;
    try {
      const Statement statement = Statement::parse(line.problem);
      by_operator_.emplace(statement.formula() ? kAnyFormula : lower_case(statement.operator_name),
                           std::move(line));
    } catch (const Error& error) {
      log_.warn(fmt::format("{} is not used: {}", line.place, error.what()));
    }
  }
}

Schedule Tuning::schedule(const CheckedProblem& problem) {
  return apply(problem, {}, [&](const Choices& choices, const TuningLine*) {
    return problem.schedule(choices);
  });
}

Choices Tuning::with_words(const CheckedProblem& problem, std::string_view words,
                           Choices choices) const {
  if (!words.empty()) problem.choose(words, choices);
  choices.set(forced_);
  return choices;
}

const TuningLine* Tuning::look_up(const CheckedProblem& problem, Choices& choices) {
  if (by_operator_.empty() || !problem.op().classify) return nullptr;
  const ByClass& classes = lines_of(problem.op());
  if (classes.empty()) return nullptr;
  const auto [fixed, counts] = problem.op().classify(problem);
  const auto alike = classes.find(fixed);
  if (alike == classes.end()) return nullptr;

  const bool scatters =
      problem.kind() == OperatorKind::scatter || problem.kind() == OperatorKind::backward;
  for (const auto& [theirs, line] : alike->second) {
    if (theirs == counts) return line;
    if (!scatters || theirs > counts || theirs.front() == 0) continue;
    try {
      const Choices fewer = with_words(problem, line->choice);
      choices.tuned_for_fewer[theirs.front()] = {fewer.strategy, fewer.sort_depth};
    } catch (const Error& error) {
      warn_once(*line, error.what());
    }
  }
  return nullptr;
}

const Tuning::ByClass& Tuning::lines_of(const Operator& op) {
  const bool is_formula = op.signature.kind == OperatorKind::formula;
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = read_.try_emplace(is_formula ? nullptr : &op);
  if (!is_new) return known->second;
  const auto [first, end] = by_operator_.equal_range(is_formula ? std::string(kAnyFormula)
                                                                : lower_case(op.signature.name));
  for (const auto& [name, line] : std::ranges::subrange(first, end)) {
    try {
      const Statement statement = Statement::parse(line.problem);
      const CheckedProblem problem =
          is_formula ? catalog_.check_builtin(statement) : CheckedProblem(op, statement);
      const auto [fixed, counts] = problem.op().classify(problem);
      known->second[fixed][counts] = &line;
    } catch (const Error& error) {
      warn_once(line, error.what());
    }
  }
  return known->second;
}

bool Tuning::is_misfit(const Error& error) {
  return error.status() == Status::invalid ||
         (error.status() == Status::compile && !Cancellation::is_requested());
}

void Tuning::warn_once(const TuningLine& line, std::string_view reason) {
  const std::lock_guard lock(mutex_);
  if (warned_of_.insert(&line).second)
    log_.warn(fmt::format("{} does not fit its kernel, and is not used: {}", line.place, reason));
}

}  // namespace hipkiln
