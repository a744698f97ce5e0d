// What hipRTC lacks of the common language.
#pragma once

#include "kernel_sources/application/gpu.h"

// vendor/amd.h forces inlining from there on, which is not for an application's own functions.
#pragma clang attribute pop

namespace kiln {
template <class Coordinates>
KILN_DEVICE dim3 numbers_of(const Coordinates& coordinates) {
  return {coordinates.x, coordinates.y, coordinates.z};
}
}  // namespace kiln

// In ROCm 5 the members are objects, which printf, auto and templates do not take for numbers.
#define threadIdx kiln::numbers_of(threadIdx)
#define blockIdx kiln::numbers_of(blockIdx)
#define blockDim kiln::numbers_of(blockDim)
#define gridDim kiln::numbers_of(gridDim)

#define __syncwarp(...) kiln::Thread{}.wave_barrier()

// The built-in kernels' barrier, which keeps the wait that some releases drop in a loop.
#define __syncthreads() kiln::Thread{}.barrier()

#ifndef assert
#define assert(condition) ((condition) ? void() : __builtin_trap())
#endif

template <class = void>
KILN_DEVICE int64_t atomicMin(int64_t* address, int64_t value) {
  return __hip_atomic_fetch_min(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

template <class = void>
KILN_DEVICE int64_t atomicMax(int64_t* address, int64_t value) {
  return __hip_atomic_fetch_max(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
