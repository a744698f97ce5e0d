#pragma once

#include <functional>
#include <string>
#include <string_view>

// Manifests and tuning files: text with an item on each line, and comments after '#'.
namespace hipkiln {

constexpr std::size_t kMaxLineFileBytes = std::size_t{256} << 20;
constexpr std::size_t kMaxLineFileLines = 1'000'000;

struct FileLine {
  std::string place;  // "file:line"
  std::string_view text;
  std::string_view comment;
};

// Visits each line that holds more than space and a comment. The path "-" is standard input.
// Refuses a file that cannot be read or is past a limit.
void read_line_file(const std::string& path, const std::function<void(const FileLine&)>& visit);

}  // namespace hipkiln
