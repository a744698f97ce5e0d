#pragma once

#include <span>
#include <vector>

#include "problem/description.h"

namespace hipkiln {

// Refuses the pointers that can be seen to be wrong for a problem, at the cost of a few compares.
class CallChecker {
 public:
  explicit CallChecker(const Description& problem);

  void check(std::span<const void* const> tensors, const void* workspace,
             std::size_t workspace_size) const;

 private:
  struct Extent {
    std::string_view name;
    std::uint64_t width;
    std::uint64_t alignment;
    std::uint64_t bytes;
    bool gapless;  // Tensors with gaps may interleave, so that only a shared start proves overlap.
  };

  // An output, and any other operand.
  struct Pair {
    std::size_t output;
    std::size_t other;
    bool may_be_same;
  };

  std::vector<Extent> extents_;
  std::vector<Pair> pairs_;
};

}  // namespace hipkiln
