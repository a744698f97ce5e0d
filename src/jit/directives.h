#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hipkiln {

// One preprocessor line of a C++ source.
struct Directive {
  std::string_view written;  // From its # to its end, which may be some lines on.
  int line;
  int depth;         // The number of #if blocks around it.
  std::string name;  // Such as "include".
  std::string rest;  // What follows the name, with lines joined and comments dropped.

  [[nodiscard]] bool is_pragma(std::string_view word) const;

  // A compiler that skips a branch skips the line markers in it, so such a line needs one too.
  [[nodiscard]] bool ends_branch() const { return name == "endif" || name.starts_with("el"); }

  // To follow it at once, so that the next line has its own number again.
  [[nodiscard]] std::string marker_after(std::string_view file) const;
};

// Those outside comments and literals, in order. Lines must end in a bare newline.
std::vector<Directive> directives_of(std::string_view source);

// The source with a space in place of each character of a comment or a literal, but for newlines.
std::string code_of(std::string_view source);

// Makes the next line count as this line of this file.
std::string line_marker(int line, std::string_view file);

std::string string_literal(std::string_view text);

}  // namespace hipkiln
