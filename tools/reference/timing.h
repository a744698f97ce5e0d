#pragma once

#include "backend/device.h"
#include "problem/description.h"

namespace hipkiln::reference {

// Each distinct element counts once for each way that it moves, and an indexed forward's input
// counts as its output does.
std::int64_t bytes_moved(const Description& problem);

// The seconds of one of so many calls in a graph: the median of nine replays, or of as many as
// begin within the time allowed.
double time_calls(Device& device, const Device::Work& call, int calls, double seconds_allowed);

// The device's seconds for one call, as docs/performance.md defines them.
double time_call(Device& device, const Device::Work& call, std::int64_t bytes);

}  // namespace hipkiln::reference
