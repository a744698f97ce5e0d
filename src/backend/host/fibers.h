#pragma once

#include "kernel_sources/abi.h"

namespace hipkiln {

// The calling thread's scheduler. A thread's first call maps its fibers' stacks.
kiln::HostScheduler& thread_scheduler();

}  // namespace hipkiln
