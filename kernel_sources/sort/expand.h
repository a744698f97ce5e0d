// Turns an index in CSR form back into a plain list. What the row pointers leave out becomes -1.
//
// Layout: wide (list.h); the width and the step of `starts` and of `order`; has_order.
#pragma once

#include "kernel_sources/core/layout.h"
#include "kernel_sources/sort/list.h"

namespace kiln {

template <class Layout>
struct ExpandIndex {
  static constexpr u32 kThreads = kBlockThreads;

  struct Arguments {
    void* starts;
    void* order;
    void* index;
    Bound key_count;
    Bound update_count;
  };
  struct Shared {};

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& /*shared*/,
                              Thread thread) {
    const Offset position = thread.block * kThreads + thread.index;
    if (position >= args.update_count) return;
    const NumberList starts{args.starts, layout.starts_wide != 0, layout.starts_step};
    const NumberList order{args.order, layout.order_wide != 0, layout.order_step};
    const Offset update = layout.has_order ? order[position] : position;

    Offset reached = 0;  // The row pointers that are not past the position.
    for (Offset end = args.key_count + 1; reached < end;) {
      const Offset middle = reached + (end - reached) / 2;
      if (starts[middle] <= position) {
        reached = middle + 1;
      } else {
        end = middle;
      }
    }
    if (update >= args.update_count) return;
    NumberList{args.index, layout.wide != 0}.set(update,
                                                 (reached > args.key_count ? 0 : reached) - 1);
  }
};

}  // namespace kiln
