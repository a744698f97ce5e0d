// Stands ahead of any of HIP's installed headers. hipRTC may have come without them, as in
// PyTorch's wheels, and would then take those of whatever ROCm it finds.
#pragma once

#if defined(__HIP__) && __has_include(<hip/hip_version.h>)
namespace kiln {
constexpr int kHiprtcRelease = HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR;
}

#undef HIP_VERSION_H
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wmacro-redefined"
#include <hip/hip_version.h>
#pragma clang diagnostic pop

static_assert(kiln::kHiprtcRelease == HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR,
              "the HIP headers that were found are of another release than hipRTC; put the include "
              "directory of its own release on HIPKILN_KERNEL_PATH");
#endif
