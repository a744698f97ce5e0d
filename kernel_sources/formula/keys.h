// Lists the row of the output that each update names, where that is more than one index's value.
// A bad index gives -1.
//
// Layout: wide (sort/list.h).
#pragma once

#include "kernel_sources/core/layout.h"
#include "kernel_sources/formula/index_checker.h"
#include "kernel_sources/formula/operations.h"
#include "kernel_sources/sort/list.h"

namespace kiln {

template <class Rows, class Layout>
struct FormulaKeys {
  static constexpr u32 kThreads = kBlockThreads;

  struct Arguments {
    Rows rows;
    void* keys;
    Bound update_count;
  };
  struct Shared {};

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& /*shared*/,
                              Thread thread) {
    const Offset update = thread.block * kThreads + thread.index;
    if (update >= args.update_count) return;
    typename Rows::Checker checker;
    bool valid = true;
    const Offset row = args.rows.row_of(checker, valid, update);
    NumberList{args.keys, layout.wide != 0}.set(update, valid ? row : ~Offset{0});
    checker.report({args.rows.record, args.rows.plan});
  }
};

}  // namespace kiln
