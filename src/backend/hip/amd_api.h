// What we use of HIP, hipRTC and comgr, so that a build needs none of their headers.
// test/backend/vendor_api_test.cpp holds all of it to the real ones.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// Each row is a function's name and its type. Every handle is a void*, and every enum an int.
// clang-format off
#define HIPKILN_HIP_CALLS(CALL)                                                                  \
  CALL(hipDeviceGetAttribute,              int(int* value, int attribute, int device))           \
  CALL(hipDeviceGetName,                   int(char* name, int length, int device))              \
  CALL(hipDeviceSynchronize,               int())                                                \
  CALL(hipEventCreateWithFlags,            int(void** event, unsigned flags))                    \
  CALL(hipEventDestroy,                    int(void* event))                                     \
  CALL(hipEventElapsedTime,                int(float* milliseconds, void* start, void* stop))    \
  CALL(hipEventRecord,                     int(void* event, void* stream))                       \
  CALL(hipFree,                            int(void* memory))                                    \
  CALL(hipGetDevice,                       int(int* device))                                     \
  CALL(hipGetDeviceCount,                  int(int* count))                                      \
  CALL(hipGetDeviceProperties,             int(void* legacy_properties, int device))             \
  CALL(hipGetErrorString,                  const char*(int result))                              \
  CALL(hipGetLastError,                    int())                                                \
  CALL(hipGraphDestroy,                    int(void* graph))                                     \
  CALL(hipGraphExecDestroy,                int(void* ready))                                     \
  CALL(hipGraphInstantiateWithFlags,       int(void** ready, void* graph, unsigned long long))   \
  CALL(hipGraphLaunch,                     int(void* ready, void* stream))                       \
  CALL(hipHostFree,                        int(void* memory))                                    \
  CALL(hipHostMalloc,                      int(void** memory, std::size_t bytes, unsigned))      \
  CALL(hipMalloc,                          int(void** memory, std::size_t bytes))                \
  CALL(hipMemcpy,                          int(void* to, const void* from, std::size_t, int))    \
  CALL(hipModuleGetFunction,               int(void** function, void* module, const char*))      \
  CALL(hipModuleLaunchKernel,              int(void* function, unsigned, unsigned, unsigned,     \
                                               unsigned, unsigned, unsigned, unsigned shared,    \
                                               void* stream, void** parameters, void** extra))   \
  CALL(hipModuleLoadData,                  int(void** module, const void* binary))               \
  CALL(hipModuleUnload,                    int(void* module))                                    \
  CALL(hipRuntimeGetVersion,               int(int* version))                                    \
  CALL(hipSetDevice,                       int(int device))                                      \
  CALL(hipStreamBeginCapture,              int(void* stream, int mode))                          \
  CALL(hipStreamCreateWithFlags,           int(void** stream, unsigned flags))                   \
  CALL(hipStreamDestroy,                   int(void* stream))                                    \
  CALL(hipStreamEndCapture,                int(void* stream, void** graph))                      \
  CALL(hipStreamIsCapturing,               int(void* stream, int* status))                       \
  CALL(hipStreamSynchronize,               int(void* stream))                                    \
  CALL(hipThreadExchangeStreamCaptureMode, int(int* mode))

#define HIPKILN_HIPRTC_CALLS(CALL)                                                               \
  CALL(hiprtcCompileProgram,    int(void* program, int count, const char** options))             \
  CALL(hiprtcCreateProgram,     int(void** program, const char* source, const char* name,        \
                                    int count, const char** headers, const char** names))        \
  CALL(hiprtcDestroyProgram,    int(void** program))                                             \
  CALL(hiprtcGetCode,           int(void* program, char* code))                                  \
  CALL(hiprtcGetCodeSize,       int(void* program, std::size_t* size))                           \
  CALL(hiprtcGetErrorString,    const char*(int result))                                         \
  CALL(hiprtcGetProgramLog,     int(void* program, char* log))                                   \
  CALL(hiprtcGetProgramLogSize, int(void* program, std::size_t* size))

#define HIPKILN_COMGR_CALLS(CALL)                                                                \
  CALL(amd_comgr_get_isa_count, int(std::size_t* count))                                         \
  CALL(amd_comgr_get_isa_name,  int(std::size_t index, const char** name))                       \
  CALL(amd_comgr_create_disassembly_info,                                                        \
       int(const char* isa, std::uint64_t (*read)(std::uint64_t, char*, std::uint64_t, void*),   \
           void (*print)(const char*, void*), void (*annotate)(std::uint64_t, void*),            \
           amd::Disassembler* info))                                                             \
  CALL(amd_comgr_destroy_disassembly_info, int(amd::Disassembler info))                          \
  CALL(amd_comgr_disassemble_instruction,                                                        \
       int(amd::Disassembler info, std::uint64_t address, void* user_data, std::uint64_t* size))
// clang-format on

namespace hipkiln::amd {

constexpr int kAttributeIntegrated = 16;
constexpr int kMemcpyDefault = 4;
constexpr int kCaptureModeGlobal = 0;
constexpr int kCaptureModeRelaxed = 2;
constexpr int kCaptureStatusNone = 0;
constexpr unsigned kHostMallocPortable = 0x1;
constexpr unsigned kHostMallocMapped = 0x2;
constexpr unsigned kHostMallocCoherent = 0x40000000;

struct Disassembler {
  std::uint64_t handle;
};

// ROCm 6 rearranged hipDeviceProp_t, but every release fills the older one under the older name.
struct LegacyProperties {
  std::array<char, 396> before;
  std::array<char, 256> gcn_arch_name;
  alignas(8) std::array<char, 2048> after;
};

}  // namespace hipkiln::amd
