// The first launch of a radix sort's pass (radix.h). `sorted` is the last pass's list.
#pragma once

#include "kernel_sources/sort/radix.h"

namespace kiln {

template <class Layout>
struct RadixCount {
  static constexpr u32 kThreads = kSortThreads;
  static constexpr u32 kDepth = Layout::kDepth;

  using Arguments = RadixArguments;
  struct Shared {
    u32 counts[kThreads];
    u32 out_of_order;
  };

  static KILN_DEVICE bool has_descent(const Arguments& args, RadixTile<Layout>& tile,
                                      const Update (&updates)[kDepth]) {
    bool found = false;
    KILN_UNROLL
    for (const Update& update : updates) {
      const Offset next = lesser<Offset>(update.number + 1, args.update_count - 1);
      found |= tile.keys.key_of(next) < update.key;
    }
    return found;
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    if (!layout.is_first && *args.table.was_sorted != 0) return;
    RadixTile<Layout> tile(args, layout, thread);
    Update updates[kDepth];
    tile.read(updates);
    const bool descends = layout.is_first && has_descent(args, tile, updates);
    shared.counts[thread.index] = 0;
    if (thread.index == 0) shared.out_of_order = 0;
    thread.barrier();
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      if (tile.place_of(i) < tile.length)
        fetch_add(&shared.counts[tile.digit_of(updates[i].key)], 1);
    }
    if (descends) shared.out_of_order = 1;
    thread.barrier();

    const DigitTable& table = args.table;
    const NumberList counts{table.counts, layout.wide != 0};
    if (thread.index < table.digits()) {
      counts.set(table.at(thread.block, thread.index), shared.counts[thread.index]);
    }
    if (thread.index == 0) counts.set(table.at(thread.block, table.digits()), shared.out_of_order);
    if (!layout.is_first) return;
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      if (shared.out_of_order != 0 || tile.place_of(i) >= tile.length) continue;
      UpdateList{args.sorted, layout.wide != 0}.set(updates[i].number, updates[i]);
    }
    tile.keys.report();
  }
};

}  // namespace kiln
