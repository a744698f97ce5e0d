#include "problem/signature.h"

#include "problem/dtype.h"
#include "support/text.h"

namespace hipkiln {
namespace {

std::string word_of(std::string_view name, std::string_view form, bool required) {
  return required ? fmt::format(" {}={}", name, form) : fmt::format(" [{}={}]", name, form);
}

std::string form_of(const Attribute& attribute) {
  if (!attribute.choices.empty()) return join(attribute.choices, "|");
  if (attribute.default_value) return text_of(*attribute.default_value);
  if (attribute.kind == Attribute::Kind::dtype) return "DTYPE";
  return attribute.kind == Attribute::Kind::integer ? "INTEGER" : "NUMBER";
}

}  // namespace

std::string text_of(const Signature& signature) {
  std::string text = signature.name;
  for (const Operand& operand : signature.operands) {
    const char* access = !operand.is_written() ? "" : operand.is_read() ? "inout " : "out ";
    text += word_of(operand.name, access + operand.form,
                    operand.if_absent == Operand::IfAbsent::refuse);
  }
  for (const Attribute& attribute : signature.attributes) {
    text += word_of(attribute.name, form_of(attribute), attribute.required);
  }
  return text;
}

}  // namespace hipkiln
