// The hipRTC calls that we use, mapped onto NVRTC.

#include <fcntl.h>

#include <algorithm>

#include "backend/hip/hiprtc_compiler.h"
#include "backend/hip/nvidia.h"
#include "backend/hip/nvidia_api.h"
#include "backend/shared_library.h"
#include "support/file.h"
#include "support/process.h"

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

class NvrtcCompiler final : public HiprtcCompiler<Nvrtc> {
 public:
  using HiprtcCompiler::HiprtcCompiler;

  [[nodiscard]] std::string assembly_of(const Source& source) const override {
    const Program program = build(source);
    const TemporaryDirectory directory;
    const std::string file = directory.path() / "kernel.cubin";
    File::open(file, O_WRONLY | O_CREAT)
        .write(fetch(program, rtc().hiprtcGetCodeSize, rtc().hiprtcGetCode));
    const std::string ptx = fetch(program, rtc().get_ptx_size, rtc().get_ptx);
    return fmt::format("{}\n{}", split(ptx, '\0').front(), disassembled(file));
  }

 private:
  // NVRTC has no disassembler.
  static std::string disassembled(const std::string& file) try {
    return run_process({"nvdisasm", "--print-code", "--print-line-info", file}).output;
  } catch (const std::system_error& error) {
    return fmt::format("// The SASS takes CUDA's nvdisasm on the PATH: {}\n", error.what());
  }
};

}  // namespace

// A binary only ever runs on the architecture of its name, so an application's kernel may use what
// that one alone has: sm_90a for sm_90.
Toolchain toolchain_for(std::string_view target) {
  constexpr int kFirstWithOwnFeatures = 90;
  if (target.ends_with('a') || target.ends_with('f')) target.remove_suffix(1);
  const std::string architecture = fmt::format("--gpu-architecture={}", target);
  const bool has_own_features = parse_number<int>(target.substr(3)) >= kFirstWithOwnFeatures;
  return {.target = std::string(target),
          .options = {"-std=c++17", "-default-device", "-DKILN_WAVE=32",
                      "--ptxas-options=--warn-on-spills"},
          .builtin_options = {architecture, "--fmad=false"},
          .application_options = {architecture + (has_own_features ? "a" : ""), "-lineinfo"}};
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
    if (!target.empty() && std::ranges::count(known, toolchain_for(target).target) == 0) return 2;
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
  return std::make_unique<NvrtcCompiler>(std::move(nvrtc), std::move(toolchain));
}

}  // namespace hipkiln::nvidia
