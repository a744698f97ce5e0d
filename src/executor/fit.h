#pragma once

#include <span>

#include "backend/shared_memory.h"
#include "planning/core/schedule.h"

// What only the binary of an application's kernel tells about a step.
namespace hipkiln {

// Refuses shared memory that the target lacks, and a number that its parameter cannot hold. A
// scalar's value changes, so it is given its parameters to check later.
SharedMemory check_fit(const Step& step, std::string_view binary, std::string_view target,
                       std::span<ScalarArgument> scalars = {});

}  // namespace hipkiln
