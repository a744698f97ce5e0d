#pragma once

#include <hipkiln/problem.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace hipkiln {

// Not counting a formula. A few dozen tensors of rank 16 take less.
constexpr std::size_t kMaxProblemBytes = std::size_t{16} * 1024;

// A problem as its user gave it, before any operator has looked at it.
struct Statement {
  std::string operator_name;  // Or a formula, with a ';' at its end.
  std::vector<Word> words;

  [[nodiscard]] std::optional<std::string_view> formula() const;

  // Splits the text form into words, whose values stay text.
  static Statement parse(std::string_view text);

  static const Statement& of(const Problem& problem);

  // Bytes that differ wherever two problems do.
  static const std::string& identity_of(const Problem& problem);
};

std::string value_text_of(const Word& word);
std::string text_of(const Statement& statement);

}  // namespace hipkiln
