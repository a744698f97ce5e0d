// A formula's kernels are made with two generated structs, whose members are arguments. A
// combination of the letters is numbered in four parts (src/planning/formula/nest.h).
//
// Term reads in three phases, so that threads can share the first and loads stay in flight:
//
//   locate(checker, valid, row, update, outer)     a Site: the indices and factors of an update
//   fetch(checker, site, column, inner, aligned)   a Loaded: starts the loads of one pack of terms
//   evaluate(site, loaded, i)                      term i of that pack
//
// It also has Float, the type of its arithmetic; Checker, which reports to its `record` and `plan`;
// and is_aligned(), whether its tensors allow whole packs.
//
// Output has Float, data, step() along a pack, and offset_of(row, column).
//
// Layout: a total (total.h); pack_length; inner_count, the packs that a site sums for one column;
// lanes, which share those; batch, the packs that a lane loads at once; unroll, the sites that it
// loads at once if each takes a single batch.
#pragma once

#include "kernel_sources/formula/index_checker.h"
#include "kernel_sources/formula/operations.h"
#include "kernel_sources/formula/total.h"

namespace kiln {

template <u32 length, class Bits>
KILN_DEVICE Pack<Bits, length> fetch_pack(const Bits* first, Offset step, bool aligned) {
  return load<length>(first, step, {0, length, false}, aligned);
}

// Reduces the terms of some sites over the inner letters. Misaligned tensors are read one pack at a
// time, so that their slower loads add no registers to a kernel.
template <class Term, class Layout, bool aligned>
class SiteReducer {
 public:
  static constexpr u32 kSites = aligned ? Layout::unroll : 1;
  using Total = PackTotal<typename Term::Float, Layout>;

  KILN_DEVICE SiteReducer(const Term& term, Thread thread) : term_(term), thread_(thread) {}

  // Calls done(i, total) for each site in turn. If lanes share a site, their whole wave must call.
  template <class Done>
  KILN_DEVICE void reduce(Done done) {
    static_assert(kSites == 1 || kRounds <= kBatch);
    Total total;
    KILN_NO_UNROLL
    for (u32 round = 0; round < kRounds; round += kBatch) {
      Loaded loaded[kSites][kBatch];
      KILN_UNROLL
      for (u32 site = 0; site < kSites; ++site) fetch(site, round, loaded[site]);
      KILN_UNROLL
      for (u32 site = 0; site < kSites; ++site) {
        evaluate(site, round, loaded[site], total);
        if (round + kBatch < kRounds) continue;
        done(site, total.template across<Layout::lanes>(thread_));
        total = Total();
      }
    }
  }

  KILN_DEVICE void report() const { checker.report({term_.record, term_.plan}); }

  typename Term::Checker checker;
  typename Term::Site sites[kSites];
  Offset columns[kSites];

 private:
  static constexpr u32 kRounds = (Layout::inner_count + Layout::lanes - 1) / Layout::lanes;
  static constexpr u32 kBatch = aligned ? Layout::batch : 1;
  static constexpr bool kRagged = Layout::inner_count % (Layout::lanes * kBatch) != 0;
  using Loaded = typename Term::Loaded;

  KILN_DEVICE Offset inner_of(u32 round) const {
    return round * Layout::lanes + thread_.index % Layout::lanes;
  }

  KILN_DEVICE void fetch(u32 site, u32 round, Loaded (&loaded)[kBatch]) {
    KILN_UNROLL
    for (u32 i = 0; i < kBatch; ++i) {
      const Offset inner = inner_of(round + i);
      loaded[i] = term_.fetch(checker, sites[site], columns[site],
                              kRagged ? lesser(inner, Layout::inner_count - 1) : inner, aligned);
    }
  }

  KILN_DEVICE void evaluate(u32 site, u32 round, const Loaded (&loaded)[kBatch],
                            Total& total) const {
    KILN_UNROLL
    for (u32 i = 0; i < kBatch; ++i) {
      const bool valid = loaded[i].valid && (!kRagged || inner_of(round + i) < Layout::inner_count);
      const auto term_at = [&](u32 element) {
        return term_.evaluate(sites[site], loaded[i], element);
      };
      if constexpr (Layout::inner_count == 1 && Layout::pack_length == Total::kLength) {
        total = Total(valid, term_at);
      } else {
        total.template extend<Layout::pack_length>(valid, term_at);
      }
    }
  }

  const Term& term_;
  Thread thread_;
};

// Calls work(reducer) with the SiteReducer that suits the tensors, and reports any bad index.
template <class Layout, class Term, class Work>
KILN_DEVICE void with_site_reducer(const Term& term, Thread thread, Work work) {
  const auto use = [&](auto reducer) {
    work(reducer);
    reducer.report();
  };
  if (__builtin_expect(term.is_aligned(), true)) {
    use(SiteReducer<Term, Layout, true>(term, thread));
  } else {
    use(SiteReducer<Term, Layout, false>(term, thread));
  }
}

}  // namespace kiln
