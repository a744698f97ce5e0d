#pragma once

#include <map>
#include <mutex>

#include "operators/operator.h"
#include "problem/formula/bound_formula.h"

namespace hipkiln {

// The operators that formulas stand for: one for each text, and each way to give its inputs. They
// live as long as this does. Thread-safe.
class Formulas {
 public:
  [[nodiscard]] const Operator& find(const Statement& statement);

 private:
  struct Known {
    std::shared_ptr<const formula::Equation> equation;
    std::map<std::vector<formula::Form>, Operator> operators{};
  };

  std::mutex mutex_;
  std::map<std::string, Known, std::less<>> by_text_;
};

}  // namespace hipkiln
