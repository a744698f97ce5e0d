// An exclusive prefix sum over the threads of a block.
#pragma once

#include "kernel_sources/core/wave.h"

namespace kiln {

// It lies in shared memory, and serves one sum.
template <u32 threads>
struct PrefixSum {
  Offset of_wave[threads / kWave];

  // The sum of the numbers of the threads before this one. The whole block must call it.
  KILN_DEVICE Offset before(Thread thread, Offset number) {
    const Offset within_wave = running_sum(thread, number);
    if (thread.index % kWave == kWave - 1) of_wave[thread.index / kWave] = within_wave;
    thread.barrier();
    Offset sum = within_wave - number;
    KILN_UNROLL
    for (u32 wave = 0; wave < threads / kWave; ++wave) {
      sum += wave < thread.index / kWave ? of_wave[wave] : 0;
    }
    return sum;
  }
};

}  // namespace kiln
