#pragma once

#include <string_view>

namespace hipkiln::formula {

// Reads a formula's tokens from left to right. A copy looks ahead.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) { skip(0); }

  // A name, a number or a sign; empty at the end.
  [[nodiscard]] std::string_view peek() const { return token_; }
  [[nodiscard]] bool at_name() const;
  [[nodiscard]] bool at_number() const;

  std::string_view next();

  // Takes the next token only if it is this one.
  bool take(std::string_view token);

  // `expected` lists all that could have stood here.
  void expect(std::string_view token, std::string_view expected);

  // Both name the column of the next token.
  [[noreturn]] void refuse_next(std::string_view expected) const;
  [[noreturn]] void refuse_here(std::string_view cause) const;

 private:
  void skip(std::size_t bytes);

  std::string_view text_;
  std::size_t offset_ = 0;
  std::string_view token_;
};

}  // namespace hipkiln::formula
