#include "operators/kernel_file/dynamic_shared.h"

#include <optional>

#include "jit/directives.h"
#include "operators/kernel_file/tokens.h"
#include "support/text.h"

namespace hipkiln {
namespace {

constexpr std::string_view kExtern = "extern";

// Parts of one declaration.
struct Declaration {
  std::string_view name;
  const char* after_brackets;
  const char* end;  // After any further brackets.
};

// `line` follows the word extern.
std::optional<Declaration> read_declaration(std::string_view line) {
  Tokens tokens(line);
  bool shared = false;
  std::string_view name;
  while (!tokens.at_end() && tokens.peek() != "[") {
    name = tokens.next();
    shared |= name == "__shared__";
  }
  if (!shared || !tokens.take("[") || tokens.peek() != "]") return std::nullopt;
  const char* after_brackets = tokens.next().end();
  return Declaration{name, after_brackets, line.data() + line.rfind(']') + 1};
}

}  // namespace

std::string with_dynamic_shared_macros(std::string_view source) {
  const std::string blanked = code_of(source);
  const std::string_view code = blanked;
  std::string text;
  std::size_t done = 0;
  const auto replace = [&](const char* begin, const char* end, std::string_view replacement) {
    text.append(source.substr(done, begin - code.data() - done)).append(replacement);
    done = end - code.data();
  };
  for (std::size_t at = code.find(kExtern); at != std::string::npos; at = code.find(kExtern, at)) {
    const std::string_view word = code.substr(at, kExtern.size());
    const bool starts_word = at == 0 || !is_name_character(code[at - 1]);
    at += kExtern.size();
    if (!starts_word || at == code.size() || !is_space(code[at])) continue;
    const std::string_view line = code.substr(at, code.find_first_of(";\n", at) - at);
    at += line.size();
    const std::optional<Declaration> found = read_declaration(line);
    if (!found) continue;
    replace(word.begin(), word.end(), "KILN_EXTERN");
    replace(found->name.begin(), found->after_brackets,
            fmt::format("KILN_DYNAMIC_ARRAY({})", found->name));
    replace(found->end, found->end, " KILN_DYNAMIC_START");
  }
  return text.append(source.substr(done));
}

}  // namespace hipkiln
