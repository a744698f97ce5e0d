// Scatters slices from a list that is sorted by destination (sort/). A block takes one strip
// (slice.h) of one chunk of the list and reduces its runs (runs.h). Chunks are equal, so the whole
// device shares a destination that many updates name. A run that crosses chunks leaves a part on
// each side of the boundary, in the workspace, and finish.h combines the parts.
//
// That kernel may have to find the destinations that have no run. Unless the sort has noted where
// runs start, the first search_blocks of this one search the list for every `grain`th key.
//
// Layout: runs; the walk from an update's number to its slice; slice_size, a slice's elements;
// chunk, its updates; grain and start_count; wide (sort/list.h).
#pragma once

#include "kernel_sources/segments/runs.h"
#include "kernel_sources/segments/slice_terms.h"

namespace kiln {

template <class Output>
struct SortedArguments {
  u64* updates;
  void* starts;
  typename Output::Partial::Bits* parts;  // Two slices for each boundary: before it, and after it.
  u32* part_counts;                       // Their terms, if those are counted.
  typename Output::Bits* output;
};

template <class Source, class Output, class Layout>
struct SegmentChunks {
  static constexpr u32 kThreads = kBlockThreads;
  using Reducer = RunReducer<Source, Output, Layout>;
  using Shared = typename Reducer::Shared;

  struct Arguments {
    SortedArguments<Output> sorted;
    const typename Source::Bits* source;
    Bound update_count;
  };

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const UpdateList updates{args.sorted.updates, layout.wide != 0};
    if (thread.block < layout.search_blocks) {
      const Offset start = thread.block * kThreads + thread.index;
      if (start >= layout.start_count) return;
      const Offset key = lesser<Offset>(start * layout.grain, layout.destination_count);
      return NumberList{args.sorted.starts, updates.wide}.set(
          start, updates.lower_bound(0, args.update_count, key));
    }

    const auto [chunk, strip] = divide(thread.block - layout.search_blocks, layout.strips);
    const Offset begin = chunk * layout.chunk;
    const Offset end = lesser<Offset>(begin + layout.chunk, args.update_count);
    const Offset entering = begin > 0 ? updates[begin - 1].key : Reducer::kNoKey;
    const Offset leaving = end < args.update_count ? updates[end].key : Reducer::kNoKey;

    const Reducer reducer(layout, shared, thread, args.sorted.output, strip);
    const Column& column = reducer.column;
    const auto terms =
        slice_terms(layout, args.source + column.row[Column::kSource], layout.source_step,
                    [&](Offset number) { return layout.updates.at(number)[OutputWalk::kOffset]; });
    const auto update_at = [&](Offset i) { return updates[i]; };
    if constexpr (Reduction<Source, Output, Layout>::kMayAssign) {
      if (layout.reduce == kAssign) return reducer.assign(terms, begin, end, leaving, update_at);
    }
    const auto last = reducer.reduce(terms, begin, end, entering, update_at);
    const auto leave_part = [&](const typename Reducer::Run& run, Offset part) {
      if (!column.active || run.key >= layout.destination_count) return;
      run.totals.write_partial(
          args.sorted.parts + (part * layout.slice_size + column.row[Column::kDense]),
          reducer.piece(run.key));
      if (layout.counted && column.leads) args.sorted.part_counts[part] = run.totals.count;
    };
    last.key == leaving ? leave_part(last, 2 * chunk) : reducer.write(last);

    if (reducer.team != 0 || shared.keys[thread.index] == Reducer::kNoKey) return;
    typename Reducer::Run first = reducer.empty_run(entering);
    if (entering == leaving) leave_part(first, 2 * chunk);  // One part holds the whole chunk.
    reducer.complete(first, 0);
    leave_part(first, 2 * chunk - 1);
  }
};

}  // namespace kiln
