#include "operators/kernel_file/tokens.h"

#include <algorithm>
#include <utility>

#include "support/error.h"
#include "support/text.h"

namespace hipkiln {

Tokens::Tokens(std::string_view line) : rest_(trimmed(line)) {}

bool Tokens::at_name() const {
  return !at_end() && is_name_character(rest_.front()) && !is_digit(rest_.front());
}

std::string_view Tokens::peek() const {
  for (const std::string_view sign : {"...", "::", "==", "!=", "<=", ">="}) {
    if (rest_.starts_with(sign)) return rest_.substr(0, sign.size());
  }
  // A character outside ASCII stays whole, so that a message can show it.
  const auto in_word = [](char c) { return is_name_character(c); };
  const auto in_wide = [](char c) { return static_cast<unsigned char>(c) > 127; };
  const auto* end = std::max(std::find_if_not(rest_.begin(), rest_.end(), in_word),
                             std::find_if_not(rest_.begin(), rest_.end(), in_wide));
  return rest_.substr(0, std::max<std::size_t>(end - rest_.begin(), 1));
}

std::string_view Tokens::next() {
  const std::string_view token = peek();
  rest_ = trimmed(rest_.substr(token.size()));
  return token;
}

bool Tokens::take(std::string_view token) {
  if (peek() != token) return false;
  next();
  return true;
}

void Tokens::expect(std::string_view token) {
  if (!take(token)) refuse_next(quote(token));
}

void Tokens::expect_end() const {
  if (!at_end()) refuse_next("the end of the line");
}

std::string Tokens::name(std::string_view what) {
  if (!at_name()) refuse_next(what);
  return std::string(next());
}

std::int64_t Tokens::integer(std::string_view what) {
  const std::string_view token = peek();
  const std::optional<std::int64_t> number = parse_number<std::int64_t>(token);
  if (!number && !at_end() && std::all_of(token.begin(), token.end(), is_digit)) {
    refuse("the number {} overflows 64 bits", quote(token));
  }
  if (!number) refuse_next(what);
  next();
  return *number;
}

std::string_view Tokens::take_rest() { return std::exchange(rest_, {}); }

std::vector<std::string_view> Tokens::take_list(std::string_view closing) {
  std::vector<std::string_view> items;
  int parentheses = 0;
  int angles = 0;  // Within parentheses these are comparisons.
  for (const char* start = rest_.data();;) {
    if (at_end()) refuse_next(quote(closing));
    const std::string_view token = next();
    if (parentheses == 0 && angles == 0 && (token == "," || token == closing)) {
      const std::string_view item = trimmed({start, token.begin()});
      if (token == "," || !item.empty() || !items.empty()) items.push_back(item);
      if (token == closing) return items;
      start = token.end();
    }
    parentheses += token == "(" ? 1 : token == ")" ? -1 : 0;
    if (closing == ">" && parentheses == 0) angles += token == "<" ? 1 : token == ">" ? -1 : 0;
  }
}

void Tokens::refuse_next(std::string_view expected) const {
  refuse("expected {}, but found {}", expected, at_end() ? "the end of the line" : quote(peek()));
}

std::optional<double> float_literal_of(std::string_view text) {
  if (text.ends_with('f') || text.ends_with('F')) text.remove_suffix(1);
  return text.find_first_of(".eE") == std::string_view::npos ? std::nullopt
                                                             : parse_number<double>(text);
}

}  // namespace hipkiln
