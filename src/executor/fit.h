#pragma once

#include <span>

#include "backend/shared_memory.h"
#include "planning/core/schedule.h"

// What only the binary of an application's kernel tells about a step.
namespace hipkiln {

// Refuses shared memory that the target lacks, and a number that its parameter cannot hold. Scalars
// change, so those only learn of theirs.
SharedMemory check_fit(const Step& step, std::string_view binary, std::string_view target,
                       std::span<ScalarArgument> scalars = {});

}  // namespace hipkiln
