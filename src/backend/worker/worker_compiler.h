#pragma once

#include "backend/compiler.h"

namespace hipkiln {

// The same compiler, run in worker processes, where it can crash, be stopped at a deadline, and
// replace signal handlers without harm. Where no worker starts, it warns once and runs here.
std::unique_ptr<Compiler> in_workers(std::unique_ptr<Compiler> compiler, const Settings& settings);

}  // namespace hipkiln
