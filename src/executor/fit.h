#pragma once

#include <span>

#include "backend/shared_memory.h"
#include "planning/core/schedule.h"

// What only the binary of an application's kernel tells about a step.
namespace hipkiln {

SharedMemory shared_memory_of(const Step& step, std::string_view binary);

// Refuses a number that its parameter cannot hold. Scalars change, so those only learn of theirs.
void check_numbers(const Step& step, std::string_view binary, std::span<ScalarArgument> scalars);

}  // namespace hipkiln
