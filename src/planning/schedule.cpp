#include "planning/schedule.h"

#include <algorithm>

#include "problem/dtype.h"

namespace hipkiln {

Layout& Layout::number(std::string_view name, Count value) {
  fields_.push_back({.name = name, .kind = Field::Kind::number, .value = value});
  return *this;
}

Layout& Layout::divisor(std::string_view name, Count value) {
  fields_.push_back({.name = name, .kind = Field::Kind::divisor, .value = value});
  return *this;
}

Layout& Layout::constant(std::string_view name, Count value, Count generic_value) {
  fields_.push_back({name, Field::Kind::constant, value, generic_value});
  return *this;
}

Layout& Layout::walk(std::string_view name, const Axes& axes, std::size_t operands) {
  Field field{.name = name, .kind = Field::Kind::walk, .value = static_cast<Count>(operands)};
  field.axes.reserve(axes.size() * (1 + operands));
  for (const Axis& axis : axes) {
    field.axes.push_back(axis.size);
    std::copy_n(axis.strides.begin(), operands, std::back_inserter(field.axes));
  }
  fields_.push_back(std::move(field));
  return *this;
}

Schedule::Schedule(const Description& problem) {
  // Half the range, so that a kernel may count a little past an end.
  constexpr Count kNarrowLimit = Count{1} << 31;
  std::size_t slot = 0;
  for (std::size_t operand = 0; operand < kMaxOperands; ++operand) {
    if (!problem.tensors[operand]) continue;
    slots_[operand] = slot++;
    const Tensor& tensor = problem.tensor(operand);
    wide_ |= std::max(span_of(tensor), element_count(tensor.sizes)) >= kNarrowLimit;
  }
  problem.op->plan(problem, *this);
}

Argument Schedule::reserve(Count bytes) {
  const Argument start{Argument::kWorkspace, workspace_size_};
  workspace_size_ += round_up(bytes, kiln::kPackBytes);
  return start;
}

void Schedule::add(Kernel kernel, Layout layout) {
  layout.number("blocks", kernel.blocks);

  steps_.push_back(
      {.spec = {.name = kernel.name,
                .types = std::move(kernel.types),
                .form = wide_ ? KernelSpec::Form::offsets64 : KernelSpec::Form::offsets32,
                .layout = std::move(layout.fields_)},
       .blocks = kernel.blocks,
       .threads = kernel.threads,
       .arguments = std::move(kernel.arguments)});
}

std::string_view element_type(DType dtype) {
  constexpr std::array<std::string_view, 4> kByWidth{"u8", "u16", "u32", "u64"};
  return kByWidth.at(bits_in(width_of(dtype)) - 1);
}

std::string_view float_type(DType dtype) {
  constexpr std::array<std::string_view, 4> kByDType{"F16", "BF16", "F32", "F64"};
  return kByDType.at(static_cast<std::size_t>(dtype));
}

}  // namespace hipkiln
