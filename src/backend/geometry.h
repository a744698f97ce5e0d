#pragma once

#include <array>
#include <cstdint>

#include "kernel_sources/core/abi.h"

namespace hipkiln {

constexpr std::int64_t kMaxBlockThreads = 1024;
constexpr std::int64_t kMaxSharedBytes = std::int64_t{227} * 1024;  // The most that any GPU has.

// The shape of one launch.
struct Geometry {
  kiln::Dim3 blocks;
  kiln::Dim3 threads;
  std::uint32_t shared_bytes = 0;  // Besides what the kernel declares.

  // Refuses what is past either vendor's limits, so that what runs on one device runs on all.
  // Only shared memory differs by target (shared_memory.h).
  static Geometry checked(const std::array<std::int64_t, 3>& blocks,
                          const std::array<std::int64_t, 3>& threads, std::int64_t shared_bytes);

  // Folds a count of blocks into rows of kiln::kGridWidth.
  static Geometry folded(std::int64_t blocks, std::int64_t threads);

  [[nodiscard]] bool empty() const { return blocks.x == 0 || blocks.y == 0 || blocks.z == 0; }
};

}  // namespace hipkiln
