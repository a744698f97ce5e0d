// NVIDIA: the HIP calls that we use, mapped onto the driver API and NVRTC of CUDA 12 or later.

#include <cuda.h>
#include <nvrtc.h>

#include <algorithm>
#include <utility>

#include "backend/hip/hip_device.h"
#include "backend/hip/hiprtc_compiler.h"
#include "backend/platform.h"
#include "backend/shared_library.h"
#include "support/text.h"

namespace hipkiln {
namespace {

struct Cuda {
  using hipError_t = CUresult;
  using hipDeviceptr_t = CUdeviceptr;
  using hipEvent_t = CUevent;
  using hipFunction_t = CUfunction;
  using hipGraph_t = CUgraph;
  using hipGraphExec_t = CUgraphExec;
  using hipModule_t = CUmodule;
  using hipStream_t = CUstream;
  static constexpr unsigned kMappedMemory = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
  static constexpr auto kGlobalCapture = CU_STREAM_CAPTURE_MODE_GLOBAL;
  static constexpr auto kRelaxedCapture = CU_STREAM_CAPTURE_MODE_RELAXED;

  SharedLibrary library;
  HIPKILN_IMPORT_AS(hipDeviceGetName, cuDeviceGetName);
  HIPKILN_IMPORT_AS(hipDeviceSynchronize, cuCtxSynchronize);
  HIPKILN_IMPORT_AS(hipEventCreateWithFlags, cuEventCreate);
  HIPKILN_IMPORT_AS(hipEventDestroy, cuEventDestroy);
  HIPKILN_IMPORT_AS(hipEventRecord, cuEventRecord);
  HIPKILN_IMPORT_AS(hipFree, cuMemFree);
  HIPKILN_IMPORT_AS(hipGetDeviceCount, cuDeviceGetCount);
  HIPKILN_IMPORT_AS(hipGraphDestroy, cuGraphDestroy);
  HIPKILN_IMPORT_AS(hipGraphExecDestroy, cuGraphExecDestroy);
  HIPKILN_IMPORT_AS(hipGraphInstantiateWithFlags, cuGraphInstantiateWithFlags);
  HIPKILN_IMPORT_AS(hipGraphLaunch, cuGraphLaunch);
  HIPKILN_IMPORT_AS(hipHostFree, cuMemFreeHost);
  HIPKILN_IMPORT_AS(hipHostMalloc, cuMemHostAlloc);
  HIPKILN_IMPORT_AS(hipMalloc, cuMemAlloc);
  HIPKILN_IMPORT_AS(hipModuleGetFunction, cuModuleGetFunction);
  HIPKILN_IMPORT_AS(hipModuleLoadData, cuModuleLoadData);
  HIPKILN_IMPORT_AS(hipModuleUnload, cuModuleUnload);
  HIPKILN_IMPORT_AS(hipStreamBeginCapture, cuStreamBeginCapture);
  HIPKILN_IMPORT_AS(hipStreamCreateWithFlags, cuStreamCreate);
  HIPKILN_IMPORT_AS(hipStreamDestroy, cuStreamDestroy);
  HIPKILN_IMPORT_AS(hipStreamEndCapture, cuStreamEndCapture);
  HIPKILN_IMPORT_AS(hipStreamSynchronize, cuStreamSynchronize);
  HIPKILN_IMPORT_AS(hipThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode);
  // Newer headers rename this one to a symbol that the first CUDA 12 drivers lack.
  decltype(&cuEventElapsedTime) hipEventElapsedTime = library["cuEventElapsedTime"];
  HIPKILN_IMPORT(cuCtxGetCurrent);
  HIPKILN_IMPORT(cuCtxSetCurrent);
  HIPKILN_IMPORT(cuDeviceGetAttribute);
  HIPKILN_IMPORT(cuDevicePrimaryCtxRelease);
  HIPKILN_IMPORT(cuDevicePrimaryCtxRetain);
  HIPKILN_IMPORT(cuFuncGetAttribute);
  HIPKILN_IMPORT(cuFuncSetAttribute);
  HIPKILN_IMPORT(cuGetErrorString);
  HIPKILN_IMPORT(cuInit);
  HIPKILN_IMPORT(cuLaunchKernelEx);
  HIPKILN_IMPORT(cuMemcpy);

  static const Cuda& get() {
    static const Cuda* const cuda =
        new Cuda{SharedLibrary::find("libcuda", {{"libcuda.so.1"}, {""}, Status::device})};
    return *cuda;
  }

  void forget(CUresult /*result*/) const {}

  void check(CUresult result, std::string_view call) const {
    if (result == CUDA_SUCCESS) return;
    const char* text = nullptr;
    cuGetErrorString(result, &text);
    fail(Status::device, "{}: {}", call, text == nullptr ? "unknown error" : text);
  }

  CUresult copy(void* to, const void* from, std::size_t bytes) const {
    return cuMemcpy(std::bit_cast<CUdeviceptr>(to), std::bit_cast<CUdeviceptr>(from), bytes);
  }

  // The primary context is the one that the CUDA runtime, and so the application, uses.
  struct Gpu {
    Gpu(const Cuda& cuda, int ordinal) : cuda(cuda), ordinal(ordinal) {
      const auto attribute = [&](CUdevice_attribute which) {
        int value = 0;
        cuda.check(cuda.cuDeviceGetAttribute(&value, which, ordinal), "cuDeviceGetAttribute");
        return value;
      };
      major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
      target =
          fmt::format("sm_{}{}", major, attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
      cuda.check(cuda.cuDevicePrimaryCtxRetain(&context, ordinal), "cuDevicePrimaryCtxRetain");
    }
    Gpu(const Gpu&) = delete;
    Gpu& operator=(const Gpu&) = delete;
    ~Gpu() { cuda.cuDevicePrimaryCtxRelease(ordinal); }

    // Past 48 KiB a kernel must ask.
    void allow_shared_bytes(CUfunction function, unsigned bytes) const {
      constexpr auto kLimit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
      int allowed = 0;
      cuda.check(cuda.cuFuncGetAttribute(&allowed, kLimit, function), "cuFuncGetAttribute");
      if (std::cmp_less_equal(bytes, allowed)) return;
      cuda.check(cuda.cuFuncSetAttribute(function, kLimit, static_cast<int>(bytes)),
                 fmt::format("asking for {} bytes of shared memory", bytes));
    }

    CUresult launch(const Launch& launch, CUstream stream, void** parameters) const {
      CUlaunchAttribute overlap{};
      overlap.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
      overlap.value.programmaticStreamSerializationAllowed = 1;
      const unsigned attributes = launch.overlaps && major >= 9 ? 1 : 0;
      const auto& [blocks, threads, shared_bytes] = launch.geometry;
      const CUlaunchConfig config{blocks.x,  blocks.y,     blocks.z, threads.x, threads.y,
                                  threads.z, shared_bytes, stream,   &overlap,  attributes};
      return cuda.cuLaunchKernelEx(&config, static_cast<CUfunction>(launch.function), parameters,
                                   nullptr);
    }

    const Cuda& cuda;
    int ordinal;
    int major;
    std::string target;
    CUcontext context{};
  };

  class Current {
   public:
    explicit Current(const Gpu& gpu) : gpu_(gpu) {
      gpu_.cuda.cuCtxGetCurrent(&previous_);
      switch_to(gpu_.context);
    }
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current() { switch_to(previous_); }

   private:
    void switch_to(CUcontext context) const {
      if (previous_ != gpu_.context) gpu_.cuda.cuCtxSetCurrent(context);
    }

    const Gpu& gpu_;
    CUcontext previous_{};
  };
};

struct Nvrtc {
  using hiprtcProgram = nvrtcProgram;
  using hiprtcResult = nvrtcResult;

  SharedLibrary library;
  HIPKILN_IMPORT_AS(hiprtcCompileProgram, nvrtcCompileProgram);
  HIPKILN_IMPORT_AS(hiprtcCreateProgram, nvrtcCreateProgram);
  HIPKILN_IMPORT_AS(hiprtcDestroyProgram, nvrtcDestroyProgram);
  HIPKILN_IMPORT_AS(hiprtcGetCode, nvrtcGetCUBIN);
  HIPKILN_IMPORT_AS(hiprtcGetCodeSize, nvrtcGetCUBINSize);
  HIPKILN_IMPORT_AS(hiprtcGetErrorString, nvrtcGetErrorString);
  HIPKILN_IMPORT_AS(hiprtcGetProgramLog, nvrtcGetProgramLog);
  HIPKILN_IMPORT_AS(hiprtcGetProgramLogSize, nvrtcGetProgramLogSize);
  HIPKILN_IMPORT(nvrtcGetNumSupportedArchs);
  HIPKILN_IMPORT(nvrtcGetSupportedArchs);

  static const Nvrtc& get(const Settings& settings) {
    static const Nvrtc* const nvrtc = [&] {
      std::vector<std::string> directories = settings.library_path;
      if (!settings.cuda_path.empty()) directories.push_back(settings.cuda_path + "/lib64");
      directories.insert(directories.end(), {"", "/usr/local/cuda/lib64"});
      return new Nvrtc{SharedLibrary::find(
          "libnvrtc", {{"libnvrtc.so.13", "libnvrtc.so.12"}, directories, Status::compile})};
    }();
    return *nvrtc;
  }
};

int count_gpus(const Settings& /*settings*/) {
  const Cuda& cuda = Cuda::get();
  cuda.library.refuse_if_forked();
  cuda.check(cuda.cuInit(0), "cuInit");
  int count = 0;
  cuda.check(cuda.hipGetDeviceCount(&count), "cuDeviceGetCount");
  return count;
}

std::unique_ptr<Device> open_gpu(int ordinal, const Settings& /*settings*/) {
  return std::make_unique<HipDevice<Cuda>>(Cuda::get(), ordinal);
}

std::vector<std::string> list_targets(const Settings& settings) {
  constexpr int kOldest = 70;  // The first with __grid_constant__.
  const Nvrtc& nvrtc = Nvrtc::get(settings);
  int count = 0;
  nvrtc.nvrtcGetNumSupportedArchs(&count);
  std::vector<int> numbers(count);
  nvrtc.nvrtcGetSupportedArchs(numbers.data());
  std::vector<std::string> targets;
  for (const int number : numbers) {
    if (number >= kOldest) targets.push_back(fmt::format("sm_{}", number));
  }
  return targets;
}

Toolchain toolchain_for(std::string_view target) {
  return {.target = std::string(target),
          .options = {fmt::format("--gpu-architecture={}", target), "-std=c++17", "-default-device",
                      "-DKILN_WAVE=32"},
          .builtin_options = {"--fmad=false"}};
}

std::unique_ptr<Compiler> make_nvrtc(std::string_view target, const Settings& settings) {
  const Nvrtc& nvrtc = Nvrtc::get(settings);
  nvrtc.library.refuse_if_forked();
  Toolchain toolchain = toolchain_for(target);
  toolchain.name = fmt::format("NVRTC ({})", nvrtc.library.file_name());
  toolchain.identity = nvrtc.library.identity();
  const std::vector<std::string> known = list_targets(settings);
  if (std::count(known.begin(), known.end(), target) == 0) {
    refuse("unknown target {}; {} knows {}", quote(target), toolchain.name, join(known, " "));
  }
  return std::make_unique<HiprtcCompiler<Nvrtc>>(nvrtc, std::move(toolchain));
}

}  // namespace

constexpr Platform kNvidia{"NVIDIA", "sm_",        "libcuda",     count_gpus,
                           open_gpu, list_targets, toolchain_for, make_nvrtc};

}  // namespace hipkiln
