#pragma once

#include <functional>
#include <optional>
#include <string>

namespace hipkiln {

// Of one source with all that it includes.
constexpr std::size_t kMaxSourceBytes = std::size_t{4} << 20;
constexpr std::size_t kMaxIncludeDepth = 64;

struct SourceFile {
  std::string name;  // What a compiler's messages call it. It becomes part of the cache key.
  std::string path;  // Tells files apart, and never reaches the key.
  std::string text;
};

struct Include {
  const SourceFile& from;
  std::string_view name;
  bool quoted;  // Or in angle brackets.
};

// Empty if there is no such file.
using FindInclude = std::function<std::optional<SourceFile>(const Include&)>;

// Puts each included file in its directive's place, and keeps every line's file and number. One
// string is all that the compilers accept alike, and its digest covers everything included.
// A name in angle brackets that is not found is left to the compiler, in __has_include too.
std::string flatten(const SourceFile& file, const FindInclude& find);

// Makes the next line count as this line of this file.
std::string line_marker(int line, std::string_view file);

}  // namespace hipkiln
