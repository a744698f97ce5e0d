// What NVRTC lacks of the common language.
#pragma once

// NVRTC's own is not a constant.
constexpr int warpSize = 32;

// nvcc has this one of its host compiler's, and kernels size their arrays with it.
#if !__has_builtin(__builtin_clz)
KILN_DEVICE constexpr int __builtin_clz(unsigned bits) {
  int zeros = 0;
  for (int step = 16; step > 0; step /= 2) zeros += bits << zeros >> (32 - step) == 0 ? step : 0;
  return zeros;
}
#endif

// Each names the whole wave. A mask of the active lanes would not wait for those that a branch has
// left behind.
#define KILN_SHUFFLE(name)                                         \
  template <class T>                                               \
  KILN_DEVICE auto name(T value, int lane, int width = warpSize) { \
    return name##_sync(~0U, +value, lane, width);                  \
  }
KILN_SHUFFLE(__shfl)
KILN_SHUFFLE(__shfl_up)
KILN_SHUFFLE(__shfl_down)
KILN_SHUFFLE(__shfl_xor)
#undef KILN_SHUFFLE

KILN_DEVICE int __any(int vote) { return __any_sync(~0U, vote); }
KILN_DEVICE int __all(int vote) { return __all_sync(~0U, vote); }

// NVRTC declares one with another result, which no GPU since sm_70 has.
#define __ballot(...) uint64_t(__ballot_sync(~0U, __VA_ARGS__))

#include "kernel_sources/application/gpu.h"

namespace kiln {

// Written as an assignment, such a store is at times split into one for each word.
KILN_DEVICE void store_whole(Words<4>* address, const Words<4>& words) {
  asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(address)),
               "r"(words.word[0]), "r"(words.word[1]), "r"(words.word[2]), "r"(words.word[3])
               : "memory");
}

}  // namespace kiln
