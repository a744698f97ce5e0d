// Scatter-sum from a sorted list (ranks.h). A block takes one strip of an equal chunk of the list,
// so that the whole device shares a heavy destination. Where a run crosses from one chunk to the
// next, each leaves its part in the workspace for finish.h. The first search_blocks find
// where every `grain` keys start, unless the sort has done so.
//
// Layout: runs (runs.h); slice_size, a slice's elements; chunk, its entries; entry_count; grain
// and start_count; wide (list.h).
#pragma once

#include "kernel_sources/scatter/runs.h"

namespace kiln {

template <class Float>
struct SortedArguments {
  u64* entries;
  void* starts;
  typename Float::Partial::Bits* parts;  // Two slices for each boundary: before it, and after it.
  const typename Float::Bits* grad;
  typename Float::Bits* output;
};

template <class Float, class Layout>
struct ScatterChunks {
  static constexpr u32 kThreads = kBlockThreads;
  using Summer = RunSummer<Float, Float, Layout>;
  using Arguments = SortedArguments<Float>;
  using Shared = typename Summer::Shared;

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const EntryList entries{args.entries, layout.wide != 0};
    if (thread.block < layout.search_blocks) {
      const Offset start = thread.block * kThreads + thread.index;
      if (start >= layout.start_count) return;
      const Offset key = lesser<Offset>(start * layout.grain, layout.destination_count);
      return NumberList{args.starts, entries.wide}.set(
          start, entries.lower_bound(0, layout.entry_count, key));
    }

    const auto [chunk, strip] = divide(thread.block - layout.search_blocks, layout.strips);
    const Offset begin = chunk * layout.chunk;
    const Offset end = lesser<Offset>(begin + layout.chunk, layout.entry_count);
    const Offset entering = begin > 0 ? entries[begin - 1].key : Summer::kNoKey;
    const Offset leaving = end < layout.entry_count ? entries[end].key : Summer::kNoKey;

    const Summer summer(layout, shared, thread, args.output, strip);
    const Column& column = summer.column;
    const auto last = summer.sum(args.grad + column.row[Column::kGrad], layout.grad_step, begin,
                                 end, entering, [&](Offset i) { return entries[i]; });
    const auto leave_part = [&](const typename Summer::Run& run, Offset part) {
      if (!column.active || run.key >= layout.destination_count) return;
      run.total.template write<typename Float::Partial>(
          args.parts, part * layout.slice_size + column.row[Column::kDense], 1,
          summer.piece(run.key));
    };
    last.key == leaving ? leave_part(last, 2 * chunk) : summer.write(last);

    if (summer.group != 0 || shared.keys[thread.index] == Summer::kNoKey) return;
    typename Summer::Run first{entering, {}};
    if (entering == leaving) leave_part(first, 2 * chunk);  // One part holds the whole chunk.
    summer.complete(first, 0);
    leave_part(first, 2 * chunk - 1);
  }
};

}  // namespace kiln
