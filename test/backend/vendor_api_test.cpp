// Our declarations of the vendors' libraries, against their own headers where those are installed.

#include <type_traits>

#include "backend/hip/amd_api.h"
#include "backend/hip/nvidia_api.h"
#include "test/support/backends.h"

#if __has_include(<hip/hiprtc.h>) && __has_include(<amd_comgr.h>)
#define HAS_AMD_HEADERS
#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <amd_comgr.h>
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>
#include <hip/hiprtc.h>
#endif

#if __has_include(<cuda.h>) && __has_include(<nvrtc.h>)
#define HAS_NVIDIA_HEADERS
#include <cuda.h>
#include <nvrtc.h>
#endif

namespace hipkiln::test {
namespace {

// Whether our type may stand for the vendor's in a call.
template <class Ours, class Theirs>
constexpr bool stands_for() {
  using Pointee = std::remove_cv_t<std::remove_pointer_t<Ours>>;
  if constexpr (std::is_void_v<Pointee>) {
    return std::is_pointer_v<Theirs> || std::is_same_v<Theirs, unsigned long long>;
  } else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    return stands_for<Pointee, std::remove_cv_t<std::remove_pointer_t<Theirs>>>();
  } else if constexpr (std::is_enum_v<Theirs>) {
    return std::is_same_v<Ours, int> && sizeof(Theirs) == sizeof(int);
  } else if constexpr (std::is_class_v<Ours>) {
    return std::is_class_v<Theirs> && sizeof(Ours) == sizeof(Theirs);
  } else {
    return std::is_same_v<Ours, Theirs>;
  }
}

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
constexpr bool calls_alike(OurResult (*)(Ours...), TheirResult (*)(Theirs...)) {
  if constexpr (sizeof...(Ours) == sizeof...(Theirs)) {
    return stands_for<OurResult, TheirResult>() && (stands_for<Ours, Theirs>() && ...);
  }
  return false;
}

template <class Ours, class Theirs>
constexpr bool kAlike = calls_alike(static_cast<Ours*>(nullptr), static_cast<Theirs*>(nullptr));

// A header renames a function when its type changes. These two we mean to call by the older name.
[[maybe_unused]] bool is_current(std::string_view ours, std::string_view theirs) {
  return ours == theirs || ours == "hipGetDeviceProperties" || ours == "cuEventElapsedTime";
}

#define TEXT_OF(word) #word
#define EXPECT_CALL_AS(member, symbol, type)                  \
  EXPECT_TRUE((kAlike<type, decltype(::symbol)>)) << #symbol; \
  EXPECT_TRUE(is_current(#symbol, TEXT_OF(symbol))) << #symbol;
#define EXPECT_NAMED_CALL(symbol, type)                       \
  EXPECT_TRUE((kAlike<type, decltype(::symbol)>)) << #symbol; \
  EXPECT_TRUE(is_current(#symbol, TEXT_OF(symbol))) << #symbol;

TEST(VendorApi, TheCheckSeesAWrongType) {
  enum Result { kSuccess };
  struct Stream;
  EXPECT_TRUE((kAlike<int(void**, unsigned), Result(Stream**, unsigned)>));
  EXPECT_FALSE((kAlike<int(void**, unsigned), Result(Stream**, std::size_t)>));
  EXPECT_FALSE((kAlike<int(void**, unsigned), Result(Stream**)>));
  EXPECT_FALSE((kAlike<int(int*), Result(std::size_t*)>));
  EXPECT_FALSE((kAlike<int(void*), Result(int)>));
}

TEST(VendorApi, OfAmdIsAsItsHeadersSay) {
#ifdef HAS_AMD_HEADERS
  HIPKILN_HIP_CALLS(EXPECT_NAMED_CALL)
  HIPKILN_HIPRTC_CALLS(EXPECT_NAMED_CALL)
  HIPKILN_COMGR_CALLS(EXPECT_NAMED_CALL)
  EXPECT_EQ(amd::kAttributeIntegrated, hipDeviceAttributeIntegrated);
  EXPECT_EQ(amd::kMemcpyDefault, hipMemcpyDefault);
  EXPECT_EQ(amd::kCaptureModeGlobal, hipStreamCaptureModeGlobal);
  EXPECT_EQ(amd::kCaptureModeRelaxed, hipStreamCaptureModeRelaxed);
  EXPECT_EQ(amd::kCaptureStatusNone, hipStreamCaptureStatusNone);
  EXPECT_EQ(amd::kHostMallocPortable, hipHostMallocPortable);
  EXPECT_EQ(amd::kHostMallocMapped, hipHostMallocMapped);
  EXPECT_EQ(amd::kHostMallocCoherent, hipHostMallocCoherent);
#if HIP_VERSION_MAJOR < 6
  EXPECT_EQ(offsetof(amd::LegacyProperties, gcn_arch_name), offsetof(hipDeviceProp_t, gcnArchName));
  EXPECT_GE(sizeof(amd::LegacyProperties), sizeof(hipDeviceProp_t));
#endif
#else
  expect_not_required("amd", "its headers are missing");
  GTEST_SKIP() << "there are no HIP headers";
#endif
}

TEST(VendorApi, OfNvidiaIsAsItsHeadersSay) {
#ifdef HAS_NVIDIA_HEADERS
  using namespace nvidia;
  HIPKILN_CUDA_CALLS(EXPECT_CALL_AS)
  HIPKILN_NVRTC_CALLS(EXPECT_CALL_AS)
  EXPECT_EQ(kErrorStubLibrary, CUDA_ERROR_STUB_LIBRARY);
  EXPECT_EQ(kErrorNoDevice, CUDA_ERROR_NO_DEVICE);
  EXPECT_EQ(kAttributeIntegrated, CU_DEVICE_ATTRIBUTE_INTEGRATED);
  EXPECT_EQ(kAttributeMajor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_EQ(kAttributeMinor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  EXPECT_EQ(kFunctionMaxDynamicSharedBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  EXPECT_EQ(kLaunchProgrammaticSerialization,
            CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
  EXPECT_EQ(kCaptureModeGlobal, CU_STREAM_CAPTURE_MODE_GLOBAL);
  EXPECT_EQ(kCaptureModeRelaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
  EXPECT_EQ(kCaptureStatusNone, CU_STREAM_CAPTURE_STATUS_NONE);
  EXPECT_EQ(kHostAllocPortable, CU_MEMHOSTALLOC_PORTABLE);
  EXPECT_EQ(kHostAllocDeviceMap, CU_MEMHOSTALLOC_DEVICEMAP);
  EXPECT_EQ(sizeof(LaunchAttribute), sizeof(CUlaunchAttribute));
  EXPECT_EQ(offsetof(LaunchAttribute, value), offsetof(CUlaunchAttribute, value));
  EXPECT_EQ(offsetof(LaunchConfig, blocks), offsetof(CUlaunchConfig, gridDimX));
  EXPECT_EQ(offsetof(LaunchConfig, threads), offsetof(CUlaunchConfig, blockDimX));
  EXPECT_EQ(offsetof(LaunchConfig, shared_bytes), offsetof(CUlaunchConfig, sharedMemBytes));
  EXPECT_EQ(offsetof(LaunchConfig, stream), offsetof(CUlaunchConfig, hStream));
  EXPECT_EQ(offsetof(LaunchConfig, attributes), offsetof(CUlaunchConfig, attrs));
  EXPECT_EQ(offsetof(LaunchConfig, attribute_count), offsetof(CUlaunchConfig, numAttrs));
#else
  expect_not_required("nvidia", "its headers are missing");
  GTEST_SKIP() << "there are no CUDA headers";
#endif
}

}  // namespace
}  // namespace hipkiln::test
