// Scatter-sum for a small problem with a handful of indices, where only latency counts. Each
// thread owns one element of the output and tries every entry, so no thread waits for another.
//
// Layout: the walk over the output's elements, whose last operand numbers the destinations, and
// element_count; the walk over entries, and entry_count; the indices (indices.h).
#pragma once

#include "kernel_sources/core/floats.h"
#include "kernel_sources/core/indices.h"

namespace kiln {

template <class Float, class Layout>
struct ScatterDirect {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kUnroll = Layout::kUnroll;
  using Bits = typename Float::Bits;
  enum Operand : u32 { kIndex, kGrad, kOutput, kDestination };

  struct Arguments {
    IndexArguments indices;
    const Bits* grad;
    Bits* output;
  };
  struct Shared {};

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared&, Thread thread) {
    const Offset number = thread.block * kThreads + thread.index;
    if (number >= layout.element_count) return;
    const Offsets<4> element = layout.elements.at(number);

    IndexReader<Layout> indices(args.indices, layout);
    typename Float::Sum sum = 0;
    for (Offset done = 0; done < layout.entry_count; done += kUnroll) {
      Bits terms[kUnroll];
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        const auto entry = layout.entries.at(lesser<Offset>(done + i, layout.entry_count - 1));
        const Target target = indices.locate(element[kIndex] + entry[kIndex]);
        const bool mine =
            done + i < layout.entry_count && target.valid && target.offset == element[kDestination];
        terms[i] = mine ? args.grad[element[kGrad] + entry[kGrad]] : 0;
      }
      KILN_UNROLL
      for (const Bits term : terms) sum += Float::widen(term);
    }
    args.output[element[kOutput]] = Float::round(sum);
    indices.report();
  }
};

}  // namespace kiln
