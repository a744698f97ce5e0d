// The second launch of a radix sort's pass (radix.h). A block takes one digit, and leaves each tile
// the count of that digit in the tiles before it.
//
// Layout: is_first; wide.
#pragma once

#include "kernel_sources/core/batches.h"
#include "kernel_sources/sort/prefix_sum.h"
#include "kernel_sources/sort/radix.h"

namespace kiln {

template <class Layout>
struct RadixScan {
  static constexpr u32 kThreads = kBlockThreads;

  struct Arguments {
    DigitTable table;
  };
  using Shared = PrefixSum<kThreads>;

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const DigitTable& table = args.table;
    if (!layout.is_first && *table.was_sorted != 0) return;
    const NumberList counts{table.counts, layout.wide != 0};
    const Offset share = (table.tiles + kThreads - 1) / kThreads;
    const Offset begin = lesser<Offset>(thread.index * share, table.tiles);
    const Offset end = lesser<Offset>(begin + share, table.tiles);
    const auto each_count = [&](auto visit) {
      visit_in_batches<8>(
          begin, end, [&](Offset tile) { return counts[table.at(tile, thread.block)]; }, visit);
    };

    Offset sum = 0;
    each_count([&](Offset, Offset count) { sum += count; });
    sum = shared.before(thread, sum);
    each_count([&](Offset tile, Offset count) {
      counts.set(table.at(tile, thread.block), sum);
      sum += count;
    });
    if (thread.index == kThreads - 1) NumberList{table.totals, counts.wide}.set(thread.block, sum);
  }
};

}  // namespace kiln
