#include "backend/geometry.h"

#include <algorithm>

#include "support/error.h"

namespace hipkiln {
namespace {

using Counts = std::array<std::int64_t, 3>;

constexpr Counts kMaxBlocks{INT32_MAX, 65535, 65535};
constexpr Counts kMaxThreads{kMaxBlockThreads, kMaxBlockThreads, 64};
constexpr std::int64_t kMaxAxisThreads = UINT32_MAX;

kiln::Dim3 dim3_of(const Counts& counts) {
  return {static_cast<kiln::u32>(counts[0]), static_cast<kiln::u32>(counts[1]),
          static_cast<kiln::u32>(counts[2])};
}

}  // namespace

Geometry Geometry::checked(const Counts& blocks, const Counts& threads, std::int64_t shared_bytes) {
  for (std::size_t axis = 0; axis < blocks.size(); ++axis) {
    const char name = "xyz"[axis];
    if (blocks[axis] < 0 || blocks[axis] > kMaxBlocks[axis]) {
      refuse("{} blocks along {} are outside the limits, 0 to {}", blocks[axis], name,
             kMaxBlocks[axis]);
    }
  }
  // Nothing else matters to a launch that is skipped, and its threads may follow an empty size.
  if (std::count(blocks.begin(), blocks.end(), 0) > 0) return {dim3_of(blocks), {}};

  for (std::size_t axis = 0; axis < blocks.size(); ++axis) {
    const char name = "xyz"[axis];
    if (threads[axis] < 1 || threads[axis] > kMaxThreads[axis]) {
      refuse("{} threads along {} are outside the limits, 1 to {}", threads[axis], name,
             kMaxThreads[axis]);
    }
    if (blocks[axis] * threads[axis] > kMaxAxisThreads) {
      refuse("{} blocks of {} threads along {} are over AMD's limit of {} threads on an axis",
             blocks[axis], threads[axis], name, kMaxAxisThreads);
    }
  }
  if (const std::int64_t all = threads[0] * threads[1] * threads[2]; all > kMaxBlockThreads) {
    refuse("a block of {} threads is over the limit of {}", all, kMaxBlockThreads);
  }
  if (shared_bytes < 0 || shared_bytes > kMaxSharedBytes) {
    refuse("{} bytes of shared memory are outside the limits, 0 to {}", shared_bytes,
           kMaxSharedBytes);
  }
  return {dim3_of(blocks), dim3_of(threads), static_cast<std::uint32_t>(shared_bytes)};
}

Geometry Geometry::folded(std::int64_t blocks, std::int64_t threads) {
  constexpr std::int64_t kWidth = kiln::kGridWidth;
  if (blocks > kWidth * kMaxBlocks[1]) {
    refuse("it needs {} blocks, over the limit of {}", blocks, kWidth * kMaxBlocks[1]);
  }
  return checked({std::min(blocks, kWidth), (blocks + kWidth - 1) / kWidth, 1}, {threads, 1, 1}, 0);
}

}  // namespace hipkiln
