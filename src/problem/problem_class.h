#pragma once

#include <functional>

#include "problem/description.h"
#include "problem/tensor.h"

namespace hipkiln {

// The problems that share a tuned choice: they differ only in counts that kernels take at run time,
// and those round up to the same powers of two.
struct ProblemClass {
  using IsCount = std::function<bool(std::size_t operand, std::size_t axis)>;

  // For a problem whose counts are the sizes of these axes. They are still to be added.
  static ProblemClass without_axes(Description problem, const IsCount& is_count);

  void add_count(std::int64_t count);

  std::string fixed;
  Shape counts{};
};

}  // namespace hipkiln
