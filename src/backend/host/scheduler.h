#pragma once

#include "backend/device.h"

namespace hipkiln {

// Runs a launch on the calling thread, whose first one maps its fibers' stacks. It throws if an
// application's kernel strays or waits in vain, which a GPU might not show.
void run_on_fibers(const Launch& launch, std::uint64_t shuffle_seed);

}  // namespace hipkiln
