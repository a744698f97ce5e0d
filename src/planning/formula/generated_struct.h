#pragma once

#include "planning/core/kernel.h"

namespace hipkiln::formula {

// The source of a struct whose members are some of a kernel's arguments. It holds no text of the
// user's: its names are numbered, and its numbers are printed from their values.
class GeneratedStruct {
 public:
  explicit GeneratedStruct(std::string_view name) : name_(name) {}

  // Each returns how the source refers to it. A name is declared once, however often it is given.
  std::string member(std::string_view type, std::string name, Argument word);
  std::string count(std::string name, Count value, bool at_run_time);

  // How far a step along an axis moves in tensor `name`.
  std::string stride(std::string_view name, const Tensor& tensor, std::size_t axis);

  // Adds a type or a function.
  void define(std::string_view text) { definitions_ += text; }

  [[nodiscard]] std::string source() const;
  [[nodiscard]] const std::vector<NamedArgument>& arguments() const { return arguments_; }

 private:
  std::string_view name_;
  std::vector<std::string> names_;
  std::vector<NamedArgument> arguments_;
  std::string members_;
  std::string definitions_;
};

}  // namespace hipkiln::formula
