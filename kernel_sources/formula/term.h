// A formula's kernels are made with two generated structs, whose members are arguments. A
// combination of the letters is numbered in four parts (src/planning/formula/nest.h).
//
// Term reads in three phases, so that a team shares the first and loads stay in flight:
//
//   locate(checker, valid, row, update, outer)     a Site: the indices and factors of an update
//   fetch(checker, site, column, inner, aligned)   a Loaded: starts the loads of one pack of terms
//   evaluate(site, loaded, i)                      term i of that pack
//
// It also has Float, the type of its arithmetic; Checker, which reports to its `record` and
// `plan`; and is_aligned(), whether its tensors
// allow whole packs. Others get slower code of their own, which then adds no registers to the usual
// path. Output has Float, data, step() along a pack, and offset_of(row, column).
//
// Layout: a total (total.h); pack_length; inner_count, the packs that a site sums for one column;
// lanes, which share those; batch, the packs that a lane loads at once.
#pragma once

#include "kernel_sources/formula/index_checker.h"
#include "kernel_sources/formula/operations.h"
#include "kernel_sources/formula/total.h"

namespace kiln {

template <u32 length, class Bits>
KILN_DEVICE Pack<Bits, length> fetch_pack(const Bits* first, Offset step, bool aligned) {
  return load<length>(first, step, {0, length, false}, aligned);
}

// Takes the terms of each site in turn into `total`, and calls done(i) after site i. Several sites
// are loaded at once only if each takes a single batch.
template <class Layout, bool aligned, class Term, u32 count, class Total, class Done>
KILN_DEVICE void accumulate(const Term& term, typename Term::Checker& checker,
                            const typename Term::Site (&sites)[count],
                            const Offset (&columns)[count], u32 lane, Total& total, Done done) {
  constexpr u32 kRounds = (Layout::inner_count + Layout::lanes - 1) / Layout::lanes;
  constexpr u32 kBatch = aligned ? Layout::batch : 1;
  constexpr bool kRagged = Layout::inner_count % (Layout::lanes * kBatch) != 0;
  static_assert(count == 1 || kRounds <= kBatch);

  KILN_NO_UNROLL
  for (u32 round = 0; round < kRounds; round += kBatch) {
    const auto inner_of = [&](u32 i) { return (round + i) * Layout::lanes + lane; };
    typename Term::Loaded loaded[count][kBatch];
    KILN_UNROLL
    for (u32 site = 0; site < count; ++site) {
      KILN_UNROLL
      for (u32 i = 0; i < kBatch; ++i) {
        const Offset inner = kRagged ? lesser(inner_of(i), Layout::inner_count - 1) : inner_of(i);
        loaded[site][i] = term.fetch(checker, sites[site], columns[site], inner, aligned);
      }
    }
    KILN_UNROLL
    for (u32 site = 0; site < count; ++site) {
      KILN_UNROLL
      for (u32 i = 0; i < kBatch; ++i) {
        const bool valid = loaded[site][i].valid && (!kRagged || inner_of(i) < Layout::inner_count);
        total.template extend<Layout::pack_length>(valid, [&](u32 element) {
          return term.evaluate(sites[site], loaded[site][i], element);
        });
      }
      if (round + kBatch >= kRounds) done(site);
    }
  }
}

}  // namespace kiln
