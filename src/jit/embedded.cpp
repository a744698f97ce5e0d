#include "jit/embedded.h"

namespace hipkiln {

std::optional<SourceFile> find_embedded(std::string_view name) {
  for (const EmbeddedFile& file : embedded_files()) {
    if (file.name != name) continue;
    return SourceFile{std::string(name), std::string(name), std::string(file.text)};
  }
  return std::nullopt;
}

std::string flatten_embedded(std::string_view name) {
  return flatten(find_embedded(name).value(),
                 [](const Include& include) { return find_embedded(include.name); });
}

}  // namespace hipkiln
