#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace hipkiln::cli {

constexpr std::size_t kMaxManifestBytes = std::size_t{256} << 20;
constexpr std::size_t kMaxManifestLines = 1'000'000;

// Calls visit("file:line", problem) for each line that holds more than space and a comment.
// The path "-" is standard input. Refuses a file that cannot be read or is past a limit.
void read_manifest(const std::string& path,
                   const std::function<void(const std::string&, std::string_view)>& visit);

}  // namespace hipkiln::cli
