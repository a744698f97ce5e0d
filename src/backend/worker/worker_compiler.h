#pragma once

#include "backend/compiler.h"

namespace hipkiln {

// The same compiler, run in worker processes: a GPU's would replace the application's signal
// handlers, and may crash. Where no worker starts, it warns once and runs in this process.
std::unique_ptr<Compiler> in_workers(std::unique_ptr<Compiler> compiler, const Settings& settings);

}  // namespace hipkiln
