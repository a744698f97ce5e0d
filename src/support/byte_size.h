#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hipkiln {

// Reads a count of bytes such as "500M".
std::uint64_t parse_size(std::string_view text);

// Such as "1.5 MiB".
std::string readable_size(std::uint64_t bytes);

}  // namespace hipkiln
