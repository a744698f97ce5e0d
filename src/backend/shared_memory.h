#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hipkiln {

// Of one block, in bytes.
struct SharedMemory {
  std::uint64_t declared;
  std::uint64_t dynamic;

  // Refuses what the target lacks. The host has as much as any GPU.
  void expect_to_fit(std::string_view target) const;

  // Which GPUs it is too much for, if any.
  [[nodiscard]] std::optional<std::string> portability_warning() const;
};

}  // namespace hipkiln
