#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "problem/signature.h"

namespace hipkiln {

// A problem whose words have found their places in a signature.
struct Description {
  const Signature* signature = nullptr;
  std::vector<std::optional<Tensor>> tensors{};     // One for each of its operands.
  std::vector<std::optional<Scalar>> attributes{};  // One for each of its attributes.

  [[nodiscard]] OperatorKind kind() const { return signature->kind; }
  [[nodiscard]] const Operand& operand(std::size_t i) const { return signature->operands[i]; }
  [[nodiscard]] const std::string& name(std::size_t i) const { return operand(i).name; }
  [[nodiscard]] const Tensor& tensor(std::size_t i) const { return tensors[i].value(); }

  // The operands that take a place at launch, in order.
  [[nodiscard]] std::vector<std::size_t> present() const;

  [[nodiscard]] std::size_t attribute_position(std::string_view name) const;
  [[nodiscard]] const Scalar& number(std::string_view name) const;

  // An integer attribute, or a choice as the enum that lists its choices.
  template <class T = std::int64_t>
  [[nodiscard]] T get(std::string_view name) const {
    return static_cast<T>(std::get<std::int64_t>(number(name)));
  }

  // Checks a tensor against the limits, and fills in its strides. Errors name it.
  void complete_tensor(std::size_t i);
};

// The text form, with its words in the signature's order and defaults left out.
std::string text_of(const Description& problem);

// The same without the attributes that do not shape the schedule.
std::string text_without_scalars(Description problem);

// Bytes that differ wherever two problems do, except in attributes that do not shape the schedule.
std::string schedule_identity_of(const Description& problem);

}  // namespace hipkiln
