#include "planning/core/kernel.h"

#include <algorithm>

#include "planning/core/templates.h"
#include "problem/dtype.h"
#include "support/error.h"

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
  whole_walk(name, axes, operands);
  if (!axes.empty()) fields_.back().axes[(axes.size() - 1) * (1 + operands)] = 0;
  return *this;
}

Layout& Layout::whole_walk(std::string_view name, const Axes& axes, std::size_t operands) {
  Field field{.name = name, .kind = Field::Kind::walk, .value = static_cast<Count>(operands)};
  field.axes.reserve(axes.size() * (1 + operands));
  for (const Axis& axis : axes) {
    field.axes.push_back(axis.size);
    std::copy_n(axis.strides.begin(), operands, std::back_inserter(field.axes));
  }
  fields_.push_back(std::move(field));
  return *this;
}

void add_kernel(Schedule& schedule, Kernel kernel, Layout layout) {
  layout.flag("folded", kernel.blocks > kiln::kGridWidth)
      .constant("kSpecialized", 1, 0)
      .constant("kPlannedThreads", kernel.threads, kernel.threads)
      .constant("kResidentBlocks", kernel.resident_blocks, kernel.resident_blocks);

  const Template& source = builtin_template(kernel.file, kernel.name);
  Step step{
      .spec = {.source = &source,
               .types = std::move(kernel.types),
               .form = schedule.wide() ? KernelSpec::Form::offsets64 : KernelSpec::Form::offsets32,
               .layout = std::move(layout).fields(),
               .generated = std::move(kernel.generated)},
      .symbol = symbol_of(source),
      .geometry = Geometry::folded(kernel.blocks, kernel.threads),
      .arguments = {}};
  const std::size_t count = kernel.arguments.size() + 2;
  if (count > kMaxArguments)
    refuse("its kernel needs {} arguments, over the limit of {}", count, kMaxArguments);
  step.arguments.reserve(count);
  for (const auto& [member, word] : kernel.arguments) {
    const Count position = std::ssize(step.arguments);
    step.spec.layout.push_back({member, Field::Kind::argument, position, position});
    step.arguments.push_back(word);
  }
  step.arguments.push_back(bound(kernel.blocks));
  step.arguments.push_back(bound(0));  // It releases no next step so far.
  if (!step.geometry.empty()) schedule.release_next_step();
  schedule.add(std::move(step));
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
