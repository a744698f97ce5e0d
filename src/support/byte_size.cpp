#include "support/byte_size.h"

#include <algorithm>
#include <cmath>

#include "support/error.h"
#include "support/text.h"

namespace hipkiln {

std::uint64_t parse_size(std::string_view text) {
  const std::size_t unit_at = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = parse_number<double>(text.substr(0, unit_at));
  const std::string unit = lower_case(join(words_of(text.substr(unit_at)), " "));
  double scale = 1;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool matches = unit == prefix || unit == prefix + "b" || unit == prefix + "ib";
    if (matches && number && *number * scale < 0x1p63) return std::llround(*number * scale);
    scale *= 1024;
  }
  refuse("{} is not a size such as 500M or 1.5G", quote(text));
}

std::string readable_size(std::uint64_t bytes) {
  std::string text = fmt::format("{} B", bytes);
  auto scaled = static_cast<double>(bytes);
  for (const char* unit : {"KiB", "MiB", "GiB", "TiB"}) {
    scaled /= 1024;
    if (scaled >= 1) text = fmt::format("{:.1f} {}", scaled, unit);
  }
  return text;
}

}  // namespace hipkiln
