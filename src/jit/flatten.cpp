#include "jit/flatten.h"

#include <algorithm>
#include <set>

#include "jit/directives.h"
#include "support/digest.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

constexpr std::string_view kHasInclude = "__has_include";

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') literal += '\\';
    literal += static_cast<unsigned char>(c) < ' ' ? '?' : c;
  }
  return literal + '"';
}

// Reads the "name" or <name> that the text starts with, and removes it.
std::optional<Include> take_include(const SourceFile& from, std::string_view& text) {
  const bool quoted = text.starts_with('"');
  const std::size_t end = text.find(quoted ? '"' : '>', 1);
  if ((!quoted && !text.starts_with('<')) || end == std::string_view::npos) return std::nullopt;
  const Include include{from, text.substr(1, end - 1), quoted};
  text.remove_prefix(end + 1);
  return include;
}

class Flattener {
 public:
  explicit Flattener(const FindInclude& find) : find_(find) {}

  // `certain` says that no #if lies around the file.
  void add_file(const SourceFile& file, bool certain) {
    const std::vector<Directive> directives = directives_of(file.text);
    const bool once = std::any_of(directives.begin(), directives.end(),
                                  [](const Directive& line) { return line.is_pragma("once"); });
    if (once) {
      if (certain) included_for_good_.insert(file.path);
      // Named by the text, since a path may not reach the key.
      const std::string guard = Digest::of(file.text).hex();
      text += fmt::format("#ifndef KILN_ONCE_{0}\n#define KILN_ONCE_{0}\n", guard);
    }
    open_.push_back(file.path);
    text += line_marker(1, file.name);
    const char* done = file.text.data();
    for (const Directive& directive : directives) {
      text.append(done, directive.written.data());
      done = directive.written.data() + directive.written.size();
      add_directive(file, directive, certain && directive.depth == 0);
    }
    text.append(done, file.text.data() + file.text.size()) += once ? "\n#endif\n" : "\n";
    open_.pop_back();
  }

  std::string text;

 private:
  void add_directive(const SourceFile& file, const Directive& directive, bool certain) {
    if (directive.is_pragma("once") || directive.is_pragma("hipkiln")) {
      text += "// " + join(split(directive.written, '\n'), "\n// ");  // A compiler would warn.
    } else if (directive.name == "include") {
      add_include(file, directive, certain);
    } else if (directive.rest.find(kHasInclude) != std::string::npos) {
      const auto lines = std::count(directive.written.begin(), directive.written.end(), '\n');
      text += fmt::format("#{} {}{}", directive.name, with_answers(file, directive),
                          std::string(lines, '\n'));
    } else {
      text += directive.written;
    }
    // A compiler that skips a branch skips the markers of the files included in it.
    if (directive.name == "include" || directive.name == "endif" ||
        directive.name.starts_with("el")) {
      const auto lines = std::count(directive.written.begin(), directive.written.end(), '\n');
      text += '\n' + line_marker(directive.line + static_cast<int>(lines), file.name);
    }
  }

  // The compiler cannot see the files that are put in place here, so it would deny having them.
  [[nodiscard]] std::string with_answers(const SourceFile& from, const Directive& directive) const {
    std::string answered;
    std::string_view rest = directive.rest;
    for (std::size_t at = 0; (at = rest.find(kHasInclude)) != std::string_view::npos;) {
      const bool is_defined_here = directive.name == "define" && answered.empty() && at == 0;
      const bool ends_a_name = at > 0 && is_name_character(rest[at - 1]);
      answered += rest.substr(0, at);
      rest.remove_prefix(at + kHasInclude.size());
      if (is_defined_here || ends_a_name || !trimmed(rest).starts_with('(')) {
        answered += kHasInclude;
        continue;
      }
      std::string_view after = trimmed(trimmed(rest).substr(1));
      const std::optional<Include> include = take_include(from, after);
      if (!include) {
        answered += R"("__has_include must name its file, in quotes or angle brackets")";
      } else if (const bool found = find_(*include).has_value(); found || include->quoted) {
        answered += found ? "(1" : "(0";
        rest = after;
      } else {
        answered += kHasInclude;
      }
    }
    return answered.append(rest);
  }

  // A mistake is left as an #error, since it may stand in a branch that the compiler skips.
  void add_include(const SourceFile& from, const Directive& directive, bool certain) {
    std::string_view rest = directive.rest;
    const std::optional<Include> include = take_include(from, rest);
    if (!include || !rest.empty()) {
      text += R"(#error "an include must name its file, in quotes or angle brackets")";
      return;
    }
    const std::optional<SourceFile> file = find_(*include);
    if (!file) {
      text +=
          include->quoted
              ? "#error " + string_literal(fmt::format("cannot find {} to include", include->name))
              : std::string(directive.written);
      return;
    }
    const bool is_open = std::find(open_.begin(), open_.end(), file->path) != open_.end();
    if (is_open || included_for_good_.contains(file->path)) return;
    if (text.size() + file->text.size() > kMaxSourceBytes) {
      refuse("{}:{}: with its includes the source is over the limit of {} MiB", from.name,
             directive.line, kMaxSourceBytes >> 20);
    }
    if (open_.size() > kMaxIncludeDepth) {
      refuse("{}:{}: includes are nested over the limit of {} deep", from.name, directive.line,
             kMaxIncludeDepth);
    }
    add_file(*file, certain);
  }

  const FindInclude& find_;
  std::vector<std::string> open_;
  std::set<std::string> included_for_good_;
};

}  // namespace

std::string flatten(const SourceFile& file, const FindInclude& find) {
  Flattener flattener(find);
  flattener.add_file(file, true);
  return std::move(flattener.text);
}

std::string line_marker(int line, std::string_view file) {
  return fmt::format("#line {} {}\n", line, string_literal(file));
}

}  // namespace hipkiln
