#pragma once

#include "reference/expectation.h"

namespace hipkiln::reference {

// Solves a formula one term at a time. It shares only the parser with the library.
Expectation interpret(const Description& problem, const Pointers& inputs);

}  // namespace hipkiln::reference
