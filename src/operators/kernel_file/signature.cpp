#include "operators/kernel_file/signature.h"

#include "problem/dtype.h"

namespace hipkiln {
namespace {

Operand operand_of(const Header& header, const Header::Tensor& tensor) {
  using enum Header::Tensor::Kind;
  Operand operand{.name = tensor.name,
                  .alignment = static_cast<std::uint64_t>(tensor.alignment),
                  .form = tensor.form()};
  if (tensor.kind == inout) operand.access = Operand::Access::read_write;
  if (tensor.kind == output) {
    operand.access = Operand::Access::write;
    operand.if_absent = Operand::IfAbsent::derive;
  }
  if (tensor.optional) operand.if_absent = Operand::IfAbsent::skip;
  for (const std::string& other : tensor.in_place_of) {
    operand.in_place_of.push_back(header.tensor_position(other));
  }
  return operand;
}

Attribute attribute_of(const Header::Variable& variable) {
  using enum Header::Variable::Kind;
  // A tuned constant that is given its default is still given, so Instance fills that in.
  const bool is_tuned = !variable.tuned_values.empty();
  return {.name = variable.name,
          .kind = variable.kind == scalar ? Attribute::Kind::number : Attribute::Kind::integer,
          .default_value = is_tuned ? std::nullopt : variable.default_value,
          .required = variable.kind != size && !variable.default_value && !variable.derived_default,
          .shapes_schedule = variable.kind != scalar || variable.in_expressions};
}

Attribute attribute_of(const Header::Type& type) {
  Attribute attribute{.name = type.name, .kind = Attribute::Kind::dtype, .required = false};
  for (const DType dtype : type.choices) attribute.choices.emplace_back(name_of(dtype));
  return attribute;
}

}  // namespace

Signature signature_of(const Header& header) {
  Signature signature{header.name, OperatorKind::kernel_file, {}};
  for (const Header::Tensor& tensor : header.tensors) {
    if (tensor.kind == Header::Tensor::Kind::workspace) break;
    signature.operands.push_back(operand_of(header, tensor));
  }
  for (const auto& variable : header.variables) {
    signature.attributes.push_back(attribute_of(variable));
  }
  for (const auto& type : header.types) signature.attributes.push_back(attribute_of(type));
  return signature;
}

std::vector<Tunable> tunables_of(const Header& header) {
  std::vector<Tunable> tunables;
  for (const Header::Variable& variable : header.variables) {
    if (variable.tuned_values.empty()) continue;
    Tunable& tunable = tunables.emplace_back(Tunable{variable.name, {}});
    for (const std::int64_t value : variable.tuned_values)
      tunable.values.push_back(std::to_string(value));
    if (variable.default_value) tunable.default_value = text_of(*variable.default_value);
  }
  return tunables;
}

}  // namespace hipkiln
