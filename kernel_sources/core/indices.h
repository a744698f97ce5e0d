// Reads and checks index tuples.
//
// Layout: components, with one axis for each number of a tuple (its extent; the stride that it
// selects by, and its offset in the tuple); index64; wraps for negative indices; reports.
#pragma once

#include "kernel_sources/core/layout.h"

namespace kiln {

struct IndexArguments {
  const void* index;
  BadIndex* bad_index;
  u64 plan;
};

struct Target {
  Offset offset;
  bool valid;
};

// Locating has no branch, so that loads overlap. A bad tuple is only noted, for report().
template <class Layout>
class IndexReader {
 public:
  KILN_DEVICE IndexReader(const IndexArguments& args, const Layout& layout)
      : args_(args), layout_(layout) {}

  KILN_DEVICE Target locate(Offset tuple) {
    Target target{0, true};
    layout_.components.each_axis([&](Offset extent, const Offsets<2>& component) {
      const u64 position = position_of(read(tuple + component[kInTuple]), extent);
      target.offset += static_cast<Offset>(position) * component[kStride];
      target.valid &= position < extent;
    });
    bad_tuple_ = target.valid ? bad_tuple_ : tuple;
    return target;
  }

  KILN_DEVICE void report() const {
    if (!layout_.reports || __builtin_expect(bad_tuple_ == kNone, true) ||
        !claim(args_.bad_index)) {
      return;
    }
    layout_.components.each_axis([&](Offset extent, const Offsets<2>& component) {
      const i64 value = read(bad_tuple_ + component[kInTuple]);
      if (position_of(value, extent) < extent) return;
      args_.bad_index->value = value;
      args_.bad_index->extent = extent;
    });
    args_.bad_index->plan = args_.plan;
    publish(args_.bad_index);
  }

 private:
  enum Component : u32 { kStride, kInTuple };
  static constexpr Offset kNone = ~Offset{0};

  KILN_DEVICE i64 read(Offset at) const {
    return layout_.index64 ? static_cast<const i64*>(args_.index)[at]
                           : static_cast<const i32*>(args_.index)[at];
  }

  KILN_DEVICE u64 position_of(i64 value, Offset extent) const {
    return static_cast<u64>(value) + (layout_.wraps && value < 0 ? extent : 0);
  }

  const IndexArguments& args_;
  const Layout& layout_;
  Offset bad_tuple_ = kNone;
};

}  // namespace kiln
