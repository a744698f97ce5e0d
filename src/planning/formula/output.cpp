#include "planning/formula/output.h"

#include <fmt/core.h>

namespace hipkiln::formula {

GeneratedStruct generate_output(const Sources& sources, Argument address) {
  const Nest& nest = sources.nest;
  const Tensor& tensor = sources.formula.output;
  const std::vector<Subscript>& subscripts = sources.formula.equation.output.subscripts;
  GeneratedStruct output("Output");
  output.member(fmt::format("{}*", element_type(tensor.dtype)), "data", address);

  const std::vector<Position> none;
  FunctionWriter offset(output, sources, none);
  offset.split("column", nest.columns);
  offset.line("Offset offset = 0;");
  for (std::size_t i = nest.row_axes.size(); i-- > 0;) {
    const std::size_t axis = nest.row_axes[i];
    const std::string stride = output.stride("data", tensor, axis);
    if (i == 0) {
      offset.line(fmt::format("offset += row * {};", stride));
    } else {
      offset.line(fmt::format("offset += row % {}U * {};", tensor.sizes[axis], stride));
      offset.line(fmt::format("row /= {}U;", tensor.sizes[axis]));
    }
  }
  std::string step = "1";
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
    const auto [is_index, letter] = subscripts[axis];
    if (is_index || !contains(letters_of(nest.columns), letter)) continue;
    const std::string stride = output.stride("data", tensor, axis);
    offset.line(fmt::format("offset += letter{} * {};", letter, stride));
    if (letter == nest.pack_letter) step = stride;
  }
  output.define(
      fmt::format("  using Float = {};\n"
                  "  KILN_DEVICE Offset step() const {{ return {}; }}\n"
                  "  KILN_DEVICE Offset offset_of(Offset row, Offset column) const {{\n"
                  "{}    return offset;\n  }}\n",
                  type_of(tensor.dtype), step, offset.body()));
  return output;
}

GeneratedStruct generate_rows(const Sources& sources) {
  const Element& left = sources.formula.equation.output;
  const Tensor& tensor = sources.formula.output;
  std::vector<Position> positions;
  add_positions(positions, left, tensor);

  GeneratedStruct rows("Rows");
  define_checker(rows, sources);
  FunctionWriter row(rows, sources, positions);
  row.split("update", sources.nest.updates);
  for (std::size_t i = 0; i < positions.size(); ++i) row.define_position(i);
  row.line("Offset row = 0;");
  for (const std::size_t axis : sources.nest.row_axes) {
    if (axis > 0) row.line(fmt::format("row *= {}U;", tensor.sizes[axis]));
    row.line(fmt::format("row += {};", row.subscript(left, tensor, axis)));
  }
  rows.define(fmt::format(
      "  KILN_DEVICE Offset row_of(Checker& checker, bool& valid, Offset update) const {{\n"
      "{}    return row;\n  }}\n",
      row.body()));
  return rows;
}

}  // namespace hipkiln::formula
