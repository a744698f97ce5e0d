#pragma once

#include "reference/expectation.h"

namespace hipkiln::reference {

// Solves a completed problem with naive loops, which share no code with planners or kernels.
Expectation solve(const Description& problem, const Pointers& inputs);

}  // namespace hipkiln::reference
