#include "jit/directives.h"

#include <algorithm>

#include "support/text.h"

namespace hipkiln {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

std::size_t past(std::string_view source, std::size_t from, std::string_view ending) {
  const std::size_t found = source.find(ending, from);
  return found == kNowhere ? source.size() : found + ending.size();
}

// The first of these characters that no backslash escapes.
std::size_t unescaped(std::string_view source, std::size_t at, std::string_view wanted) {
  while (at < source.size() && wanted.find(source[at]) == kNowhere)
    at += source[at] == '\\' ? 2 : 1;
  return std::min(at, source.size());
}

// Each of these gives the end of what starts at `at`, or `at` if no such thing starts there.

std::size_t end_of_comment(std::string_view source, std::size_t at) {
  if (source[at] != '/') return at;
  if (source.substr(at, 2) == "//") return unescaped(source, at, "\n");
  return source.substr(at, 2) == "/*" ? past(source, at + 2, "*/") : at;
}

std::size_t end_of_literal(std::string_view source, std::size_t at) {
  const char before = at == 0 ? ' ' : source[at - 1];
  if (source[at] == '"' && before == 'R') {
    constexpr std::size_t kLongestDelimiter = 16;
    const std::size_t length = source.substr(at + 1, kLongestDelimiter + 1).find('(');
    if (length != kNowhere) {
      return past(source, at, fmt::format("){}\"", source.substr(at + 1, length)));
    }
  }
  const bool separates_digits = source[at] == '\'' && is_name_character(before);
  if (separates_digits || (source[at] != '"' && source[at] != '\'')) return at;
  const std::size_t end = unescaped(source, at + 1, source[at] == '"' ? "\"\n" : "'\n");
  return end < source.size() && source[end] != '\n' ? end + 1 : end;
}

std::size_t end_of_continuation(std::string_view source, std::size_t at) {
  return source[at] == '\\' && source.substr(at, 2) == "\\\n" ? at + 2 : at;
}

// Reads the directive whose # is at `begin`.
Directive read_directive(std::string_view source, std::size_t begin) {
  std::string text;
  std::size_t at = begin + 1;
  while (at < source.size() && source[at] != '\n') {
    if (const std::size_t end = end_of_comment(source, at); end != at) {
      text += ' ';
      at = end;
    } else if (const std::size_t next = end_of_continuation(source, at); next != at) {
      at = next;
    } else {
      const std::size_t length = std::max<std::size_t>(end_of_literal(source, at) - at, 1);
      text += source.substr(at, length);
      at += length;
    }
  }
  const std::string_view words = trimmed(text);
  const std::size_t length =
      std::find_if_not(words.begin(), words.end(), is_name_character) - words.begin();
  return {source.substr(begin, at - begin), 0, 0, std::string(words.substr(0, length)),
          std::string(trimmed(words.substr(length)))};
}

}  // namespace

bool Directive::is_pragma(std::string_view word) const {
  return name == "pragma" && rest.starts_with(word) &&
         (rest.size() == word.size() || !is_name_character(rest[word.size()]));
}

std::string Directive::marker_after(std::string_view file) const {
  return '\n' + line_marker(line + static_cast<int>(std::ranges::count(written, '\n')), file);
}

std::vector<Directive> directives_of(std::string_view source) {
  std::vector<Directive> directives;
  int line = 1;
  int depth = 0;
  bool at_line_start = true;
  for (std::size_t at = 0, end = 0; at < source.size(); at = end) {
    if (at_line_start && source[at] == '#') {
      Directive& directive = directives.emplace_back(read_directive(source, at));
      if (directive.name == "endif") --depth;
      directive.line = line;
      directive.depth = depth;
      if (directive.name.starts_with("if")) ++depth;
      end = at + directive.written.size();
    } else if (end = end_of_comment(source, at); end == at) {
      end = std::max({end_of_literal(source, at), end_of_continuation(source, at), at + 1});
      at_line_start = source[at] == '\n' || (at_line_start && is_space(source[at]));
    }
    line += static_cast<int>(std::count(source.begin() + at, source.begin() + end, '\n'));
  }
  return directives;
}

std::string code_of(std::string_view source) {
  std::string code(source);
  for (std::size_t at = 0; at < source.size();) {
    const std::size_t end = std::max(end_of_comment(source, at), end_of_literal(source, at));
    std::replace_if(
        code.data() + at, code.data() + end, [](char c) { return c != '\n'; }, ' ');
    at = std::max(end, at + 1);
  }
  return code;
}

std::string line_marker(int line, std::string_view file) {
  return fmt::format("#line {} {}\n", line, string_literal(file));
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') literal += '\\';
    literal += static_cast<unsigned char>(c) < ' ' ? '?' : c;
  }
  return literal + '"';
}

}  // namespace hipkiln
