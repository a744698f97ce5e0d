#pragma once

#include "backend/geometry.h"
#include "kernel_sources/vendor/host_abi.h"

namespace hipkiln {

// The calling thread's scheduler, ready for a launch. A thread's first call maps its fibers'
// stacks.
kiln::HostScheduler& scheduler_for(const Geometry& geometry);

}  // namespace hipkiln
