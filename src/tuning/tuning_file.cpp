#include "tuning/tuning_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "support/error.h"
#include "support/file.h"
#include "support/line_file.h"
#include "support/text.h"

namespace hipkiln {
namespace {

constexpr std::string_view kTitle = "hipkiln tuning ";
constexpr std::string_view kVersion = "1";

// Files that were joined have several.
bool take_title(const FileLine& line) {
  const std::string words = lower_case(join(words_of(line.text), " "));
  if (!words.starts_with(kTitle)) return false;
  const std::string version = words.substr(kTitle.size());
  if (version == kVersion) return true;
  refuse("{}: its format is {}, and this release reads format {}", line.place, quote(version),
         kVersion);
}

// Whether the file has more than comments.
bool has_title(const std::string& path) {
  bool found = false;
  read_line_file(path, [&](const FileLine&) { found = true; });
  return found;
}

void append(const std::string& path, std::string text) try {
  File file = File::open(path, O_RDWR | O_CREAT | O_APPEND);
  {
    const FileLock exclusive(file);
    if (!has_title(path)) text = fmt::format("{}{}\n{}", kTitle, kVersion, text);
    const off_t size = lseek(file.get(), 0, SEEK_END);
    if (file.ends_mid_line() && !text.empty()) text.insert(0, "\n");
    try {
      file.write(text);
    } catch (const std::system_error&) {
      [[maybe_unused]] const int undone = ftruncate(file.get(), size);
      throw;
    }
  }
  file.close();
} catch (const std::system_error& error) {
  throw std::runtime_error(fmt::format("cannot write to {}: {}", path, error.code().message()));
}

}  // namespace

std::vector<TuningLine> read_tuning_file(const std::string& path, const Log& log) {
  std::vector<TuningLine> lines;
  bool is_titled = false;
  read_line_file(path, [&](const FileLine& line) {
    if (take_title(line)) {
      is_titled = true;
      return;
    }
    if (!is_titled) {
      refuse("{}: a tuning file starts with '{}{}', and not {}", line.place, kTitle, kVersion,
             quote(line.text));
    }
    const std::vector<std::string_view> parts = split(line.text, '|');
    const std::string_view target = trimmed(parts.front());
    if (parts.size() != 3 || target.empty() || !std::ranges::all_of(target, is_name_character)) {
      return log.warn(
          fmt::format("{} is not used: expected TARGET | PROBLEM | CHOICE, but found {}",
                      line.place, quote(line.text)));
    }
    lines.push_back({line.place, lower_case(target), std::string(trimmed(parts[1])),
                     std::string(trimmed(parts[2]))});
  });
  return lines;
}

void create_tuning_file_if_absent(const std::string& path) { append(path, ""); }

void append_to_tuning_file(const std::string& path, const TuningLine& line,
                           std::string_view comment) {
  append(path,
         fmt::format("{} | {} | {}  # {}\n", line.target, line.problem, line.choice, comment));
}

}  // namespace hipkiln
