#pragma once

#include <functional>

#include "planning/core/schedule.h"
#include "problem/statement.h"

namespace hipkiln {

// All that the rest of the library knows of an operator, built in or an application's.
struct Operator {
  Signature signature;

  // Refuses tensors and attributes that do not fit together, and derives the absent outputs.
  std::function<void(Description&)> complete;

  std::function<void(const Description&, Schedule&)> plan;
};

// A problem that its operator has accepted, with every tensor and stride filled in.
class CheckedProblem : public Description {
 public:
  // Errors name the problem. The operator must outlive this.
  CheckedProblem(const Operator& op, const Statement& statement);

  [[nodiscard]] const Operator& op() const { return *op_; }
  [[nodiscard]] Schedule schedule(const Choices& choices = {}) const;

 private:
  const Operator* op_;
};

}  // namespace hipkiln
