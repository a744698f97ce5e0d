// The hipRTC calls that we use, mapped onto NVRTC.

#include <algorithm>

#include "backend/hip/hiprtc_compiler.h"
#include "backend/hip/nvidia.h"
#include "backend/hip/nvidia_api.h"
#include "backend/shared_library.h"

namespace hipkiln::nvidia {
namespace {

struct Nvrtc {
  SharedLibrary library;
  HIPKILN_NVRTC_CALLS(HIPKILN_IMPORT_AS)

  // Its major and minor numbers.
  [[nodiscard]] std::pair<int, int> version() const {
    std::pair<int, int> version;
    get_version(&version.first, &version.second);
    return version;
  }

  [[nodiscard]] std::vector<std::string> targets() const {
    constexpr int kOldest = 70;  // The first with __grid_constant__.
    int count = 0;
    count_architectures(&count);
    std::vector<int> numbers(count);
    list_architectures(numbers.data());
    std::vector<std::string> targets;
    for (const int number : numbers) {
      if (number >= kOldest) targets.push_back(fmt::format("sm_{}", number));
    }
    return targets;
  }

  // NVRTC opens this by its bare name, and pip's copy is not on the loader's path.
  void load_builtins() const {
    const std::string file = fmt::format("{}/libnvrtc-builtins.so.{}.{}", library.directory(),
                                         version().first, version().second);
    if (access(file.c_str(), F_OK) == 0) SharedLibrary::open(file, Status::compile);
  }
};

}  // namespace

Toolchain toolchain_for(std::string_view target) {
  return {.target = std::string(target),
          .options = {fmt::format("--gpu-architecture={}", target), "-std=c++17", "-default-device",
                      "-DKILN_WAVE=32"},
          .builtin_options = {"--fmad=false"}};
}

// Each major version drops old GPUs, and makes code that the drivers before it refuse. One that is
// too new for this machine's driver can still warm a cache for another.
Libraries find_compiler(std::string_view target, const Settings& settings) {
  SharedLibrary::Places places{settings.library_path, {"/usr/local/cuda/lib64"}};
  if (!settings.cuda_path.empty()) {
    places.named.insert(places.named.end(),
                        {settings.cuda_path + "/lib64", settings.cuda_path + "/lib"});
  }
  const std::optional<int> driver = driver_major_version();
  const auto misfit = [&](const SharedLibrary& library) {
    const Nvrtc nvrtc{library};
    const std::vector<std::string> known = nvrtc.targets();
    if (!target.empty() && std::count(known.begin(), known.end(), target) == 0) return 2;
    return driver && nvrtc.version().first > *driver ? 1 : 0;
  };
  return {SharedLibrary::find(
              {"libnvrtc", {"libnvrtc.so.13", "libnvrtc.so.12"}, places, Status::compile}, misfit)
              .path()};
}

std::vector<std::string> list_targets(const Libraries& libraries) {
  return Nvrtc{SharedLibrary::open(libraries.at(0), Status::compile)}.targets();
}

std::unique_ptr<Compiler> load_compiler(Toolchain toolchain) {
  Nvrtc nvrtc{SharedLibrary::open(toolchain.libraries.at(0), Status::compile)};
  nvrtc.load_builtins();
  toolchain.name = fmt::format("NVRTC ({})", nvrtc.library.file_name());
  toolchain.identity = nvrtc.library.identity();
  return std::make_unique<HiprtcCompiler<Nvrtc>>(std::move(nvrtc), std::move(toolchain));
}

}  // namespace hipkiln::nvidia
