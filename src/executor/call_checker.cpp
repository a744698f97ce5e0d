#include "executor/call_checker.h"

#include <algorithm>

#include "kernel_sources/core/abi.h"
#include "problem/dtype.h"
#include "problem/tensor.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

bool is_gapless(Tensor tensor) {
  for (std::size_t axis = 0; axis < tensor.sizes.size(); ++axis) {
    if (tensor.strides[axis] == 0) tensor.sizes[axis] = 1;
  }
  return span_of(tensor) == element_count(tensor.sizes) && strides_nest(tensor);
}

std::uint64_t number_of(const void* address) { return reinterpret_cast<std::uint64_t>(address); }

}  // namespace

CallChecker::CallChecker(const Description& problem) {
  const std::vector<std::size_t> operands = problem.present();
  extents_.reserve(operands.size());
  pairs_.reserve(operands.size());
  for (const std::size_t i : operands) {
    const std::uint64_t width = width_of(problem.tensor(i).dtype);
    extents_.push_back({problem.name(i), width, std::max(width, problem.operand(i).alignment),
                        span_of(problem.tensor(i)) * width, is_gapless(problem.tensor(i))});
  }
  for (std::size_t slot = 0; slot < operands.size(); ++slot) {
    const Operand& output = problem.operand(operands[slot]);
    if (!output.is_written() || extents_[slot].bytes == 0) continue;
    for (std::size_t other = 0; other < operands.size(); ++other) {
      const bool has_own_turn = other >= slot && problem.operand(operands[other]).is_written();
      if (has_own_turn || extents_[other].bytes == 0) continue;
      const Tensor& written = problem.tensor(operands[slot]);
      const Tensor& beside = problem.tensor(operands[other]);
      const bool in_place =
          std::count(output.in_place_of.begin(), output.in_place_of.end(), operands[other]) > 0;
      pairs_.push_back({.output = slot,
                        .other = other,
                        .may_be_same = in_place && same_layout(written, beside)});
    }
  }
}

void CallChecker::check(std::span<const void* const> tensors, const void* workspace,
                        std::size_t workspace_size) const {
  if (tensors.size() != extents_.size()) {
    refuse("a launch takes {} tensors ({}), not {}", extents_.size(),
           join(extents_, ", ", &Extent::name), tensors.size());
  }
  for (std::size_t slot = 0; slot < tensors.size(); ++slot) {
    const Extent& extent = extents_[slot];
    if (extent.bytes == 0) continue;
    if (tensors[slot] == nullptr) refuse("{} is a null pointer", extent.name);
    if ((number_of(tensors[slot]) & (extent.width - 1)) != 0) {
      refuse("{} at {} is not aligned to its {}-byte elements", extent.name, tensors[slot],
             extent.width);
    }
    if ((number_of(tensors[slot]) & (extent.alignment - 1)) != 0) {
      refuse("{} at {} is not aligned to the {} bytes that its kernel asks for", extent.name,
             tensors[slot], extent.alignment);
    }
  }
  if (workspace_size > 0 &&
      (workspace == nullptr || number_of(workspace) % kiln::kPackBytes != 0)) {
    refuse("the workspace at {} must be {} bytes, aligned to {}", workspace, workspace_size,
           kiln::kPackBytes);
  }
  for (const Pair& pair : pairs_) {
    const std::uint64_t output = number_of(tensors[pair.output]);
    const std::uint64_t other = number_of(tensors[pair.other]);
    const bool meet =
        output < other + extents_[pair.other].bytes && other < output + extents_[pair.output].bytes;
    const bool gapless = extents_[pair.output].gapless && extents_[pair.other].gapless;
    if (output == other ? !pair.may_be_same : meet && gapless) {
      refuse("{} at {} overlaps {} at {}, and is not in place", extents_[pair.output].name,
             tensors[pair.output], extents_[pair.other].name, tensors[pair.other]);
    }
  }
}

}  // namespace hipkiln
