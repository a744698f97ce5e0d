// Orders a block's entries (buckets.h) by a bin that follows from their key, and within a bin by
// their words. Atomics fill the bins in any order, and each entry then counts the smaller ones in
// its own. That takes a few steps, unless many entries have one key.
#pragma once

#include "kernel_sources/scatter/bucketed/buckets.h"
#include "kernel_sources/sort/prefix_sum.h"

namespace kiln {

// It lies in shared memory. An odd number of bins for each thread keeps them in different banks.
template <u32 bins_each>
struct Grouping {
  static constexpr u32 kBins = bins_each * kBlockThreads;

  u32 starts[kBins + 1];
  PrefixSum<kBlockThreads, u32> sums;

  // The whole block must call it, with each thread's own entries. Returns how many there are.
  template <u32 depth, class BinOf>
  KILN_DEVICE u32 sort(Thread thread, const Entry (&own)[depth], BinOf bin_of, Entry* sorted) {
    const auto each_own = [&](auto visit) {
      KILN_UNROLL
      for (u32 i = 0; i < depth; ++i) {
        if (own[i].count() != 0) visit(i, bin_of(own[i].key()));
      }
      thread.barrier();
    };
    KILN_UNROLL
    for (u32 i = 0; i < bins_each; ++i) starts[i * kBlockThreads + thread.index] = 0;
    thread.barrier();

    u32 places[depth]{};
    each_own([&](u32 i, u32 bin) { places[i] = fetch_add(&starts[bin], 1); });
    const u32 last_end = sums.template accumulate<bins_each>(thread, starts);
    if (thread.index == kBlockThreads - 1) starts[kBins] = last_end;
    thread.barrier();
    each_own([&](u32 i, u32 bin) { sorted[starts[bin] + places[i]] = own[i]; });
    each_own([&](u32 i, u32 bin) {
      places[i] = starts[bin];
      for (u32 other = starts[bin], end = starts[bin + 1]; other < end; ++other) {
        places[i] += sorted[other].word < own[i].word;
      }
    });
    each_own([&](u32 i, u32) { sorted[places[i]] = own[i]; });
    return starts[kBins];
  }
};

}  // namespace kiln
