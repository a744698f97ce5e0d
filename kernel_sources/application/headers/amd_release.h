// Stands ahead of any of HIP's installed headers. hipRTC may have come without them, as in
// PyTorch's wheels, and would then take those of whatever ROCm it finds.
#pragma once

#if defined(__HIP__) && __has_include(<hip/hip_version.h>)
namespace kiln {
constexpr int kHiprtcRelease = HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR;
}

#undef HIP_VERSION_H
#include <hip/hip_version.h>

static_assert(
    kiln::kHiprtcRelease == HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR,
    "the HIP headers that were found are of another release than hipRTC; name those of its "
    "own with HIPRTC_COMPILE_OPTIONS_APPEND=-IDIRECTORY");
#endif
