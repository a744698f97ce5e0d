#pragma once

#include "backend/compiler.h"
#include "backend/device.h"

namespace hipkiln {

// Runs each grid on the calling thread, and so ignores streams.
std::unique_ptr<Device> open_host();

// Without a compiler's name and identity.
Toolchain host_toolchain(const Settings& settings);

// The system's C++ compiler.
std::unique_ptr<Compiler> make_host_compiler(const Settings& settings);

}  // namespace hipkiln
