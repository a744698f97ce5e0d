#pragma once

#include <functional>

#include "planning/core/schedule.h"
#include "problem/problem_class.h"
#include "problem/statement.h"

namespace hipkiln {

// All that the rest of the library knows of an operator, built in or an application's.
struct Operator {
  Signature signature;

  // Refuses tensors and attributes that do not fit together, and derives the absent outputs.
  std::function<void(Description&)> complete;

  std::function<void(const Description&, Schedule&)> plan;

  // What can be tuned, and for which problems at once.
  std::vector<Tunable> tunables{};
  std::function<ProblemClass(const Description&)> classify{};
};

// A problem that its operator has accepted, with every tensor and stride filled in.
class CheckedProblem : public Description {
 public:
  // Errors name the problem. The operator must outlive this.
  CheckedProblem(const Operator& op, const Statement& statement);

  [[nodiscard]] const Operator& op() const { return *op_; }
  [[nodiscard]] Schedule schedule(const Choices& choices = {}) const;

  // The operator's, but for the constants that the problem gives.
  [[nodiscard]] std::vector<Tunable> tunables() const;

  // Makes the choices that NAME=VALUE words say. Refuses any that is not among the tunables.
  void choose(std::string_view words, Choices& choices) const;

 private:
  const Operator* op_;
};

}  // namespace hipkiln
