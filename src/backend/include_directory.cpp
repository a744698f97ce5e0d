#include "backend/include_directory.h"

#include <fcntl.h>

#include <algorithm>
#include <system_error>

#include "support/error.h"
#include "support/file.h"

namespace hipkiln {

namespace fs = std::filesystem;

IncludeDirectory::IncludeDirectory(const std::vector<IncludedFile>& headers) try {
  if (headers.empty()) return;
  // It lies deep enough that no name can climb out.
  std::ptrdiff_t depth = 0;
  for (const IncludedFile& header : headers) {
    const fs::path name = header.name;
    depth = std::max(depth, std::count(name.begin(), name.end(), ".."));
  }
  directory_ = temporary_.emplace().path();
  while (depth-- > 0) directory_ /= "_";
  for (const auto& [name, text] : headers) {
    const fs::path file = directory_ / fs::path(name).relative_path();
    fs::create_directories(file.parent_path());
    File::open(file, O_WRONLY | O_CREAT | O_TRUNC).write(text);
  }
} catch (const std::system_error& error) {
  fail(Status::compile, "cannot hand the kernel's headers to the compiler: {}", error.what());
}

void IncludeDirectory::add_option(std::vector<std::string>& options) const {
  if (temporary_) options.push_back("-I" + directory_.native());
}

}  // namespace hipkiln
