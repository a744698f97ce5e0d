#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hipkiln {

// Keeps empty parts.
std::vector<std::string_view> split(std::string_view text, char separator);

std::vector<std::string_view> words_of(std::string_view text);

// A word NAME=VALUE. With no '=' it is all name.
struct Assignment {
  explicit Assignment(std::string_view word)
      : name(word.substr(0, word.find('='))),
        value(word.substr(std::min(name.size() + 1, word.size()))) {}

  std::string_view name;
  std::string_view value;
};

// Whether `word` is one of the words of `text`.
bool has_word(std::string_view text, std::string_view word);

// Visits each line of a file however it ends, without any byte-order mark. Files that were joined
// have one at the start of each.
void each_line(std::string_view text, const std::function<void(std::string_view)>& visit);

std::string_view trimmed(std::string_view text);

// Of ASCII alone, whatever the locale.
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_name_character(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);

// A user's text as it goes into a message: in quotes, cut short, with unprintable bytes escaped.
std::string quote(std::string_view text);

// Empty unless the whole text is a number that fits.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// Every new problem gets its text, so its integers are spared the code of a formatter.
template <class Value>
std::string formatted(const Value& value) {
  if constexpr (std::is_same_v<Value, std::int64_t>) {
    return std::to_string(value);
  } else {
    return fmt::format("{}", value);
  }
}

template <class Range, class Project = std::identity>
std::string join(const Range& items, std::string_view separator, Project project = {}) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text.append(before).append(formatted(std::invoke(project, item)));
    before = separator;
  }
  return text;
}

}  // namespace hipkiln
