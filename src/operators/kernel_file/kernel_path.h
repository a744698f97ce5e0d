#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "operators/kernel_file/installed_headers.h"

namespace hipkiln {

constexpr std::size_t kMaxSourceBytes = std::size_t{4} << 20;  // Of one file.

struct SourceFile {
  std::string name;  // What a compiler's messages call it. It becomes part of the cache key.
  std::string path;  // Tells files apart, and never reaches the key.
  std::string text;
};

// The directories in which kernels, and the files that they include, are found.
class KernelPath {
 public:
  explicit KernelPath(const Settings& settings)
      : directories_(settings.kernel_path), compilers_directories_(include_directories(settings)) {}

  // Each NAME.hip, but for those that an earlier directory hides.
  [[nodiscard]] std::vector<std::filesystem::path> list() const;

  // Problems ignore case, so the name is looked for among the files and never becomes a path.
  [[nodiscard]] std::optional<std::filesystem::path> find(std::string_view name) const;

  // It looks first beside the file `beside`, unless that is empty.
  [[nodiscard]] std::optional<std::filesystem::path> find_include(std::string_view name,
                                                                  std::string_view beside) const;

  [[nodiscard]] InstalledHeaders installed_headers() const {
    return InstalledHeaders(compilers_directories_);
  }

  // For a message: where it looks, and what is wrong with those places.
  [[nodiscard]] std::string describe() const;

 private:
  std::vector<std::string> directories_;
  std::vector<std::filesystem::path> compilers_directories_;
};

// Both drop a byte-order mark and end lines alike, so that neither changes the cache key.
SourceFile read_source(const std::filesystem::path& path, std::string name);
SourceFile source_from_memory(std::string_view text, std::string name);

}  // namespace hipkiln
