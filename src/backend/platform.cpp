#include "backend/platform.h"

#include "backend/hip/amd.h"
#include "backend/hip/nvidia.h"

namespace hipkiln {

std::span<const Platform> platforms() {
  static constexpr std::array kPlatforms{
      Platform{Vendor::amd, "AMD", "gfx", amd::kRuntime, amd::find_gpus, amd::open_gpu,
               amd::toolchain_for, amd::find_compiler, amd::list_targets, amd::load_compiler},
      Platform{Vendor::nvidia, "NVIDIA", "sm_", nvidia::kRuntime, nvidia::find_gpus,
               nvidia::open_gpu, nvidia::toolchain_for, nvidia::find_compiler, nvidia::list_targets,
               nvidia::load_compiler}};
  return kPlatforms;
}

}  // namespace hipkiln
