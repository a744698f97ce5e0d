#pragma once

#include "backend/device.h"
#include "backend/host/verify/loaded_kernel.h"

namespace hipkiln {

// Runs a launch on the calling thread, whose first one maps its fibers' stacks. It throws if the
// kernel strays or waits in vain, which a GPU might not show.
void run_on_fibers(const Launch& launch, const LoadedKernel& kernel, std::uint64_t shuffle_seed);

}  // namespace hipkiln
