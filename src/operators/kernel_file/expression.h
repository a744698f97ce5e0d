#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "operators/kernel_file/tokens.h"

namespace hipkiln {

// Of parentheses, calls and signs within each other.
constexpr int kMaxExpressionDepth = 32;

// An integer expression of a kernel's header. It divides as C++ does.
struct Expression {
  struct Term {
    enum class Kind : std::uint8_t { number, variable, stride, width, operation };

    Kind kind;
    std::string name{};        // Of the variable, the tensor or the type, or such as "+" or "min".
    std::int64_t number = 0;   // Or a stride's axis, or how many operands an operation has.
    std::size_t position = 0;  // Of what it names in the header, once that is whole.
  };

  // Reads as many tokens as belong to one. `wave` is the value of warpSize.
  static Expression parse(Tokens& tokens, int wave);
  static Expression of(std::int64_t value);

  // Null unless it is nothing but a variable.
  [[nodiscard]] const Term* lone_variable() const;

  [[nodiscard]] bool is_condition() const;
  [[nodiscard]] bool has_term(const std::function<bool(const Term&)>& is_wanted) const;

  // Refuses a division by zero, and a value that overflows 64 bits, unless a `?` passes over it.
  [[nodiscard]] std::int64_t evaluate(
      const std::function<std::int64_t(const Term&)>& look_up) const;

  std::vector<Term> terms;  // Each operation follows its operands.
  std::string text;
};

}  // namespace hipkiln
