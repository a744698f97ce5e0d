#include "jit/embedded.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "jit/directives.h"
#include "support/digest.h"

namespace hipkiln {
namespace {

// `seen` has the files that the compiler is sure to have read by now.
std::string flatten(const EmbeddedFile& file, std::set<std::string_view>& seen) {
  if (!seen.insert(file.name).second) return "";
  std::string text = fmt::format("#ifndef KILN_ONCE_{0}\n#define KILN_ONCE_{0}\n{1}",
                                 Digest::of(file.name).hex(), line_marker(1, file.name));
  const char* done = file.text.data();
  for (const Directive& directive : directives_of(file.text)) {
    text.append(done, directive.written.data());
    done = directive.written.data() + directive.written.size();
    if (directive.name == "include" && directive.rest.starts_with('"')) {
      std::set<std::string_view> in_branch = seen;
      const std::string name = directive.rest.substr(1, directive.rest.size() - 2);
      text += flatten(find_embedded(name).value(), directive.depth == 0 ? seen : in_branch);
    } else if (!directive.is_pragma("once")) {
      text += directive.written;
    }
    if (directive.name == "include" || directive.ends_branch()) {
      text += directive.marker_after(file.name);
    }
  }
  return text.append(done, file.text.data() + file.text.size()) + "\n#endif\n";
}

}  // namespace

std::optional<EmbeddedFile> find_embedded(std::string_view name) {
  const std::span<const EmbeddedFile> files = embedded_files();
  const auto found = std::ranges::find(files, name, &EmbeddedFile::name);
  return found == files.end() ? std::nullopt : std::optional(*found);
}

std::string flatten_embedded(std::string_view name) {
  std::set<std::string_view> seen;
  return flatten(find_embedded(name).value(), seen);
}

}  // namespace hipkiln
