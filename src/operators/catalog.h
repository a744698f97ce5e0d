#pragma once

#include "operators/operator.h"

namespace hipkiln {

// Finds operators by name. They live as long as it does. Thread-safe.
class Catalog {
 public:
  [[nodiscard]] const Operator& find(std::string_view name);
  [[nodiscard]] CheckedProblem check(const Problem& problem);
};

}  // namespace hipkiln
