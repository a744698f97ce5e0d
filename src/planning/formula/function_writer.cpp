#include "planning/formula/function_writer.h"

#include <algorithm>

#include "problem/dtype.h"
#include "support/text.h"

namespace hipkiln::formula {
namespace {

Position position_at(const Element& element, const Tensor& tensor, std::size_t axis) {
  return {element.subscripts[axis].position, tensor.sizes[axis], axis == 0};
}

}  // namespace

void add_positions(std::vector<Position>& positions, const Element& element, const Tensor& tensor) {
  for (std::size_t axis = 0; axis < element.subscripts.size(); ++axis) {
    if (!element.subscripts[axis].is_index) continue;
    const Position position = position_at(element, tensor, axis);
    if (std::ranges::count(positions, position) == 0) positions.push_back(position);
  }
}

FunctionWriter::FunctionWriter(GeneratedStruct& owner, const Sources& sources,
                               const std::vector<Position>& positions)
    : owner_(owner), sources_(sources), positions_(positions) {
  for (std::size_t letter = 0; letter < sources.formula.letter_sizes.size(); ++letter) {
    line(fmt::format("Offset letter{} = 0;", letter));
  }
}

void FunctionWriter::line(std::string_view text) { body_.append("    ").append(text) += '\n'; }

void FunctionWriter::split(std::string_view variable, const Loops& loops) {
  for (std::size_t i = loops.size(); i-- > 0;) {
    const Loop& loop = loops[i];
    if (i == 0)
      return line(fmt::format("letter{} += {} * {}U;", loop.letter, variable, loop.scale));
    const std::string size =
        owner_.count(fmt::format("size{}", loop.letter), loop.size, loop.at_run_time);
    line(fmt::format("letter{} += {} % {} * {}U;", loop.letter, variable, size, loop.scale));
    line(fmt::format("{} /= {};", variable, size));
  }
}

void FunctionWriter::define_position(std::size_t number) {
  const auto& [index, extent, at_run_time] = positions_[number];
  const Element& element = sources_.formula.equation.indices[index];
  const std::string value =
      index == sources_.row_index
          ? "row"
          : fmt::format("{}::widen(*({}))", type_of(sources_.inputs[element.input].tensor.dtype),
                        address(element));
  line(fmt::format("const Offset position{} = checker.position_of{}({}, {}, valid);", number,
                   sources_.formula.inputs[element.input].is_sorted() ? "_sorted" : "", value,
                   owner_.count(fmt::format("extent{}", number), extent, at_run_time)));
}

std::string FunctionWriter::subscript(const Element& element, const Tensor& tensor,
                                      std::size_t axis) const {
  const auto [is_index, letter] = element.subscripts[axis];
  if (!is_index) return fmt::format("letter{}", letter);
  const auto found = std::ranges::find(positions_, position_at(element, tensor, axis));
  return fmt::format("position{}", found - positions_.begin());
}

std::string FunctionWriter::pointer(std::size_t input) {
  const auto& [word, tensor] = sources_.inputs[input];
  return owner_.member(fmt::format("const {}*", element_type(tensor.dtype)),
                       fmt::format("input{}", input), word);
}

std::string FunctionWriter::address(const Element& element) {
  const Tensor& tensor = sources_.inputs[element.input].tensor;
  const std::string name = pointer(element.input);
  std::vector<std::string> steps;
  for (std::size_t axis = 0; axis < tensor.sizes.size(); ++axis) {
    steps.push_back(subscript(element, tensor, axis) + " * " + owner_.stride(name, tensor, axis));
  }
  return steps.empty() ? name : fmt::format("{} + ({})", name, join(steps, " + "));
}

std::string type_of(DType dtype) { return upper_case(name_of(dtype)); }

void define_checker(GeneratedStruct& owner, const Sources& sources) {
  owner.member("BadIndex*", "record", {Argument::kBadIndex});
  owner.member("u64", "plan", {Argument::kPlan});
  owner.define(
      fmt::format("  using Checker = IndexChecker<{}, {}>;\n", sources.wraps, sources.reports));
}

}  // namespace hipkiln::formula
