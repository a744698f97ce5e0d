// Finishes a scatter whose updates were split among blocks. Each split has left its totals in a
// dense copy of the output. A block takes `across` elements, and gives each `along` threads, which
// share the splits and then combine their totals in a tree.
//
// Layout: a reduction; the walk over the output's elements; split_pitch, their number.
#pragma once

#include "kernel_sources/segments/reduction.h"

namespace kiln {

// Where a strategy that can be split leaves its totals. Its layout has `partial` and split_pitch.
template <class Reduction>
struct Results {
  using Partial = typename Reduction::Partial;

  typename Reduction::Slot* output;
  typename Partial::Bits* partials;
  u32* counts;  // One for each partial, unless the reduction writes all slots.

  KILN_DEVICE void write(const Reduction& reduction, Offset split, Offset offset,
                         const Total<Reduction>& total) const {
    if (!reduction.layout.partial) return total.write(reduction, output + offset);
    const u64 at = u64{split} * reduction.layout.split_pitch + offset;
    partials[at] = Partial::round(total.value);
    if (!reduction.writes_all()) counts[at] = total.count;
  }

  template <u32 length>
  KILN_DEVICE void write_partial(const Reduction& reduction, Offset split, Offset row, Piece piece,
                                 const Totals<Reduction, length>& totals) const {
    const u64 at = u64{split} * reduction.layout.split_pitch + row;
    totals.write_partial(partials + at, piece);
    if (!reduction.writes_all())
      store(counts + at, 1, piece, Pack<u32, length>::filled(totals.count));
  }
};

template <class Output, class Layout>
struct ScatterMerge {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kUnroll = Layout::kUnroll;
  using Partial = typename Output::Partial;
  using Merging = Reduction<Partial, Output, Layout>;

  struct Arguments {
    Results<Merging> results;
    Bound splits;
  };
  struct Shared {
    Total<Merging> totals[kThreads];
  };

  static KILN_DEVICE Total<Merging> merge_share(const Arguments& args, const Merging& reduction,
                                                Offset element, Offset first) {
    const Layout& layout = reduction.layout;
    Total<Merging> total{reduction.identity(), 0};
    for (; first < args.splits; first += kUnroll * layout.along) {
      Total<Merging> parts[kUnroll];
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        const Offset split = lesser<Offset>(first + i * layout.along, args.splits - 1);
        const u64 at = u64{split} * layout.split_pitch + element;
        parts[i] = {Partial::widen(args.results.partials[at]),
                    reduction.writes_all() ? 0 : args.results.counts[at]};
      }
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        if (first + i * layout.along < args.splits) total.merge(reduction, parts[i]);
      }
    }
    return total;
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const Merging reduction{layout};
    const auto [member, position] = divide(thread.index, layout.across);
    const Offset element = thread.block * layout.across + position;
    Total<Merging> total =
        merge_share(args, reduction, lesser<Offset>(element, layout.split_pitch - 1), member);
    for (u32 half = layout.along / 2; half > 0; half /= 2) {
      if (member >= half && member < 2 * half) shared.totals[thread.index] = total;
      thread.barrier();
      if (member < half) total.merge(reduction, shared.totals[thread.index + half * layout.across]);
    }
    if (member != 0 || element >= layout.split_pitch) return;
    total.write(reduction, args.results.output + layout.elements.at(element)[OutputWalk::kOffset]);
  }
};

}  // namespace kiln
