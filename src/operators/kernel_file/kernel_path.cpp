#include "operators/kernel_file/kernel_path.h"

#include <fcntl.h>

#include <algorithm>
#include <set>
#include <system_error>

#include "support/error.h"
#include "support/file.h"
#include "support/text.h"

namespace hipkiln {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> kernels_in(const std::string& directory) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator item(directory, error), end; item != end; item.increment(error)) {
    const fs::path& path = item->path();
    // Editors and archivers leave hidden files beside the real ones.
    if (path.extension() == ".hip" && !path.filename().native().starts_with('.')) {
      files.push_back(path);
    }
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::string cleaned(std::string_view text, std::string_view shown) {
  if (text.size() > kMaxSourceBytes) {
    refuse("{} is over the limit of {} MiB", shown, kMaxSourceBytes >> 20);
  }
  if (text.find('\0') != std::string_view::npos) {
    refuse("{} has zero bytes, so it is UTF-16 or not text; save it as UTF-8", shown);
  }
  std::string lines;
  each_line(text, [&](std::string_view line) { lines.append(line) += '\n'; });
  return lines;
}

}  // namespace

std::vector<fs::path> KernelPath::list() const {
  std::vector<fs::path> files;
  std::set<std::string> names;
  for (const std::string& directory : directories_) {
    for (fs::path& file : kernels_in(directory)) {
      if (names.insert(lower_case(file.stem().native())).second) files.push_back(std::move(file));
    }
  }
  return files;
}

std::optional<fs::path> KernelPath::find(std::string_view name) const {
  for (const std::string& directory : directories_) {
    std::vector<fs::path> files = kernels_in(directory);
    std::erase_if(files, [&](const fs::path& file) {
      return !equal_ignoring_case(file.stem().native(), name);
    });
    if (files.size() > 1) {
      refuse("{} and {} differ only by case, and problems ignore case", files[0].native(),
             files[1].native());
    }
    if (!files.empty()) return files.front();
  }
  return std::nullopt;
}

std::optional<fs::path> KernelPath::find_include(std::string_view name,
                                                 std::string_view beside) const {
  std::vector<fs::path> directories(directories_.begin(), directories_.end());
  if (!beside.empty()) directories.insert(directories.begin(), fs::path(beside).parent_path());
  for (const fs::path& directory : directories) {
    std::error_code absent;
    fs::path path = fs::canonical(directory / name, absent);
    if (!absent && !fs::is_directory(path, absent)) return path;
  }
  return std::nullopt;
}

std::string KernelPath::describe() const {
  if (directories_.empty()) return "HIPKILN_KERNEL_PATH, which is empty";
  return join(directories_, ", ", [](const std::string& directory) {
    std::error_code error;
    const fs::directory_iterator probe(directory, error);
    return error ? fmt::format("{} ({})", directory, error.message()) : directory;
  });
}

SourceFile read_source(const fs::path& path, std::string name) {
  try {
    // A pipe must not hold up a prepare.
    const std::string text = File::open(path, O_RDONLY | O_NONBLOCK).read(kMaxSourceBytes + 1);
    return {std::move(name), path, cleaned(text, path.native())};
  } catch (const std::system_error& error) {
    refuse("cannot read {}: {}", path.native(), error.code().message());
  }
}

SourceFile source_from_memory(std::string_view text, std::string name) {
  std::string lines = cleaned(text, name);
  return {std::move(name), "", std::move(lines)};
}

}  // namespace hipkiln
