#include "cli/manifest.h"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "support/error.h"
#include "support/file.h"
#include "support/text.h"

namespace hipkiln::cli {
namespace {

std::string read_text(const std::string& path, std::string_view name) {
  std::string text;
  try {
    const File file = path == "-" ? File(dup(STDIN_FILENO)) : File::open(path, O_RDONLY);
    text = file.read(kMaxManifestBytes + 1);
  } catch (const std::system_error& error) {
    refuse("cannot read {}: {}", name, error.code().message());
  }
  if (text.size() > kMaxManifestBytes) {
    refuse("{} is over the limit of {} MiB", name, kMaxManifestBytes >> 20);
  }
  if (text.substr(0, 16).find('\0') != std::string::npos) {
    refuse("{} has zero bytes, so it is UTF-16 or not text; save it as UTF-8", name);
  }
  return text;
}

std::vector<std::string_view> lines_of(std::string_view text, std::string_view name) {
  std::vector<std::string_view> lines;
  each_line(text, [&](std::string_view line) {
    if (lines.size() == kMaxManifestLines) {
      refuse("{} is over the limit of {} lines", name, kMaxManifestLines);
    }
    lines.push_back(line);
  });
  return lines;
}

}  // namespace

void read_manifest(const std::string& path,
                   const std::function<void(const std::string&, std::string_view)>& visit) {
  const std::string name = path == "-" ? "standard input" : path;
  const std::string text = read_text(path, name);
  std::size_t number = 0;
  for (std::string_view line : lines_of(text, name)) {
    ++number;
    line = line.substr(0, line.find('#'));
    if (line.find_first_not_of(" \t\v\f") == std::string_view::npos) continue;
    visit(fmt::format("{}:{}", name, number), line);
  }
}

}  // namespace hipkiln::cli
