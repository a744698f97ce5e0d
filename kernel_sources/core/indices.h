// Reads index tuples, checks their range, and reports one that is bad.
//
// Layout: components, a walk with an axis for each number of a tuple, whose size is that number's
// extent; index64 if they are i64; wraps if negative ones count from the end; reports.
#pragma once

#include "kernel_sources/core/bad_index.h"
#include "kernel_sources/core/layout.h"

namespace kiln {

struct IndexArguments {
  const void* index;
  BadIndexReporter bad_index;
};

// What a tuple selects. The offset means nothing unless all of its numbers are in range.
struct Pick {
  Offset offset;
  bool valid;
};

// Locating has no branch, so that loads overlap. A bad tuple is only noted, for report().
template <class Layout>
class IndexReader : ComponentWalk {
 public:
  // An extent of 0 in the layout stands for `run_time_extent`.
  KILN_DEVICE IndexReader(const IndexArguments& args, const Layout& layout,
                          Offset run_time_extent = 0)
      : args_(args), layout_(layout), run_time_extent_(run_time_extent) {}

  KILN_DEVICE Pick locate(Offset tuple) {
    Pick pick{0, true};
    each_component([&](Offset extent, const Offsets<kOperands>& component) {
      const u64 position = position_of(read(tuple + component[kInTuple]), extent);
      pick.offset += static_cast<Offset>(position) * component[kStride];
      pick.valid &= position < extent;
    });
    bad_tuple_ = pick.valid ? bad_tuple_ : tuple;
    return pick;
  }

  KILN_DEVICE void report() const {
    if (!layout_.reports || __builtin_expect(bad_tuple_ == kNone, true)) return;
    i64 bad_value = 0;
    i64 bad_extent = 0;
    each_component([&](Offset extent, const Offsets<kOperands>& component) {
      const i64 value = read(bad_tuple_ + component[kInTuple]);
      if (position_of(value, extent) < extent) return;
      bad_value = value;
      bad_extent = extent;
    });
    args_.bad_index.report(bad_value, layout_.wraps ? -bad_extent : 0, bad_extent - 1);
  }

 private:
  static constexpr Offset kNone = ~Offset{0};

  template <class Visit>
  KILN_DEVICE void each_component(Visit visit) const {
    layout_.components.each_axis([&](Offset extent, const Offsets<kOperands>& component) {
      visit(extent == 0 ? run_time_extent_ : extent, component);
    });
  }

  KILN_DEVICE i64 read(Offset at) const {
    return layout_.index64 ? static_cast<const i64*>(args_.index)[at]
                           : static_cast<const i32*>(args_.index)[at];
  }

  KILN_DEVICE u64 position_of(i64 value, Offset extent) const {
    return static_cast<u64>(value) + (layout_.wraps && value < 0 ? extent : 0);
  }

  const IndexArguments& args_;
  const Layout& layout_;
  Offset run_time_extent_;
  Offset bad_tuple_ = kNone;
};

}  // namespace kiln
