#include "operators/kernel_file/macro_includes.h"

#include <algorithm>
#include <span>

#include "operators/kernel_file/tokens.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

constexpr std::string_view kHasInclude = "__has_include";
constexpr std::size_t kMostTexts = 1024;
constexpr std::size_t kLongestText = 4096;
constexpr int kDeepestQuestion = 2;  // Of macros around __has_include.

std::optional<std::vector<std::string_view>> take_arguments(Tokens& tokens) try {
  if (!tokens.take("(")) return std::nullopt;
  return tokens.take_list(")");
} catch (const Error&) {
  return std::nullopt;
}

// As the preprocessor does, but for expanding the arguments.
std::string substituted(std::string_view body, const std::vector<std::string>& parameters,
                        std::span<const std::string_view> arguments) {
  std::string text;
  const char* done = body.begin();
  bool quotes = false;
  for (Tokens tokens(body); !tokens.at_end();) {
    const std::string_view token = tokens.next();
    text.append(done, token.begin());
    done = token.end();
    if (token == "#") {
      quotes = !tokens.take("#");
      if (!quotes) text = trimmed(text);
      done = tokens.at_end() ? body.end() : tokens.rest().begin();
      continue;
    }
    const std::size_t position =
        std::ranges::find(parameters, token == "__VA_ARGS__" ? "..." : token) - parameters.begin();
    const bool is_given = position < std::min(parameters.size(), arguments.size());
    const std::string_view value = is_given ? arguments[position] : token;
    text += std::exchange(quotes, false) ? fmt::format("\"{}\"", value) : std::string(value);
  }
  return text;
}

// The name in `__has_include("name")`, once the text has come to that.
std::optional<std::string> name_in(std::string_view text) {
  const std::size_t found = text.find(kHasInclude);
  const std::size_t open = text.find('(', found);
  if (open == std::string_view::npos) return std::nullopt;
  const std::string_view rest = trimmed(text.substr(open + 1));
  if (!rest.starts_with('"') && !rest.starts_with('<')) return std::nullopt;
  const std::size_t end = rest.find(rest.front() == '"' ? '"' : '>', 1);
  if (end == std::string_view::npos) return std::nullopt;
  return std::string(rest.substr(0, end + 1));
}

}  // namespace

void MacroIncludes::define(const Directive& directive) {
  Tokens tokens(directive.rest);
  const std::string name(tokens.next());
  Macro macro;
  if (std::string_view(directive.rest).substr(name.size()).starts_with('(')) {
    const auto parameters = take_arguments(tokens);
    if (!parameters) return;
    macro.parameters.emplace(parameters->begin(), parameters->end());
  }
  macro.body = tokens.rest();
  if (name != kHasInclude && macro.body.size() < kLongestText)
    macros_.emplace(name, std::move(macro));
}

std::set<std::string> MacroIncludes::names_in(const Directive& directive) const {
  std::vector<std::string> texts;
  if (directive.name == "include") {
    texts.push_back(fmt::format("{}({})", kHasInclude, directive.rest));
  } else {
    for (Tokens tokens(directive.rest); !tokens.at_end();) {
      const std::string_view token = tokens.next();
      if (!asks(token)) continue;
      const auto arguments = take_arguments(tokens);
      texts.push_back(arguments ? fmt::format("{}({})", token, join(*arguments, ","))
                                : std::string(token));
    }
  }
  std::set<std::string> names;
  std::set<std::string> seen;
  for (std::size_t i = 0; i < std::min(texts.size(), kMostTexts); ++i) {
    if (std::optional<std::string> name = name_in(texts[i])) names.insert(std::move(*name));
    for (std::string& text : rewritings_of(texts[i])) {
      if (text.size() < kLongestText && seen.insert(text).second) texts.push_back(std::move(text));
    }
  }
  return names;
}

bool MacroIncludes::asks(std::string_view name, int depth) const {
  if (name == kHasInclude) return true;
  const auto [first, last] = macros_.equal_range(name);
  return depth < kDeepestQuestion && std::any_of(first, last, [&](const auto& item) {
           Tokens tokens(item.second.body);
           while (!tokens.at_end()) {
             if (asks(tokens.next(), depth + 1)) return true;
           }
           return false;
         });
}

// Each has one macro expanded, once.
std::vector<std::string> MacroIncludes::rewritings_of(std::string_view text) const {
  std::vector<std::string> texts;
  for (Tokens tokens(text); !tokens.at_end();) {
    const std::string_view token = tokens.next();
    const std::string before(text.begin(), token.begin());
    const auto [first, last] = macros_.equal_range(token);
    for (auto item = first; item != last; ++item) {
      const auto& [parameters, body] = item->second;
      Tokens after = tokens;
      if (!parameters) {
        texts.push_back(before + body + std::string(token.end(), text.end()));
      } else if (const auto arguments = take_arguments(after)) {
        texts.push_back(before + substituted(body, *parameters, *arguments) +
                        std::string(after.rest()));
      }
    }
  }
  return texts;
}

}  // namespace hipkiln
