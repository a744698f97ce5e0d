// An exclusive prefix sum over the threads of a block.
#pragma once

#include "kernel_sources/core/wave.h"

namespace kiln {

// It lies in shared memory, and serves one sum, for which the whole block must call it.
template <u32 threads, class Number = Offset>
struct PrefixSum {
  Number of_wave[threads / kWave];

  // The sum of the numbers of the threads before this one.
  KILN_DEVICE Number before(Thread thread, Number number) {
    const Number within_wave = running_sum(thread, number);
    if (thread.index % kWave == kWave - 1) of_wave[thread.index / kWave] = within_wave;
    thread.barrier();
    Number sum = within_wave - number;
    KILN_UNROLL
    for (u32 wave = 0; wave < threads / kWave; ++wave) {
      sum += wave < thread.index / kWave ? of_wave[wave] : 0;
    }
    return sum;
  }

  // Turns the counts of some bins, `each` for a thread, into their starts. Returns where this
  // thread's last bin ends.
  template <u32 each>
  KILN_DEVICE Number accumulate(Thread thread, Number* bins) {
    Number* own = bins + thread.index * each;
    Number counts[each];
    Number total = 0;
    KILN_UNROLL
    for (u32 i = 0; i < each; ++i) total += counts[i] = own[i];
    Number start = before(thread, total);
    KILN_UNROLL
    for (u32 i = 0; i < each; ++i) {
      own[i] = start;
      start += counts[i];
    }
    return start;
  }
};

}  // namespace kiln
