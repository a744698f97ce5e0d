// The schedule for formulas whose elements each have a few terms, in places that no index of the
// output decides. An item is a pack of the output, and `lanes` neighbouring threads take one.
//
// Layout: a term (term.h); column_count, the items in a row; unroll, the items of a thread.
#pragma once

#include "kernel_sources/formula/term.h"

namespace kiln {

template <class Term, class Output, class Layout>
struct FormulaElements {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kGroups = kThreads / Layout::lanes;
  using Total = PackTotal<typename Term::Float, Layout>;

  struct Arguments {
    Term term;
    Output output;
    Bound item_count;
  };
  using Shared = NothingShared<(Layout::lanes > 1)>;

  template <bool aligned, u32 count>
  static KILN_DEVICE void write_items(const Arguments& args, Thread thread, Offset first) {
    typename Term::Checker checker;
    typename Term::Site sites[count];
    Offset rows[count];
    Offset columns[count];
    KILN_UNROLL
    for (u32 i = 0; i < count; ++i) {
      const Division item =
          divide(lesser<Offset>(first + i * kGroups, args.item_count - 1), Layout::column_count);
      rows[i] = item.quotient;
      columns[i] = item.remainder;
      sites[i] = args.term.locate(checker, true, rows[i], rows[i], 0);
    }
    const u32 lane = thread.index % Layout::lanes;
    Total total;
    accumulate<Layout, aligned>(args.term, checker, sites, columns, lane, total, [&](u32 i) {
      const Total all = total.of_all_lanes(thread);
      if (lane == 0 && first + i * kGroups < args.item_count) {
        all.write(args.output, rows[i], columns[i]);
      }
      total = Total();
    });
    checker.report({args.term.record, args.term.plan});
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& /*layout*/, Shared& /*shared*/,
                              Thread thread) {
    const Offset first = thread.block * Layout::unroll * kGroups + thread.index / Layout::lanes;
    if (__builtin_expect(args.term.is_aligned(), true)) {
      return write_items<true, Layout::unroll>(args, thread, first);
    }
    KILN_NO_UNROLL
    for (u32 i = 0; i < Layout::unroll; ++i)
      write_items<false, 1>(args, thread, first + i * kGroups);
  }
};

}  // namespace kiln
