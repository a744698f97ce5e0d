// AMD: the HIP runtime, hipRTC and comgr, of ROCm 5.2 or later.

#include <amd_comgr.h>
#include <fcntl.h>
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>
#include <hip/hiprtc.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>

#include "backend/hip/hip_device.h"
#include "backend/hip/hiprtc_compiler.h"
#include "backend/platform.h"
#include "backend/shared_library.h"
#include "support/file.h"
#include "support/text.h"

namespace hipkiln {
namespace {

std::vector<std::string> rocm_directories(const Settings& settings) {
  std::vector<std::string> directories = settings.library_path;
  if (!settings.rocm_path.empty()) directories.push_back(settings.rocm_path + "/lib");
  directories.insert(directories.end(), {"", "/opt/rocm/lib"});
  return directories;
}

// Code built for a bare processor loads whatever its features are set to.
std::string processor_of(std::string_view target) {
  return std::string(split(target, ':').front());
}

// ROCm 6 rearranged hipDeviceProp_t, but every release fills the older one under the older name.
struct LegacyProperties {
  std::array<char, 396> before;
  std::array<char, 256> gcn_arch_name;
  alignas(8) std::array<char, 2048> after;
};
#if HIP_VERSION_MAJOR < 6
static_assert(offsetof(LegacyProperties, gcn_arch_name) == offsetof(hipDeviceProp_t, gcnArchName));
#endif

struct Hip {
  using hipError_t = ::hipError_t;
  using hipDeviceptr_t = ::hipDeviceptr_t;
  using hipEvent_t = ::hipEvent_t;
  using hipFunction_t = ::hipFunction_t;
  using hipGraph_t = ::hipGraph_t;
  using hipGraphExec_t = ::hipGraphExec_t;
  using hipModule_t = ::hipModule_t;
  using hipStream_t = ::hipStream_t;
  static constexpr unsigned kMappedMemory =
      hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent;
  static constexpr auto kGlobalCapture = hipStreamCaptureModeGlobal;
  static constexpr auto kRelaxedCapture = hipStreamCaptureModeRelaxed;

  SharedLibrary library;
  HIPKILN_IMPORT(hipDeviceGetName);
  HIPKILN_IMPORT(hipDeviceSynchronize);
  HIPKILN_IMPORT(hipEventCreateWithFlags);
  HIPKILN_IMPORT(hipEventDestroy);
  HIPKILN_IMPORT(hipEventElapsedTime);
  HIPKILN_IMPORT(hipEventRecord);
  HIPKILN_IMPORT(hipFree);
  HIPKILN_IMPORT(hipGetDevice);
  HIPKILN_IMPORT(hipGetDeviceCount);
  HIPKILN_IMPORT(hipGetErrorString);
  HIPKILN_IMPORT(hipGetLastError);
  HIPKILN_IMPORT(hipGraphDestroy);
  HIPKILN_IMPORT(hipGraphExecDestroy);
  HIPKILN_IMPORT(hipGraphInstantiateWithFlags);
  HIPKILN_IMPORT(hipGraphLaunch);
  HIPKILN_IMPORT(hipHostFree);
  HIPKILN_IMPORT(hipHostMalloc);
  HIPKILN_IMPORT(hipMalloc);
  HIPKILN_IMPORT(hipMemcpy);
  HIPKILN_IMPORT(hipModuleGetFunction);
  HIPKILN_IMPORT(hipModuleLaunchKernel);
  HIPKILN_IMPORT(hipModuleLoadData);
  HIPKILN_IMPORT(hipModuleUnload);
  HIPKILN_IMPORT(hipRuntimeGetVersion);
  HIPKILN_IMPORT(hipSetDevice);
  HIPKILN_IMPORT(hipStreamBeginCapture);
  HIPKILN_IMPORT(hipStreamCreateWithFlags);
  HIPKILN_IMPORT(hipStreamDestroy);
  HIPKILN_IMPORT(hipStreamEndCapture);
  HIPKILN_IMPORT(hipStreamSynchronize);
  HIPKILN_IMPORT(hipThreadExchangeStreamCaptureMode);
  hipError_t (*get_legacy_properties)(LegacyProperties*, int) = library["hipGetDeviceProperties"];

  static const Hip& get(const Settings& settings) {
    static const Hip* const hip = new Hip{SharedLibrary::find(
        "libamdhip64",
        {{"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"},
         rocm_directories(settings),
         Status::device})};
    return *hip;
  }

  // HIP keeps a failure for the thread's next hipGetLastError, which is the application's.
  void forget(hipError_t result) const {
    if (result != hipSuccess) static_cast<void>(hipGetLastError());
  }

  void check(hipError_t result, std::string_view call) const {
    forget(result);
    if (result != hipSuccess) fail(Status::device, "{}: {}", call, hipGetErrorString(result));
  }

  hipError_t copy(void* to, const void* from, std::size_t bytes) const {
    return hipMemcpy(to, from, bytes, hipMemcpyDefault);
  }

  struct Gpu {
    Gpu(const Hip& hip, int ordinal) : hip(hip), ordinal(ordinal) {
      hip.library.refuse_if_forked();
      LegacyProperties properties{};
      hip.check(hip.get_legacy_properties(&properties, ordinal), "hipGetDeviceProperties");
      target = processor_of(properties.gcn_arch_name.data());
    }

    // A kernel may have all that there is without asking.
    void allow_shared_bytes(hipFunction_t /*function*/, unsigned /*bytes*/) const {}

    hipError_t launch(const Launch& launch, hipStream_t stream, void** parameters) const {
      const auto& [blocks, threads, shared_bytes] = launch.geometry;
      return hip.hipModuleLaunchKernel(static_cast<hipFunction_t>(launch.function), blocks.x,
                                       blocks.y, blocks.z, threads.x, threads.y, threads.z,
                                       shared_bytes, stream, parameters, nullptr);
    }

    const Hip& hip;
    int ordinal;
    std::string target;
  };

  class Current {
   public:
    explicit Current(const Gpu& gpu) : gpu_(gpu), previous_(gpu.ordinal) {
      gpu_.hip.forget(gpu_.hip.hipGetDevice(&previous_));
      switch_to(gpu_.ordinal);
    }
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current() { switch_to(previous_); }

   private:
    void switch_to(int ordinal) const {
      if (previous_ != gpu_.ordinal) gpu_.hip.forget(gpu_.hip.hipSetDevice(ordinal));
    }

    const Gpu& gpu_;
    int previous_;
  };
};

struct Comgr {
  SharedLibrary library;
  HIPKILN_IMPORT(amd_comgr_get_isa_count);
  HIPKILN_IMPORT(amd_comgr_get_isa_name);
};

struct Hiprtc {
  using hiprtcProgram = ::hiprtcProgram;
  using hiprtcResult = ::hiprtcResult;

  SharedLibrary library;
  HIPKILN_IMPORT(hiprtcCompileProgram);
  HIPKILN_IMPORT(hiprtcCreateProgram);
  HIPKILN_IMPORT(hiprtcDestroyProgram);
  HIPKILN_IMPORT(hiprtcGetCode);
  HIPKILN_IMPORT(hiprtcGetCodeSize);
  HIPKILN_IMPORT(hiprtcGetErrorString);
  HIPKILN_IMPORT(hiprtcGetProgramLog);
  HIPKILN_IMPORT(hiprtcGetProgramLogSize);

  // hipRTC opens comgr by name at its first compile, and so gets this copy.
  Comgr comgr{SharedLibrary::find("libamd_comgr",
                                  {{"libamd_comgr.so.3", "libamd_comgr.so.2", "libamd_comgr.so"},
                                   {library.directory(), ""},
                                   Status::compile})};

  static const Hiprtc& get(const Settings& settings) {
    static const Hiprtc* const hiprtc = [&] {
      std::vector<std::string> directories = rocm_directories(settings);
      if (const auto runtime = SharedLibrary::in_process("libamdhip64", Status::compile)) {
        directories.insert(directories.begin(), runtime->directory());
      }
      // In early releases of ROCm 5, hipRTC is part of the runtime.
      return new Hiprtc{
          SharedLibrary::find("libhiprtc", {{"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5",
                                             "libhiprtc.so", "libamdhip64.so.5"},
                                            directories,
                                            Status::compile})};
    }();
    return *hiprtc;
  }

  // hiprtcVersion says 9.0 in every release.
  [[nodiscard]] std::string identity() const {
    std::string identity = library.identity() + "\n" + comgr.library.identity();
    if (const auto llvm = comgr.library.provider_of("LLVMContextCreate")) {
      identity += "\n" + llvm->identity();
    }
    for (const char* variable : {"HIPRTC_COMPILE_OPTIONS_APPEND", "HIPRTC_LINK_OPTIONS_APPEND",
                                 "AMD_COMGR_DRIVER_OPTIONS_APPEND", "GPU_ENABLE_WGP_MODE"}) {
      identity += "\n" + environment_variable(variable);
    }
    return identity;
  }
};

int count_gpus(const Settings& settings) {
  // Without the kernel's driver, or WSL's, there is nothing to find, and loading the runtime is
  // slow.
  const bool loaded = SharedLibrary::in_process("libamdhip64", Status::device).has_value();
  if (!loaded && access("/dev/dxg", F_OK) != 0 && !File::try_open("/dev/kfd", O_RDWR)) {
    fail(Status::device, "cannot open /dev/kfd: {}", std::generic_category().message(errno));
  }
  const Hip& hip = Hip::get(settings);
  hip.library.refuse_if_forked();
  int count = 0;
  hip.check(hip.hipGetDeviceCount(&count), "hipGetDeviceCount");
  int version = 0;
  hip.check(hip.hipRuntimeGetVersion(&version), "hipRuntimeGetVersion");
  constexpr int kOldestVersion = 50'200'000;
  if (version < kOldestVersion) fail(Status::device, "HIP {} is older than 5.2", version);
  return count;
}

std::unique_ptr<Device> open_gpu(int ordinal, const Settings& settings) {
  return std::make_unique<HipDevice<Hip>>(Hip::get(settings), ordinal);
}

std::vector<std::string> list_targets(const Settings& settings) {
  const Comgr& comgr = Hiprtc::get(settings).comgr;
  std::size_t count = 0;
  comgr.amd_comgr_get_isa_count(&count);
  std::vector<std::string> targets;
  for (std::size_t i = 0; i < count; ++i) {
    const char* name = "";
    comgr.amd_comgr_get_isa_name(i, &name);
    const std::string_view processor = split(name, '-').back();
    if (processor.starts_with("gfx")) targets.emplace_back(processor);
  }
  return targets;
}

void check_features(std::string_view target) {
  constexpr std::array<std::string_view, 4> kFeatures{"sramecc+", "sramecc-", "xnack+", "xnack-"};
  const std::vector<std::string_view> parts = split(target, ':');
  for (const std::string_view feature : std::span(parts).subspan(1)) {
    if (std::count(kFeatures.begin(), kFeatures.end(), feature) == 0) {
      refuse("the target {} has the feature {}, which is not one of {}", quote(target),
             quote(feature), join(kFeatures, ", "));
    }
  }
}

Toolchain toolchain_for(std::string_view target) {
  check_features(target);
  const std::string processor = processor_of(target);
  return {.target = processor,
          .options = {"--offload-arch=" + processor, "-std=c++17", "-O3",
                      fmt::format("-DKILN_WAVE={}", wave_width_of(processor))},
          .builtin_options = {"-ffp-contract=off"}};
}

std::unique_ptr<Compiler> make_hiprtc(std::string_view target, const Settings& settings) {
  const Hiprtc& hiprtc = Hiprtc::get(settings);
  hiprtc.library.refuse_if_forked();
  Toolchain toolchain = toolchain_for(target);
  toolchain.name = fmt::format("hipRTC ({})", hiprtc.library.file_name());
  toolchain.identity = hiprtc.identity();

  // hipRTC crashes on a target that it does not know.
  const std::vector<std::string> known = list_targets(settings);
  if (std::count(known.begin(), known.end(), toolchain.target) == 0) {
    refuse("unknown target {}; {} knows {}", quote(target), toolchain.name, join(known, " "));
  }
  return std::make_unique<HiprtcCompiler<Hiprtc>>(hiprtc, std::move(toolchain));
}

}  // namespace

constexpr Platform kAmd{"AMD",    "gfx",        "libamdhip64", count_gpus,
                        open_gpu, list_targets, toolchain_for, make_hiprtc};

}  // namespace hipkiln
