#pragma once

#include <optional>

#include "backend/compiler.h"
#include "support/temporary_directory.h"

namespace hipkiln {

// A source's headers as files, which is the one form that all compilers take alike.
class IncludeDirectory {
 public:
  // Each name must be relative.
  explicit IncludeDirectory(const std::vector<IncludedFile>& headers);

  // Adds none if there are no headers.
  void add_option(std::vector<std::string>& options) const;

 private:
  std::optional<TemporaryDirectory> temporary_;
  std::filesystem::path directory_;
};

}  // namespace hipkiln
