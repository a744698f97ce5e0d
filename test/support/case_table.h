#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reference/random_data.h"

namespace hipkiln::test {

struct Case {
  std::string_view problem;
  std::string_view kernels;  // Pinned, so that a moved threshold cannot empty the case.
  reference::Indices indices = reference::Indices::uniform;

  // The scatter strategy of those kernels, to which the planner is held.
  [[nodiscard]] std::string strategy() const;
};

const std::vector<Case>& case_table();

}  // namespace hipkiln::test
