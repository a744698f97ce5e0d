// The HIP calls that we use, mapped onto CUDA's driver.

#include <unistd.h>

#include <utility>

#include "backend/hip/hip_device.h"
#include "backend/hip/nvidia.h"
#include "backend/hip/nvidia_api.h"
#include "backend/shared_library.h"

namespace hipkiln::nvidia {
namespace {

constexpr const char* kDriverFile = "/dev/nvidiactl";

struct Cuda {
  static constexpr unsigned kMappedMemory = kHostAllocPortable | kHostAllocDeviceMap;
  static constexpr Traps kTraps = Traps::printing;
  static constexpr int kGlobalCapture = kCaptureModeGlobal;
  static constexpr int kRelaxedCapture = kCaptureModeRelaxed;

  SharedLibrary library;
  HIPKILN_CUDA_CALLS(HIPKILN_IMPORT_AS)

  static const Cuda& get() {
    static const Cuda* const cuda =
        new Cuda{SharedLibrary::find({kRuntime, {"libcuda.so.1"}, {}, Status::device})};
    return *cuda;
  }

  void forget(int /*result*/) const {}

  void check(int result, std::string_view call) const {
    if (result == 0) return;
    const char* text = nullptr;
    error_string(result, &text);
    fail(Status::device, "{}: {}", call, text == nullptr ? "unknown error" : text);
  }

  [[nodiscard]] int attribute(int which, int ordinal) const {
    int value = 0;
    check(get_attribute(&value, which, ordinal), "cuDeviceGetAttribute");
    return value;
  }

  // Its major and minor numbers.
  [[nodiscard]] std::pair<int, int> version() const {
    int version = 0;
    check(driver_version(&version), "cuDriverGetVersion");
    return {version / 1000, version % 1000 / 10};
  }

  // The primary context is the one that the CUDA runtime, and so the application, uses.
  struct Gpu {
    Gpu(const Cuda& cuda, int ordinal)
        : cuda(cuda),
          ordinal(ordinal),
          major(cuda.attribute(kAttributeMajor, ordinal)),
          target(fmt::format("sm_{}{}", major, cuda.attribute(kAttributeMinor, ordinal))) {
      cuda.check(cuda.retain_context(&context, ordinal), "cuDevicePrimaryCtxRetain");
    }
    Gpu(const Gpu&) = delete;
    Gpu& operator=(const Gpu&) = delete;
    ~Gpu() { cuda.release_context(ordinal); }

    [[nodiscard]] std::string runtime_name() const {
      const std::pair<int, int> version = cuda.version();
      return fmt::format("the driver of CUDA {}.{}", version.first, version.second);
    }

    // Past 48 KiB a kernel must ask.
    void allow_shared_bytes(Function function, unsigned bytes) const {
      constexpr int kLimit = kFunctionMaxDynamicSharedBytes;
      int allowed = 0;
      cuda.check(cuda.get_function_attribute(&allowed, kLimit, function), "cuFuncGetAttribute");
      if (std::cmp_less_equal(bytes, allowed)) return;
      cuda.check(cuda.set_function_attribute(function, kLimit, static_cast<int>(bytes)),
                 fmt::format("asking for {} bytes of shared memory", bytes));
    }

    [[nodiscard]] bool overlaps(Overlap wanted, void* stream) const {
      if (wanted == Overlap::off || major < 9) return false;
      int status = kCaptureStatusNone;
      return wanted == Overlap::on ||
             (cuda.is_capturing(stream, &status) == 0 && status == kCaptureStatusNone);
    }

    int launch(const Launch& launch, void* stream, void** parameters) const {
      LaunchAttribute overlap{kLaunchProgrammaticSerialization, {1}};
      const auto& [blocks, threads, shared_bytes] = launch.geometry;
      const LaunchConfig config{.blocks = {blocks.x, blocks.y, blocks.z},
                                .threads = {threads.x, threads.y, threads.z},
                                .shared_bytes = shared_bytes,
                                .stream = stream,
                                .attributes = &overlap,
                                .attribute_count = overlaps(launch.overlap, stream) ? 1U : 0U};
      return cuda.launch_kernel(&config, launch.function, parameters, nullptr);
    }

    const Cuda& cuda;
    int ordinal;
    int major;
    std::string target;
    void* context = nullptr;
  };

  class Current {
   public:
    explicit Current(const Gpu& gpu) : gpu_(gpu) {
      gpu_.cuda.get_context(&previous_);
      switch_to(gpu_.context);
    }
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current() { switch_to(previous_); }

   private:
    void switch_to(void* context) const {
      if (previous_ != gpu_.context) gpu_.cuda.set_context(context);
    }

    const Gpu& gpu_;
    void* previous_ = nullptr;
  };
};

Gpus ask_driver(const Cuda& cuda) {
  cuda.library.refuse_if_forked();
  const int result = cuda.initialize(0);
  if (result == kErrorNoDevice) return {.absence = "the driver finds none"};
  if (result == kErrorStubLibrary) {
    throw SharedLibrary::Absent(Status::device, cuda.library.path() + " is a stub");
  }
  cuda.check(result, "cuInit");
  Gpus gpus;
  cuda.check(cuda.hipGetDeviceCount(&gpus.count), "cuDeviceGetCount");
  for (int ordinal = 0; ordinal < gpus.count; ++ordinal) {
    gpus.any_discrete |= cuda.attribute(kAttributeIntegrated, ordinal) == 0;
  }
  return gpus;
}

}  // namespace

Gpus find_gpus(const Settings& /*settings*/) {
  try {
    return ask_driver(Cuda::get());
  } catch (const SharedLibrary::Absent& absent) {
    if (access(kDriverFile, F_OK) == 0) throw;
    return {.absence = absent.what()};
  }
}

std::unique_ptr<Device> open_gpu(int ordinal, const Settings& /*settings*/) {
  return std::make_unique<HipDevice<Cuda>>(Cuda::get(), ordinal);
}

std::optional<int> driver_major_version() {
  try {
    return Cuda::get().version().first;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace hipkiln::nvidia
