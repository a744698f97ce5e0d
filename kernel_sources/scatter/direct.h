// Scatter-sum for a small problem with a handful of indices, where only latency counts. Each
// thread owns one element of the output and tries every update, so no thread waits for another.
//
// Layout: the walk over the output's elements, whose last operand numbers the destinations, and
// element_count; the walk over updates, and update_count; the indices (indices.h).
#pragma once

#include "kernel_sources/core/floats.h"
#include "kernel_sources/core/indices.h"

namespace kiln {

template <class Float, class Layout>
struct ScatterDirect : ScatterWalk {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kUnroll = Layout::kUnroll;
  using Bits = typename Float::Bits;

  struct Arguments {
    IndexArguments indices;
    const Bits* grad;
    Bits* output;
  };
  struct Shared {};

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared&, Thread thread) {
    const Offset number = thread.block * kThreads + thread.index;
    if (number >= layout.element_count) return;
    const auto element = layout.elements.at(number);

    IndexReader<Layout> indices(args.indices, layout);
    typename Float::Sum sum = 0;
    for (Offset done = 0; done < layout.update_count; done += kUnroll) {
      Bits terms[kUnroll];
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        const auto update = layout.updates.at(lesser<Offset>(done + i, layout.update_count - 1));
        const Pick pick = indices.locate(element[kIndex] + update[kIndex]);
        const bool mine = done + i < layout.update_count && pick.valid &&
                          pick.offset == element[ElementWalk::kDestination];
        terms[i] = mine ? args.grad[element[kGrad] + update[kGrad]] : 0;
      }
      KILN_UNROLL
      for (const Bits term : terms) sum += Float::widen(term);
    }
    args.output[element[kOutput]] = Float::round(sum);
    indices.report();
  }
};

}  // namespace kiln
