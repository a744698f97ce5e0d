#include "support/line_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "support/error.h"
#include "support/file.h"
#include "support/text.h"

namespace hipkiln {
namespace {

std::string read_text(const std::string& path, std::string_view name) {
  std::string text;
  try {
    const File file = path == "-" ? File(dup(STDIN_FILENO)) : File::open(path, O_RDONLY);
    text = file.read(kMaxLineFileBytes + 1);
  } catch (const std::system_error& error) {
    refuse("cannot read {}: {}", name, error.code().message());
  }
  if (text.size() > kMaxLineFileBytes) {
    refuse("{} is over the limit of {} MiB", name, kMaxLineFileBytes >> 20);
  }
  if (text.substr(0, 16).find('\0') != std::string::npos) {
    refuse("{} has zero bytes, so it is UTF-16 or not text; save it as UTF-8", name);
  }
  return text;
}

std::vector<std::string_view> lines_of(std::string_view text, std::string_view name) {
  std::vector<std::string_view> lines;
  each_line(text, [&](std::string_view line) {
    if (lines.size() == kMaxLineFileLines) {
      refuse("{} is over the limit of {} lines", name, kMaxLineFileLines);
    }
    lines.push_back(line);
  });
  return lines;
}

}  // namespace

void read_line_file(const std::string& path, const std::function<void(const FileLine&)>& visit) {
  const std::string name = path == "-" ? "standard input" : path;
  const std::string whole = read_text(path, name);
  std::size_t number = 0;
  for (const std::string_view line : lines_of(whole, name)) {
    ++number;
    const std::string_view text = line.substr(0, line.find('#'));
    if (trimmed(text).empty()) continue;
    visit({fmt::format("{}:{}", name, number), text,
           line.substr(std::min(text.size() + 1, line.size()))});
  }
}

}  // namespace hipkiln
