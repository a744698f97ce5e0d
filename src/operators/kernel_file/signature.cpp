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
  return {.name = variable.name,
          .kind = variable.kind == scalar ? Attribute::Kind::number : Attribute::Kind::integer,
          .default_value = variable.default_value,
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

}  // namespace hipkiln
