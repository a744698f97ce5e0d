#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "backend/hip/amd.h"
#include "backend/hip/amd_api.h"
#include "backend/hip/hip_device.h"
#include "support/file.h"
#include "support/text.h"

namespace hipkiln::amd {
namespace {

constexpr const char* kDriverFile = "/dev/kfd";
constexpr const char* kWslDriverFile = "/dev/dxg";  // It serves the GPUs of every vendor.

// HIP's versions are major * 10^7 + minor * 10^5 + patch.
constexpr int kOldestVersion = 50'200'000;
constexpr int kFirstToCapture = 50'300'000;

std::string name_of_version(int version) {
  return fmt::format("HIP {}.{}", version / 10'000'000, version / 100'000 % 100);
}

struct Hip {
  static constexpr unsigned kMappedMemory =
      kHostMallocPortable | kHostMallocMapped | kHostMallocCoherent;
  static constexpr Traps kTraps = Traps::after_host;
  static constexpr int kGlobalCapture = kCaptureModeGlobal;
  static constexpr int kRelaxedCapture = kCaptureModeRelaxed;

  SharedLibrary library;
  HIPKILN_HIP_CALLS(HIPKILN_IMPORT)

  static const Hip& get(const Settings& settings) {
    static const Hip* const hip = new Hip{SharedLibrary::find(
        {kRuntime,
         {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"},
         places(settings),
         Status::device})};
    return *hip;
  }

  // HIP keeps a failure for the thread's next hipGetLastError, which is the application's.
  void forget(int result) const {
    if (result != 0) hipGetLastError();
  }

  void check(int result, std::string_view call) const {
    forget(result);
    if (result != 0) fail(Status::device, "{}: {}", call, hipGetErrorString(result));
  }

  int copy(void* to, const void* from, std::size_t bytes) const {
    return hipMemcpy(to, from, bytes, kMemcpyDefault);
  }

  [[nodiscard]] int version() const {
    int version = 0;
    check(hipRuntimeGetVersion(&version), "hipRuntimeGetVersion");
    return version;
  }

  struct Gpu {
    Gpu(const Hip& hip, int ordinal) : hip(hip), ordinal(ordinal) {
      hip.library.refuse_if_forked();
      LegacyProperties properties{};
      hip.check(hip.hipGetDeviceProperties(&properties, ordinal), "hipGetDeviceProperties");
      target = split(properties.gcn_arch_name.data(), ':').front();
      version = hip.version();
    }

    [[nodiscard]] std::string runtime_name() const { return name_of_version(version); }

    // A kernel may have all that there is without asking.
    void allow_shared_bytes(Function /*function*/, unsigned /*bytes*/) const {}

    int launch(const Launch& launch, void* stream, void** parameters) const {
      if (version < kFirstToCapture) refuse_capture(stream);
      const auto& [blocks, threads, shared_bytes] = launch.geometry;
      return hip.hipModuleLaunchKernel(launch.function, blocks.x, blocks.y, blocks.z, threads.x,
                                       threads.y, threads.z, shared_bytes, stream, parameters,
                                       nullptr);
    }

    // The runtime would run the kernel at once, and leave it out of the graph.
    void refuse_capture(void* stream) const {
      int status = kCaptureStatusNone;
      hip.check(hip.hipStreamIsCapturing(stream, &status), "hipStreamIsCapturing");
      if (status == kCaptureStatusNone) return;
      fail(Status::device, "{} cannot capture this launch in a graph; that needs {}",
           runtime_name(), name_of_version(kFirstToCapture));
    }

    const Hip& hip;
    int ordinal;
    int version;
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

Gpus ask_runtime(const Hip& hip, bool has_driver) {
  hip.library.refuse_if_forked();
  Gpus gpus;
  const int result = hip.hipGetDeviceCount(&gpus.count);
  if (result != 0 && !has_driver) {
    hip.forget(result);
    return {.absence = hip.hipGetErrorString(result)};
  }
  hip.check(result, fmt::format("hipGetDeviceCount of {}", hip.library.path()));
  if (hip.version() < kOldestVersion) {
    fail(Status::device, "{} is older than {}", name_of_version(hip.version()),
         name_of_version(kOldestVersion));
  }
  for (int ordinal = 0; ordinal < gpus.count; ++ordinal) {
    int integrated = 0;
    hip.forget(hip.hipDeviceGetAttribute(&integrated, kAttributeIntegrated, ordinal));
    gpus.any_discrete |= integrated == 0;
  }
  return gpus;
}

}  // namespace

Gpus find_gpus(const Settings& settings) {
  // The file is opened as the runtime will open it. An emulator provides it to that call alone.
  const File driver = File::try_open(kDriverFile, O_RDWR);
  const int error = errno;
  const bool has_driver = driver || access(kDriverFile, F_OK) == 0;
  if (!SharedLibrary::in_process(kRuntime, Status::device)) {
    // Loading the runtime is slow, so it is spared where there is nothing to find.
    if (!has_driver && access(kWslDriverFile, F_OK) != 0) {
      return {.absence = fmt::format("there is no {}", kDriverFile)};
    }
    if (has_driver && !driver) {
      fail(Status::device, "cannot open {}: {}{}", kDriverFile,
           std::generic_category().message(error),
           error == EACCES ? "; join its group, which is usually render or video" : "");
    }
  }
  try {
    return ask_runtime(Hip::get(settings), has_driver);
  } catch (const SharedLibrary::Absent& absent) {
    if (has_driver) throw;
    return {.absence = absent.what()};
  }
}

std::unique_ptr<Device> open_gpu(int ordinal, const Settings& settings) {
  return std::make_unique<HipDevice<Hip>>(Hip::get(settings), ordinal);
}

}  // namespace hipkiln::amd
