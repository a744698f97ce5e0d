// What hipRTC lacks of the common language.
#pragma once

#include "kernel_sources/application/lanes.h"

// vendor/amd.h forces inlining from there on, which is not for an application's own functions.
#pragma clang attribute pop

// The options have given hipRTC's own other names (src/backend/hip/amd_compiler.cpp).
#undef warpSize
#undef threadIdx
#undef blockIdx
#undef blockDim
#undef gridDim
#undef __syncthreads
#undef __syncwarp
#undef __activemask
#undef __shfl_sync
#undef __shfl_up_sync
#undef __shfl_down_sync
#undef __shfl_xor_sync
#undef __ballot_sync
#undef __any_sync
#undef __all_sync

// That of newer releases is not a constant.
constexpr int warpSize = KILN_WAVE;

// In ROCm 5 the members are objects, which printf, auto and templates do not take for numbers.
#define KILN_COORDINATES(name)                                         \
  struct kiln_##name {                                                 \
    KILN_DEVICE static unsigned get_x() { return hiprtc_##name.x; }    \
    KILN_DEVICE static unsigned get_y() { return hiprtc_##name.y; }    \
    KILN_DEVICE static unsigned get_z() { return hiprtc_##name.z; }    \
    __declspec(property(get = get_x)) unsigned x;                      \
    __declspec(property(get = get_y)) unsigned y;                      \
    __declspec(property(get = get_z)) unsigned z;                      \
    KILN_DEVICE operator dim3() const { return {x, y, z}; }            \
    KILN_DEVICE operator uint3() const { return make_uint3(x, y, z); } \
  };                                                                   \
  static constexpr kiln_##name name{};
KILN_COORDINATES(threadIdx)
KILN_COORDINATES(blockIdx)
KILN_COORDINATES(blockDim)
KILN_COORDINATES(gridDim)
#undef KILN_COORDINATES

// The built-in kernels' barrier, which keeps the wait that some releases drop in a loop.
KILN_DEVICE void __syncthreads() { kiln::Thread{}.barrier(); }

// A wave's lanes go in step, so a mask matters only to what a vote counts.
KILN_DEVICE void __syncwarp(uint64_t /*mask*/ = 0) { kiln::Thread{}.wave_barrier(); }
KILN_DEVICE kiln::LaneSet __activemask() { return __ballot(1); }

template <class Mask>
KILN_DEVICE kiln::LaneSet __ballot_sync(Mask mask, int vote) {
  return __ballot(vote) & kiln::lanes_of(mask);
}
template <class Mask>
KILN_DEVICE int __any_sync(Mask mask, int vote) {
  return __ballot_sync(mask, vote) != 0;
}
template <class Mask>
KILN_DEVICE int __all_sync(Mask mask, int vote) {
  return !__any_sync(mask, !vote);
}

// hipRTC has the plain ones for numbers.
#define KILN_SHUFFLE(name)                                                                \
  template <class Mask, class T, class Lane>                                              \
  KILN_DEVICE auto name##_sync(Mask /*mask*/, T value, Lane lane, int width = warpSize) { \
    auto moved = +value;                                                                  \
    int words[(sizeof moved + 3) / 4]{};                                                  \
    __builtin_memcpy(words, &moved, sizeof moved);                                        \
    for (int& word : words) word = name(word, lane, width);                               \
    __builtin_memcpy(static_cast<void*>(&moved), words, sizeof moved);                    \
    return moved;                                                                         \
  }                                                                                       \
  template <class T, class Lane, class = kiln::If<__is_class(T)>>                         \
  KILN_DEVICE auto name(T value, Lane lane, int width = warpSize) {                       \
    return name##_sync(~0ULL, value, lane, width);                                        \
  }
KILN_SHUFFLE(__shfl)
KILN_SHUFFLE(__shfl_up)
KILN_SHUFFLE(__shfl_down)
KILN_SHUFFLE(__shfl_xor)
#undef KILN_SHUFFLE

#include "kernel_sources/application/gpu.h"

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
