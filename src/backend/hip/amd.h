// AMD, from ROCm 5.2. Platform (backend/platform.h) says what each function does.
#pragma once

#include "backend/platform.h"
#include "backend/shared_library.h"

namespace hipkiln::amd {

constexpr std::string_view kRuntime = "libamdhip64";

Gpus find_gpus(const Settings& settings);
std::unique_ptr<Device> open_gpu(int ordinal, const Settings& settings);

Toolchain toolchain_for(std::string_view target);
Libraries find_compiler(std::string_view target, const Settings& settings);
std::vector<std::string> list_targets(const Libraries& libraries);
std::unique_ptr<Compiler> load_compiler(Toolchain toolchain);

inline SharedLibrary::Places places(const Settings& settings) {
  SharedLibrary::Places places{settings.library_path, {"/opt/rocm/lib"}};
  if (!settings.rocm_path.empty()) places.named.push_back(settings.rocm_path + "/lib");
  return places;
}

}  // namespace hipkiln::amd
