#include "executor/call_checker.h"

#include "kernel_sources/abi.h"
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
  std::vector<std::size_t> operands;
  for (std::size_t operand = 0; operand < kMaxOperands; ++operand) {
    if (!problem.tensors[operand]) continue;
    const Tensor& tensor = problem.tensor(operand);
    const std::uint64_t width = width_of(tensor.dtype);
    const std::size_t slot = extents_.size();
    extents_.push_back({problem.name(operand), width, span_of(tensor) * width});
    operands.push_back(operand);
    if (!problem.op->operands[operand].is_written() || extents_[slot].bytes == 0) continue;

    for (std::size_t earlier = 0; earlier < slot; ++earlier) {
      if (extents_[earlier].bytes == 0) continue;
      const Tensor& other = problem.tensor(operands[earlier]);
      const bool input = !problem.op->operands[operands[earlier]].is_written();
      pairs_.push_back({.output = slot,
                        .other = earlier,
                        .may_be_same = problem.op->in_place && input && same_layout(tensor, other),
                        .gapless = is_gapless(tensor) && is_gapless(other)});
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
    if (output == other ? !pair.may_be_same : meet && pair.gapless) {
      refuse("{} at {} overlaps {} at {}, and is not in place", extents_[pair.output].name,
             tensors[pair.output], extents_[pair.other].name, tensors[pair.other]);
    }
  }
}

}  // namespace hipkiln
