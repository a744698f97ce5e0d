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
};

// Those outside comments and literals, in order. Lines must end in a bare newline.
std::vector<Directive> directives_of(std::string_view source);

// The source with a space in place of each character of a comment or a literal, but for newlines.
std::string code_of(std::string_view source);

}  // namespace hipkiln
