// NVIDIA, from CUDA 12. Platform (backend/platform.h) says what each function does.
#pragma once

#include <optional>

#include "backend/platform.h"

namespace hipkiln::nvidia {

constexpr std::string_view kRuntime = "libcuda";

Gpus find_gpus(const Settings& settings);
std::unique_ptr<Device> open_gpu(int ordinal, const Settings& settings);

Toolchain toolchain_for(std::string_view target);
Libraries find_compiler(std::string_view target, const Settings& settings);
std::vector<std::string> list_targets(const Libraries& libraries);
std::unique_ptr<Compiler> load_compiler(Toolchain toolchain);

// Such as 12 for CUDA 12.4; empty where there is no driver. It opens no GPU.
std::optional<int> driver_major_version();

}  // namespace hipkiln::nvidia
