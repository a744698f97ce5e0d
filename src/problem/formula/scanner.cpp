#include "problem/formula/scanner.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace hipkiln::formula {
namespace {

constexpr bool is_ascii(char c) { return static_cast<unsigned char>(c) < 128; }

bool starts_number(std::string_view text) {
  return !text.empty() && is_digit(text[text.size() > 1 && text.front() == '.' ? 1 : 0]);
}

// A number runs on through any letters, so that "2x" is refused whole.
std::size_t length_of_token(std::string_view rest) {
  for (const std::string_view sign : {"==", "!=", "<=", ">=", "**"}) {
    if (rest.starts_with(sign)) return sign.size();
  }
  const bool is_number = starts_number(rest);
  const auto continues = [&](std::size_t i) {
    if (!is_ascii(rest.front())) return !is_ascii(rest[i]);
    const bool signs_exponent =
        (rest[i] == '+' || rest[i] == '-') && i > 0 && (rest[i - 1] == 'e' || rest[i - 1] == 'E');
    return is_name_character(rest[i]) || (is_number && (rest[i] == '.' || signs_exponent));
  };
  std::size_t length = 0;
  while (length < rest.size() && continues(length)) ++length;
  return std::max<std::size_t>(length, 1);
}

}  // namespace

bool Scanner::at_name() const {
  return !token_.empty() && is_name_character(token_.front()) && !at_number();
}

bool Scanner::at_number() const { return starts_number(token_); }

std::string_view Scanner::next() {
  const std::string_view token = token_;
  skip(token.size());
  return token;
}

bool Scanner::take(std::string_view token) {
  if (token_ != token) return false;
  next();
  return true;
}

void Scanner::expect(std::string_view token, std::string_view expected) {
  if (!take(token)) refuse_next(expected);
}

void Scanner::refuse_next(std::string_view expected) const {
  const bool is_plain = std::ranges::all_of(token_, is_ascii);
  refuse_here(fmt::format("expected {}, but found {}{}", expected,
                          token_.empty() ? "the end" : quote(token_),
                          is_plain ? "" : ", which is not ASCII; type it again"));
}

void Scanner::refuse_here(std::string_view cause) const {
  refuse("column {} of the formula {}: {}", offset_ + 1, quote(text_), cause);
}

void Scanner::skip(std::size_t bytes) {
  offset_ += bytes;
  while (offset_ < text_.size() && is_space(text_[offset_])) ++offset_;
  const std::string_view rest = text_.substr(offset_);
  token_ = rest.substr(0, length_of_token(rest));
}

}  // namespace hipkiln::formula
