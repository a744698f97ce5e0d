// Turns a sorted list into CSR form. The first search_blocks find where each key starts, and any
// others copy out the updates' numbers.
//
// Layout: wide (list.h); the width and the step of `starts` and of `order`.
#pragma once

#include "kernel_sources/core/layout.h"
#include "kernel_sources/sort/list.h"

namespace kiln {

template <class Layout>
struct RowPointers {
  static constexpr u32 kThreads = kBlockThreads;

  struct Arguments {
    u64* sorted;
    void* starts;
    void* order;
    Bound key_count;
    Bound update_count;
    Bound search_blocks;
  };
  struct Shared {};

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& /*shared*/,
                              Thread thread) {
    const UpdateList sorted{args.sorted, layout.wide != 0};
    if (thread.block < args.search_blocks) {
      const Offset key = thread.block * kThreads + thread.index;
      if (key > args.key_count) return;
      const NumberList starts{args.starts, layout.starts_wide != 0, layout.starts_step};
      return starts.set(key, sorted.lower_bound(0, args.update_count, key));
    }
    const Offset first =
        (thread.block - args.search_blocks) * kCopiedNumbers * kThreads + thread.index;
    Offset numbers[kCopiedNumbers];
    KILN_UNROLL
    for (u32 i = 0; i < kCopiedNumbers; ++i) {
      numbers[i] = sorted[lesser<Offset>(first + i * kThreads, args.update_count - 1)].number;
    }
    const NumberList order{args.order, layout.order_wide != 0, layout.order_step};
    KILN_UNROLL
    for (u32 i = 0; i < kCopiedNumbers; ++i) {
      if (first + i * kThreads < args.update_count) order.set(first + i * kThreads, numbers[i]);
    }
  }
};

}  // namespace kiln
