#include "problem/description.h"

#include <algorithm>

#include "problem/dtype.h"
#include "problem/formula/equation.h"
#include "problem/identity.h"
#include "problem/tensor.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

std::string text_of_value(const Attribute& attribute, const Scalar& value) {
  if (attribute.kind == Attribute::Kind::choice) {
    return attribute.choices.at(std::get<std::int64_t>(value));
  }
  if (attribute.kind == Attribute::Kind::dtype) {
    return std::string(name_of(static_cast<DType>(std::get<std::int64_t>(value))));
  }
  return text_of(value);
}

}  // namespace

std::vector<std::size_t> Description::present() const {
  std::vector<std::size_t> operands;
  operands.reserve(tensors.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i]) operands.push_back(i);
  }
  return operands;
}

std::size_t Description::attribute_position(std::string_view name) const {
  const std::vector<Attribute>& all = signature->attributes;
  const auto is_named = [&](const Attribute& attribute) { return attribute.name == name; };
  return std::find_if(all.begin(), all.end(), is_named) - all.begin();
}

const Scalar& Description::number(std::string_view name) const {
  return attributes.at(attribute_position(name)).value();
}

void Description::complete_tensor(std::size_t i) {
  try {
    Tensor& tensor = tensors[i].value();
    complete(tensor);
    if (operand(i).is_written() && !strides_nest(tensor)) {
      refuse("it may overlap itself: with sizes {}, strides {} do not each clear the smaller ones",
             text_of(tensor.sizes), join(tensor.strides, ","));
    }
  } catch (const Error& error) {
    refuse("{}: {}", name(i), error.what());
  }
}

std::string text_of(const Description& problem) {
  const Signature& signature = *problem.signature;
  std::string text = signature.equation ? signature.equation->text + ";" : signature.name;
  const auto add_word = [&](const std::string& name, const std::string& value) {
    text.append(" ").append(name).append("=").append(value);
  };
  for (const std::size_t i : problem.present())
    add_word(problem.name(i), text_of(problem.tensor(i)));
  for (std::size_t i = 0; i < problem.attributes.size(); ++i) {
    const Attribute& attribute = problem.signature->attributes[i];
    if (!problem.attributes[i]) continue;
    // As text, -0 differs from 0.
    const std::string value = text_of_value(attribute, *problem.attributes[i]);
    if (attribute.default_value && value == text_of_value(attribute, *attribute.default_value))
      continue;
    add_word(attribute.name, value);
  }
  return text;
}

std::string text_without_scalars(Description problem) {
  for (std::size_t i = 0; i < problem.attributes.size(); ++i) {
    if (!problem.signature->attributes[i].shapes_schedule) problem.attributes[i].reset();
  }
  return text_of(problem);
}

std::string schedule_identity_of(const Description& problem) {
  Identity identity;
  identity.add(reinterpret_cast<std::uintptr_t>(problem.signature));
  for (const std::optional<Tensor>& tensor : problem.tensors) identity.add(tensor);
  for (std::size_t i = 0; i < problem.attributes.size(); ++i) {
    if (problem.signature->attributes[i].shapes_schedule) identity.add(problem.attributes[i]);
  }
  return std::move(identity).take();
}

}  // namespace hipkiln
