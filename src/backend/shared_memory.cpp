#include "backend/shared_memory.h"

#include "backend/geometry.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

constexpr std::uint64_t kKiB = 1024;
constexpr std::uint64_t kEveryGpuHas = 64 * kKiB;
constexpr std::uint64_t kNvidiaDeclares = 48 * kKiB;

// From CUDA's table of compute capabilities, and ROCm's of GPU specifications.
std::uint64_t limit_of(std::string_view target) {
  if (target == "gfx950") return 160 * kKiB;
  if (target.starts_with("gfx") || target == "sm_75") return kEveryGpuHas;
  if (has_word("sm_70 sm_72", target)) return 96 * kKiB;
  if (has_word("sm_86 sm_88 sm_89 sm_120 sm_121", target)) return 99 * kKiB;
  if (has_word("sm_80 sm_87", target)) return 163 * kKiB;
  return kMaxSharedBytes;
}

std::string text_of(const SharedMemory& memory) {
  return fmt::format("{} bytes of shared memory ({} static and {} dynamic)",
                     memory.declared + memory.dynamic, memory.declared, memory.dynamic);
}

}  // namespace

void SharedMemory::expect_to_fit(std::string_view target) const {
  if (declared + dynamic <= limit_of(target)) return;
  refuse("{} are over the limit of {} on {}", text_of(*this), limit_of(target), target);
}

std::optional<std::string> SharedMemory::portability_warning() const {
  if (declared + dynamic > kEveryGpuHas) {
    return fmt::format("{} would not fit most AMD GPUs, whose limit is {} (64 KiB)", text_of(*this),
                       kEveryGpuHas);
  }
  if (declared <= kNvidiaDeclares) return std::nullopt;
  return fmt::format("{} would not fit NVIDIA GPUs, whose limit for the static part is {} (48 KiB)",
                     text_of(*this), kNvidiaDeclares);
}

}  // namespace hipkiln
