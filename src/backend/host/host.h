#pragma once

#include "backend/compiler.h"
#include "backend/device.h"

namespace hipkiln {

// Runs each grid on the calling thread, and so ignores streams. With a seed other than 0, each
// launch runs its blocks and threads in another order, as a GPU may.
std::unique_ptr<Device> open_host(std::uint64_t shuffle_seed);

// Without a compiler's name and identity.
Toolchain host_toolchain(const Settings& settings);

// The system's C++ compiler.
std::unique_ptr<Compiler> make_host_compiler(const Settings& settings);
std::unique_ptr<Compiler> load_host_compiler(const Libraries& words);

}  // namespace hipkiln
