// The schedule for formulas whose elements each have a fixed number of terms. An item is a pack of
// the output, and `lanes` neighbouring threads take `unroll` items.
//
// Layout: a term (term.h); column_count, the items in a row.
#pragma once

#include "kernel_sources/formula/term.h"

namespace kiln {

template <class Term, class Output, class Layout>
struct FormulaElements {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kGroups = kThreads / Layout::lanes;

  struct Arguments {
    Term term;
    Output output;
    Bound item_count;
  };
  using Shared = NothingShared<(Layout::lanes > 1)>;

  template <class Reducer>
  static KILN_DEVICE void write_items(const Arguments& args, Reducer& reducer, Thread thread,
                                      Offset first) {
    Offset rows[Reducer::kSites];
    KILN_UNROLL
    for (u32 i = 0; i < Reducer::kSites; ++i) {
      const Division item =
          divide(lesser<Offset>(first + i * kGroups, args.item_count - 1), Layout::column_count);
      rows[i] = item.quotient;
      reducer.columns[i] = item.remainder;
      reducer.sites[i] = args.term.locate(reducer.checker, true, rows[i], rows[i], 0);
    }
    reducer.reduce([&](u32 i, const auto& total) {
      if (thread.index % Layout::lanes == 0 && first + i * kGroups < args.item_count) {
        total.write(args.output, rows[i], reducer.columns[i]);
      }
    });
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& /*layout*/, Shared& /*shared*/,
                              Thread thread) {
    const Offset first = thread.block * Layout::unroll * kGroups + thread.index / Layout::lanes;
    with_site_reducer<Layout>(args.term, thread, [&](auto& reducer) {
      KILN_NO_UNROLL
      for (u32 i = 0; i < Layout::unroll; i += reducer.kSites) {
        write_items(args, reducer, thread, first + i * kGroups);
      }
    });
  }
};

}  // namespace kiln
