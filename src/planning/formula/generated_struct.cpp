#include "planning/formula/generated_struct.h"

#include <fmt/core.h>

#include <algorithm>

namespace hipkiln::formula {

std::string GeneratedStruct::member(std::string_view type, std::string name, Argument word) {
  if (std::ranges::count(names_, name) == 0) {
    names_.push_back(name);
    arguments_.push_back({{}, word});
    members_ += fmt::format("  {} {};\n", type, name);
  }
  return name;
}

std::string GeneratedStruct::count(std::string name, Count value, bool at_run_time) {
  return at_run_time ? member("Bound", std::move(name), bound(value)) : std::to_string(value) + "U";
}

// A stride above the first axis's, as in a transposed table, follows that axis's run-time size.
std::string GeneratedStruct::stride(std::string_view name, const Tensor& tensor, std::size_t axis) {
  const Count first = tensor.strides.front();
  const Count stride = axis > 0 && tensor.sizes[axis] == 1 ? 0 : tensor.strides[axis];
  return count(fmt::format("{}_stride{}", name, axis), stride, first > 0 && stride > first);
}

std::string GeneratedStruct::source() const {
  return fmt::format("struct {} {{\n{}{}}};\n", name_, members_, definitions_);
}

}  // namespace hipkiln::formula
