#pragma once

#include <string_view>
#include <vector>

#include "reference/random_data.h"

namespace hipkiln::test {

struct Case {
  std::string_view problem;
  std::string_view kernels;  // Pins the strategy, so that a moved threshold cannot empty the case.
  reference::Indices indices = reference::Indices::uniform;
};

const std::vector<Case>& case_table();

}  // namespace hipkiln::test
