#include "bindings/python/native_formula.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "problem/formula/equation.h"

namespace hipkiln {
namespace {

namespace nb = nanobind;
using formula::Equation;

nb::tuple describe(const Equation& equation, const std::string& name,
                   const formula::Element& element) {
  nb::list subscripts;
  for (const auto& [is_index, position] : element.subscripts) {
    if (is_index) {
      const formula::Element& index = equation.indices[position];
      subscripts.append(describe(equation, equation.inputs[index.input].name, index));
    } else {
      subscripts.append(equation.letters[position]);
    }
  }
  return nb::make_tuple(name, subscripts);
}

// (operation, operands), or for a leaf its number or its element in place of the operands.
nb::tuple describe(const Equation& equation, const formula::Node& node) {
  const std::string_view name = traits_of(node.operation).name;
  if (node.operation == formula::Operation::number) return nb::make_tuple(name, node.number);
  if (node.operation != formula::Operation::element) return nb::make_tuple(name, node.operands);
  const formula::Element& element = equation.elements[node.element];
  return nb::make_tuple(name, describe(equation, equation.inputs[element.input].name, element));
}

}  // namespace

nb::dict parse_formula(const std::string& text) {
  const Equation equation = Equation::parse(text);
  nb::dict ranks;
  for (const Equation::Input& input : equation.inputs) ranks[input.name.c_str()] = input.rank;
  nb::list nodes;
  for (const formula::Node& node : equation.nodes) nodes.append(describe(equation, node));
  nb::dict fields;
  fields["text"] = equation.text;
  fields["output"] = describe(equation, equation.output_name, equation.output);
  fields["reduce"] = equation.reduce == Reduce::assign ? ""
                     : equation.reduce == Reduce::sum  ? "sum"
                     : equation.reduce == Reduce::max  ? "max"
                                                       : "min";
  fields["ranks"] = ranks;
  fields["nodes"] = nodes;
  return fields;
}

}  // namespace hipkiln
