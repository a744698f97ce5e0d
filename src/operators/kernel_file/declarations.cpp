#include "operators/kernel_file/declarations.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kKindsOfAttributes{{
    {"__launch_bounds__", "BOUNDS"},
    {"__maxnreg__", "BOUNDS"},
    {"amdgpu_flat_work_group_size", "BOUNDS"},
    {"__cluster_dims__", "CLUSTER"},
    {"amdgpu_waves_per_eu", "WAVES"},
    {"amdgpu_num_vgpr", "WAVES"},
    {"amdgpu_num_sgpr", "WAVES"},
}};
constexpr std::string_view kAttributeWords =
    "__launch_bounds__ __maxnreg__ __cluster_dims__ __attribute__";

std::vector<std::string_view> places_of(std::string_view code, std::string_view word) {
  std::vector<std::string_view> places;
  for (std::size_t at = 0; (at = code.find(word, at)) != kNowhere; at += word.size()) {
    const std::size_t end = at + word.size();
    const bool is_whole = (at == 0 || !is_name_character(code[at - 1])) &&
                          (end == code.size() || !is_name_character(code[end]));
    if (is_whole) places.push_back(code.substr(at, word.size()));
  }
  return places;
}

// Skips from an opening parenthesis or bracket, and returns what closes it.
std::string_view skip_brackets(Tokens& tokens) {
  std::string_view token;
  int depth = 0;
  do {
    token = tokens.next();
    depth += has_word("( [ {", token) ? 1 : has_word(") ] }", token) ? -1 : 0;
  } while (depth > 0 && !tokens.at_end());
  return token;
}

void skip_template_arguments(Tokens& tokens) {
  int depth = 0;
  do {
    const std::string_view token = tokens.next();
    depth += token == "<" ? 1 : token == ">" ? -1 : 0;
  } while (depth > 0 && !tokens.at_end() && tokens.peek() != ";");
}

// Whether the word is the name in a declaration of a type.
bool declares_type(std::string_view code, std::string_view word) {
  const std::size_t at = word.data() - code.data();
  const std::size_t start = code.find_last_of(";{}", at) + 1;
  const std::string_view before = trimmed(code.substr(start, at - start));
  const std::string_view next = Tokens(code.substr(at + word.size())).peek();
  if (next == ";") return !places_of(before, "typedef").empty();
  if (next == "=") return before.ends_with("using");
  return has_word("{ :", next) && (before.ends_with("struct") || before.ends_with("class"));
}

class Rewriter {
 public:
  Rewriter(Edits& edits, const Header& header) : edits_(edits), header_(header) {}

  // Visits each use of the word in code, or in the body of a macro, with the statement around it.
  void each(std::string_view word, void (Rewriter::*visit)()) {
    const std::string_view code = edits_.code;
    for (const std::string_view place : places_of(code, word)) {
      directive_ = edits_.directive_around(place);
      if (directive_ != nullptr &&
          (directive_->name != "define" || Tokens(directive_->rest).peek() == word))
        continue;
      const std::size_t at = place.data() - code.data();
      std::size_t start = code.find_last_of(";{}", at) + 1;
      std::size_t end = std::min(code.find_first_of(";{", at), code.size() - 1) + 1;
      if (directive_ != nullptr) {
        const std::size_t first = directive_->written.data() - edits_.file.text.data();
        start = std::max(start, first);
        end = std::min(end, first + directive_->written.size());
      }
      word_ = place;
      before_ = code.substr(start, at - start);
      after_ = code.substr(at + word.size(), end - at - word.size());
      (this->*visit)();
    }
  }

  void global() {
    const std::string_view specifiers = after_.substr(0, after_.find('('));
    const auto has = [&](std::string_view word) {
      return !places_of(before_, word).empty() || !places_of(specifiers, word).empty();
    };
    const bool instantiates = trimmed(before_).ends_with("template");
    const bool may_say_inline = !instantiates && !has("inline") && !has("__forceinline__");
    edits_.replace(word_, may_say_inline ? "KILN_DEVICE" : "__device__");
  }

  void grid_constant() { edits_.replace(word_, ""); }

  void attribute() {
    Tokens tokens(after_);
    if (tokens.peek() != "(") return;
    const std::string_view whole(word_.begin(), skip_brackets(tokens).end());
    const auto* kind = std::ranges::find_if(
        kKindsOfAttributes, [&](const auto& known) { return whole.find(known.first) != kNowhere; });
    if (kind == kKindsOfAttributes.end()) return;
    if (directive_ != nullptr) {  // A hint may be lost, but a cluster is the compiler's to refuse.
      if (kind->second != "CLUSTER") edits_.replace(whole, "");
      return;
    }
    const std::string_view function = function_in(tokens);
    std::vector<std::string> macros;
    for (std::size_t launch = 0; launch < header_.launches.size(); ++launch) {
      if (header_.launches[launch].bare_name() != function) continue;
      if (const std::optional<std::string> text = for_launch(with_threads(whole, launch), launch)) {
        macros.push_back(fmt::format("#undef KILN_{0}_{1}\n#define KILN_{0}_{1} {2}", kind->second,
                                     launch, *text));
      } else if (kind->second == "CLUSTER") {
        refuse("{}:{}: give {} the template arguments that its cluster depends on", header_.file,
               header_.launches[launch].line, function);
      }
    }
    macros.empty() ? edits_.replace(whole, "")
                   : edits_.replace_by_directive(whole, join(macros, "\n"));
  }

  void shared() {
    const std::string_view declaration(before_.begin(), after_.end());
    const std::vector<std::string_view> externs = places_of(declaration, "extern");
    if (externs.empty()) return;
    Tokens tokens(after_);
    bool has_array = false;
    for (std::string_view name; !tokens.at_end();) {
      if (tokens.peek() != "[") {
        name = tokens.next();
        continue;
      }
      std::string_view last = skip_brackets(tokens);
      const std::string_view unsized(name.begin(), last.end());
      if (trimmed(unsized.substr(unsized.find('[') + 1)) != "]") return;
      while (tokens.peek() == "[") last = skip_brackets(tokens);
      while (tokens.take("__attribute__") || tokens.take("__align__")) last = skip_brackets(tokens);
      edits_.replace(unsized, fmt::format("KILN_DYNAMIC_ARRAY({})", name));
      edits_.insert_after(last, " KILN_DYNAMIC_START");
      has_array = true;
    }
    if (has_array) edits_.replace(externs.back(), "KILN_EXTERN");
  }

  void constant() {
    if (directive_ != nullptr || !places_of(before_, "extern").empty() ||
        !places_of(before_, "template").empty())
      return;
    std::string checks;
    std::string_view name;
    bool has_value = false;
    for (Tokens tokens({word_.end(), edits_.code.data() + edits_.code.size()}); !tokens.at_end();) {
      const std::string_view token = tokens.peek();
      has_value |= token == "=" || token == "{" || (token == "(" && !name.starts_with("__"));
      if (has_word("( [ {", token)) {
        skip_brackets(tokens);
      } else if (token == "<" && !has_value) {
        skip_template_arguments(tokens);
      } else if (const std::string_view taken = tokens.next(); token == "," || token == ";") {
        if (!std::exchange(has_value, false))
          checks += fmt::format(" KILN_EXPECT_INITIALIZED({});", name);
        if (token == ";") return edits_.insert_after(taken, checks);
      } else {
        name = token;
      }
    }
  }

 private:
  // The launch knows its threads better than a macro that may have changed by the end of the file.
  [[nodiscard]] std::string with_threads(std::string_view attribute, std::size_t launch) const {
    if (word_ != "__launch_bounds__" || !header_.has_fixed_threads(launch))
      return std::string(attribute);
    Tokens tokens(attribute.substr(attribute.find('(') + 1));
    while (!tokens.at_end() && !has_word(", )", tokens.peek())) {
      tokens.peek() == "(" ? skip_brackets(tokens) : tokens.next();
    }
    return fmt::format("__launch_bounds__(KILN_THREADS_{}{}", launch, tokens.rest());
  }

  // The first name that has parameters.
  static std::string_view function_in(Tokens& tokens) {
    while (!tokens.at_end()) {
      const std::string_view token = tokens.next();
      if (tokens.peek() != "(") continue;
      if (!has_word(kAttributeWords, token)) return token;
      skip_brackets(tokens);
    }
    return {};
  }

  [[nodiscard]] std::vector<std::string_view> template_parameters() const {
    const std::vector<std::string_view> templates = places_of(before_, "template");
    if (templates.empty()) return {};
    Tokens tokens({templates.front().end(), before_.end()});
    if (!tokens.take("<")) return {};
    std::vector<std::string_view> names;
    try {
      for (const std::string_view parameter : tokens.take_list(">")) {
        Tokens parts(parameter);
        names.emplace_back();
        while (!parts.at_end() && parts.peek() != "=") names.back() = parts.next();
      }
    } catch (const Error&) {  // Such as a default with a bare `<`. The compiler knows better.
    }
    return names;
  }

  // On one line, with the launch's template arguments; empty if it needs one that is not given.
  [[nodiscard]] std::optional<std::string> for_launch(std::string_view attribute,
                                                      std::size_t launch) const {
    const std::vector<std::string_view> parameters = template_parameters();
    const auto& given = header_.launches[launch].template_arguments;
    std::string text;
    const char* done = attribute.begin();
    for (Tokens tokens(attribute); !tokens.at_end();) {
      const std::string_view token = tokens.next();
      const std::size_t position = std::ranges::find(parameters, token) - parameters.begin();
      if (position == parameters.size()) continue;
      if (!given || position >= given->size()) return std::nullopt;
      text.append(done, token.begin()) += fmt::format("KILN_TEMPLATE_{}_{}", launch, position);
      done = token.end();
    }
    text.append(done, attribute.end());
    std::ranges::replace(text, '\n', ' ');
    return text;
  }

  Edits& edits_;
  const Header& header_;
  const Directive* directive_ = nullptr;
  std::string_view before_;
  std::string_view word_;
  std::string_view after_;  // Up to and with the ';' or the '{'.
};

}  // namespace

bool declares_global_type(std::string_view code, std::string_view name) {
  return std::ranges::any_of(places_of(code, name), [&](std::string_view word) {
    if (!declares_type(code, word)) return false;
    const std::string_view before(code.begin(), word.begin());
    return std::ranges::count(before, '{') == std::ranges::count(before, '}');
  });
}

void rewrite_declarations(Edits& edits, const Header& header) {
  Rewriter rewriter(edits, header);
  rewriter.each("__global__", &Rewriter::global);
  rewriter.each("__grid_constant__", &Rewriter::grid_constant);
  for (const std::string_view word : words_of(kAttributeWords))
    rewriter.each(word, &Rewriter::attribute);
  rewriter.each("__shared__", &Rewriter::shared);
  rewriter.each("__constant__", &Rewriter::constant);
}

}  // namespace hipkiln
