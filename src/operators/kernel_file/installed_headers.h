#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "support/settings.h"

namespace hipkiln {

// Where one of the compilers may find headers.
std::vector<std::filesystem::path> include_directories(const Settings& settings);

// The headers that a source leaves to the compiler, so that an edit of one changes the key. The
// compiler's identity stands for those that come with it.
class InstalledHeaders {
 public:
  explicit InstalledHeaders(const std::vector<std::filesystem::path>& directories)
      : directories_(directories) {}

  // Takes in every copy of the header, and all that those include under any condition.
  void add(std::string_view name);

  // A comment with their digest, which holds no path; empty if there are none.
  [[nodiscard]] std::string comment() const;

 private:
  void add_file(const std::filesystem::path& path);

  const std::vector<std::filesystem::path>& directories_;
  std::set<std::filesystem::path> seen_;
  std::set<std::string> digests_;
};

}  // namespace hipkiln
