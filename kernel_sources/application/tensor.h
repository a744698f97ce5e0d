// The members of an application's Args. src/operators/kernel_file/arguments.cpp declares and fills
// them.
#pragma once

#include "kernel_sources/core/bad_index.h"

namespace kiln {

// In place of a size or a stride that is passed at run time.
constexpr i64 kDynamic = -1;

template <i64 size, i64 stride>
struct TensorAxis {
  static constexpr i64 kSize = size;
  static constexpr i64 kStride = stride;
};

#ifdef KILN_VERIFY
// An index that knows the line on which it was written.
struct Index {
  template <class Number>
  KILN_DEVICE Index(Number number, CallSite site = here()) : value(number), site(site) {}
  KILN_DEVICE operator i64() const { return value; }

  i64 value;
  CallSite site;
};
#else
using Index = i64;
#endif

template <class Axis>
struct IndexAlong {
  using Type = Index;
};

// `Name::text()` is what the kernel's header calls it.
template <class T, bool is_present, class Name, class... Axes>
struct Tensor {
  static constexpr bool present = is_present;
  static constexpr int kRank = sizeof...(Axes);

  KILN_DEVICE constexpr i64 stride(int axis) const {
    constexpr i64 kStrides[]{Axes::kStride..., 0};
    return kStrides[axis] == kDynamic ? passed[2 * axis + 1] : kStrides[axis];
  }

  KILN_DEVICE constexpr i64 size(int axis) const {
    constexpr i64 kSizes[]{Axes::kSize..., 0};
    return kSizes[axis] == kDynamic ? passed[2 * axis] : kSizes[axis];
  }

  KILN_DEVICE T& operator()(typename IndexAlong<Axes>::Type... indices) const {
#ifdef KILN_VERIFY
    check(indices...);
#endif
    i64 offset = 0;
    [[maybe_unused]] int axis = 0;
    ((offset += indices * stride(axis++)), ...);
    return data[offset];
  }

  // For hipkiln::load and hipkiln::store, which work along the last axis.
  KILN_DEVICE constexpr i64 row_stride() const { return stride(kRank - 1); }
  KILN_DEVICE i64 left_in_row(typename IndexAlong<Axes>::Type... indices) const {
    const i64 values[]{indices...};
    return size(kRank - 1) - values[kRank - 1];
  }

  T* data;
  i64 passed[kRank > 0 ? 2 * kRank : 1];  // Each axis's size and stride.

#ifdef KILN_VERIFY
  KILN_DEVICE void check(typename IndexAlong<Axes>::Type... indices) const {
    [[maybe_unused]] int axis = 0;
    const bool inside =
        (present && ... && (static_cast<u64>(indices.value) < static_cast<u64>(size(axis++))));
    if (__builtin_expect(inside, true)) return;
    const i64 values[]{indices..., 0};
    const CallSite sites[]{indices.site..., {}};
    i64 sizes[kRank + 1]{};
    for (axis = 0; axis < kRank; ++axis) sizes[axis] = size(axis);
    const StrayAccess access{Name::text(), kRank, values, present ? sizes : nullptr};
    scheduler->stop_at_access(scheduler, &access, sites[0]);
  }
#endif
};

}  // namespace kiln
