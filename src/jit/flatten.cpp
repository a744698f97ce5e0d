#include "jit/flatten.h"

#include <algorithm>
#include <set>

#include "jit/directives.h"
#include "support/digest.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') literal += '\\';
    literal += static_cast<unsigned char>(c) < ' ' ? '?' : c;
  }
  return literal + '"';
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

  // A mistake is left as an #error, since it may stand in a branch that the compiler skips.
  void add_include(const SourceFile& from, const Directive& directive, bool certain) {
    const std::string_view written = directive.rest;
    const bool quoted = written.starts_with('"') && written.ends_with('"');
    if (written.size() < 2 || !(quoted || (written.starts_with('<') && written.ends_with('>')))) {
      text += R"(#error "an include must name its file, in quotes or angle brackets")";
      return;
    }
    const std::string_view name = written.substr(1, written.size() - 2);
    const std::optional<SourceFile> file = find_({from, name, quoted});
    if (!file) {
      text += quoted ? "#error " + string_literal(fmt::format("cannot find {} to include", name))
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
