// Scatters slices from the lists (buckets.h) that sections.h has made. A block takes one strip
// (segments/slice.h) of one bucket. It collects the bucket's entries from all sections, groups them
// by key, and reduces the runs (segments/runs.h). If they are too many to hold, it takes a range of
// the bucket's keys at a time.
//
// Layout: buckets; runs; the walk from an update's number to its slice; slice_size.
#pragma once

#include "kernel_sources/core/batches.h"
#include "kernel_sources/scatter/bucketed/entry_terms.h"
#include "kernel_sources/scatter/bucketed/grouping.h"
#include "kernel_sources/segments/runs.h"
#include "kernel_sources/segments/slice_terms.h"

namespace kiln {

template <class Source, class Output, class Layout>
struct ScatterBucketed {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kDepth = kMostEntries / kThreads;
  static_assert(kMostRepeats * kThreads <= kMostEntries, "one key's entries must fit");
  using Bins = Grouping<3>;
  using Partial = typename Source::Partial;
  using Reducer = RunReducer<Partial, Output, Layout>;

  struct Arguments {
    Sections<Partial> sections;
    const typename Source::Bits* source;
    typename Output::Bits* output;
    Bound section_count;
  };
  struct Shared {
    Bins bins;
    Entry entries[kMostEntries];
    typename Reducer::Shared runs;
    u32 count;
  };

  const Arguments& args;
  const Layout& layout;
  Shared& shared;
  Thread thread;
  Offset bucket;
  Offset strip;

  // Lists the entries of `span` places from `first` on, as far as there is room. Returns how many
  // there are.
  KILN_DEVICE u32 collect(u32 first, u32 span) const {
    const u32 section = lesser<u32>(thread.index, args.section_count - 1);
    const Stretch stretch = args.sections.stretches[section * layout.buckets + bucket];
    if (thread.index == 0) shared.count = 0;
    thread.barrier();
    if (thread.index < args.section_count) {
      const Entry* list = args.sections.lists + section * layout.section + stretch.start;
      visit_in_batches<4>(
          0, stretch.length, [&](Offset i) { return list[i]; },
          [&](Offset, Entry entry) {
            if (place_in_bucket(layout, entry.key()) - first >= span) return;
            const u32 position = fetch_add(&shared.count, 1);
            if (position < kMostEntries) shared.entries[position] = entry;
          });
    }
    thread.barrier();
    return shared.count;
  }

  KILN_DEVICE void group(u32 count) const {
    Entry own[kDepth];
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      const u32 position = i * kThreads + thread.index;
      own[i] = position < count ? shared.entries[position] : Entry::none();
    }
    shared.bins.sort(
        thread, own, [](u32 key) { return scaled(mixed(key), Bins::kBins); }, shared.entries);
  }

  KILN_DEVICE void reduce(u32 count) const {
    const Reducer reducer(layout, shared.runs, thread, args.output, strip);
    const auto* source = args.source + reducer.column.row[Column::kSource];
    const auto update_at = [&](Offset i) {
      return Update{shared.entries[i].key(), shared.entries[i].tag()};
    };
    if constexpr (Reduction<Source, Output, Layout>::kMayAssign) {
      const auto slices = slice_terms(layout, source, layout.source_step, [&](Offset tag) {
        return layout.sources.at(Entry{tag}.number())[OutputWalk::kOffset];
      });
      if (layout.reduce == kAssign)
        return reducer.assign(slices, 0, count, Reducer::kNoKey, update_at);
    }
    const EntryTerms<Source, Layout> terms{
        layout, source, args.sections.parts + reducer.column.row[Column::kDense]};
    reducer.write(reducer.reduce(terms, 0, count, Reducer::kNoKey, update_at));
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const auto [bucket, strip] = divide(thread.block, layout.strips);
    const ScatterBucketed block{args, layout, shared, thread, bucket, strip};
    const u32 places = place_in_bucket(layout, layout.destination_count) + 1;

    for (u32 first = 0, span = places;;) {
      const u32 count = block.collect(first, span);
      if (count > kMostEntries) {
        span -= span / 2;
      } else {
        block.group(count);
        block.reduce(count);
        first += span;
        if (first == places) return;
        span = lesser(2 * span, places - first);
      }
      thread.barrier();
    }
  }
};

}  // namespace kiln
