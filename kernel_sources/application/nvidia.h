// What NVRTC lacks of the common language.
#pragma once

// Each names the whole wave. A mask of the active lanes would not wait for those that a branch has
// left behind.
#define __shfl(...) __shfl_sync(~0U, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(~0U, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(~0U, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(~0U, __VA_ARGS__)
#define __ballot(...) uint64_t(__ballot_sync(~0U, __VA_ARGS__))
#define __any(...) __any_sync(~0U, __VA_ARGS__)
#define __all(...) __all_sync(~0U, __VA_ARGS__)

#include "kernel_sources/application/gpu.h"

namespace kiln {

// Written as an assignment, such a store is at times split into one for each word.
KILN_DEVICE void store_whole(Words<4>* address, const Words<4>& words) {
  asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(address)),
               "r"(words.word[0]), "r"(words.word[1]), "r"(words.word[2]), "r"(words.word[3])
               : "memory");
}

}  // namespace kiln
