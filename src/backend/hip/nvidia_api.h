// What we use of CUDA's driver and NVRTC, so that a build needs none of their headers.
// test/backend/vendor_api_test.cpp holds all of it to the real ones.
#pragma once

#include <array>
#include <cstddef>

namespace hipkiln::nvidia {

constexpr int kErrorStubLibrary = 34;
constexpr int kErrorNoDevice = 100;
constexpr int kAttributeIntegrated = 18;
constexpr int kAttributeMajor = 75;
constexpr int kAttributeMinor = 76;
constexpr int kFunctionMaxDynamicSharedBytes = 8;
constexpr int kLaunchProgrammaticSerialization = 6;
constexpr int kCaptureModeGlobal = 0;
constexpr int kCaptureModeRelaxed = 2;
constexpr int kCaptureStatusNone = 0;
constexpr unsigned kHostAllocPortable = 0x1;
constexpr unsigned kHostAllocDeviceMap = 0x2;

struct LaunchAttribute {
  int id;
  alignas(8) std::array<int, 16> value;
};

struct LaunchConfig {
  std::array<unsigned, 3> blocks;
  std::array<unsigned, 3> threads;
  unsigned shared_bytes;
  void* stream;
  LaunchAttribute* attributes;
  unsigned attribute_count;
};

}  // namespace hipkiln::nvidia

// Each row is the name that we call a function by, its symbol, and its type. Every handle or
// device address is a void*, and every enum an int. The first CUDA 12 drivers have them all.
// clang-format off
#define HIPKILN_CUDA_CALLS(CALL)                                                                   \
  CALL(hipDeviceGetName,         cuDeviceGetName,      int(char* name, int length, int device))    \
  CALL(hipDeviceSynchronize,     cuCtxSynchronize,     int())                                      \
  CALL(hipEventCreateWithFlags,  cuEventCreate,        int(void** event, unsigned flags))          \
  CALL(hipEventDestroy,          cuEventDestroy_v2,    int(void* event))                           \
  CALL(hipEventElapsedTime,      cuEventElapsedTime,   int(float*, void* start, void* stop))       \
  CALL(hipEventRecord,           cuEventRecord,        int(void* event, void* stream))             \
  CALL(hipFree,                  cuMemFree_v2,         int(void* memory))                          \
  CALL(hipGetDeviceCount,        cuDeviceGetCount,     int(int* count))                            \
  CALL(hipGraphDestroy,          cuGraphDestroy,       int(void* graph))                           \
  CALL(hipGraphExecDestroy,      cuGraphExecDestroy,   int(void* ready))                           \
  CALL(hipGraphLaunch,           cuGraphLaunch,        int(void* ready, void* stream))             \
  CALL(hipHostFree,              cuMemFreeHost,        int(void* memory))                          \
  CALL(hipHostMalloc,            cuMemHostAlloc,       int(void** memory, std::size_t, unsigned))  \
  CALL(hipMalloc,                cuMemAlloc_v2,        int(void** memory, std::size_t bytes))      \
  CALL(hipModuleGetFunction,     cuModuleGetFunction,  int(void**, void* module, const char*))     \
  CALL(hipModuleLoadData,        cuModuleLoadData,     int(void** module, const void* binary))     \
  CALL(hipModuleUnload,          cuModuleUnload,       int(void* module))                          \
  CALL(hipStreamCreateWithFlags, cuStreamCreate,       int(void** stream, unsigned flags))         \
  CALL(hipStreamDestroy,         cuStreamDestroy_v2,   int(void* stream))                          \
  CALL(hipStreamEndCapture,      cuStreamEndCapture,   int(void* stream, void** graph))            \
  CALL(hipStreamSynchronize,     cuStreamSynchronize,  int(void* stream))                          \
  CALL(copy,                     cuMemcpy,             int(void* to, const void*, std::size_t))    \
  CALL(driver_version,           cuDriverGetVersion,   int(int* version))                          \
  CALL(error_string,             cuGetErrorString,     int(int result, const char** text))         \
  CALL(get_attribute,            cuDeviceGetAttribute, int(int* value, int attribute, int device)) \
  CALL(get_context,              cuCtxGetCurrent,      int(void** context))                        \
  CALL(set_context,              cuCtxSetCurrent,      int(void* context))                         \
  CALL(get_function_attribute,   cuFuncGetAttribute,   int(int* value, int which, void* function)) \
  CALL(set_function_attribute,   cuFuncSetAttribute,   int(void* function, int which, int value))  \
  CALL(initialize,               cuInit,               int(unsigned flags))                        \
  CALL(is_capturing,             cuStreamIsCapturing,  int(void* stream, int* status))             \
  CALL(launch_kernel,            cuLaunchKernelEx,     int(const nvidia::LaunchConfig*, void*,     \
                                                           void** parameters, void** extra))       \
  CALL(retain_context,           cuDevicePrimaryCtxRetain,     int(void** context, int device))    \
  CALL(release_context,          cuDevicePrimaryCtxRelease_v2, int(int device))                    \
  CALL(hipStreamBeginCapture,    cuStreamBeginCapture_v2,      int(void* stream, int mode))        \
  CALL(hipGraphInstantiateWithFlags, cuGraphInstantiateWithFlags,                                  \
       int(void** ready, void* graph, unsigned long long flags))                                   \
  CALL(hipThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode, int(int* mode))

#define HIPKILN_NVRTC_CALLS(CALL)                                                                  \
  CALL(hiprtcCompileProgram,    nvrtcCompileProgram,       int(void*, int, const char** options))  \
  CALL(hiprtcCreateProgram,     nvrtcCreateProgram,        int(void**, const char*, const char*,   \
                                                               int, const char**, const char**))   \
  CALL(hiprtcDestroyProgram,    nvrtcDestroyProgram,       int(void** program))                    \
  CALL(hiprtcGetCode,           nvrtcGetCUBIN,             int(void* program, char* code))         \
  CALL(hiprtcGetCodeSize,       nvrtcGetCUBINSize,         int(void* program, std::size_t* size))  \
  CALL(hiprtcGetErrorString,    nvrtcGetErrorString,       const char*(int result))                \
  CALL(hiprtcGetProgramLog,     nvrtcGetProgramLog,        int(void* program, char* log))          \
  CALL(hiprtcGetProgramLogSize, nvrtcGetProgramLogSize,    int(void* program, std::size_t* size))  \
  CALL(count_architectures,     nvrtcGetNumSupportedArchs, int(int* count))                        \
  CALL(list_architectures,      nvrtcGetSupportedArchs,    int(int* architectures))                \
  CALL(get_ptx,                 nvrtcGetPTX,               int(void* program, char* ptx))          \
  CALL(get_ptx_size,            nvrtcGetPTXSize,           int(void* program, std::size_t* size))  \
  CALL(get_version,             nvrtcVersion,              int(int* major, int* minor))
// clang-format on
