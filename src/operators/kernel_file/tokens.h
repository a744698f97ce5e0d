#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hipkiln {

// Reads a header's line, or a piece of C++, from left to right. It refuses what it did not expect.
class Tokens {
 public:
  explicit Tokens(std::string_view line);

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] bool at_name() const;

  // A name, a number or a sign such as "<="; empty at the end.
  [[nodiscard]] std::string_view peek() const;
  std::string_view next();

  // Takes the next token only if it is this one.
  bool take(std::string_view token);

  void expect(std::string_view token);
  void expect_end() const;
  std::string name(std::string_view what);
  std::int64_t integer(std::string_view what);

  [[nodiscard]] std::string_view rest() const { return rest_; }
  std::string_view take_rest();

  // After a '(' or a '<': the texts between commas, up to and past its closing sign.
  std::vector<std::string_view> take_list(std::string_view closing);

  [[noreturn]] void refuse_next(std::string_view expected) const;

 private:
  std::string_view rest_;
};

// Such as 0.5f or 1e-5.
std::optional<double> float_literal_of(std::string_view text);

}  // namespace hipkiln
