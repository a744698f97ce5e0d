// Scatters slices from a list that is sorted by destination (sort/). A block takes one strip
// (slice.h) of one chunk of the list and sums its runs (runs.h). Chunks are equal, so the whole
// device shares a destination that many updates name. A run that crosses chunks leaves a part on
// each side of the boundary, in the workspace, and finish.h adds the parts.
//
// That kernel must find the runs of its destinations. Unless the sort has noted where they start,
// the first search_blocks of this one search the list for every `grain`th key.
//
// Layout: runs; slice_size, a slice's elements; chunk, its updates; update_count; grain and
// start_count; wide (list.h).
#pragma once

#include "kernel_sources/scatter/runs.h"

namespace kiln {

template <class Float>
struct SortedArguments {
  u64* updates;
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
    const UpdateList updates{args.updates, layout.wide != 0};
    if (thread.block < layout.search_blocks) {
      const Offset start = thread.block * kThreads + thread.index;
      if (start >= layout.start_count) return;
      const Offset key = lesser<Offset>(start * layout.grain, layout.destination_count);
      return NumberList{args.starts, updates.wide}.set(
          start, updates.lower_bound(0, layout.update_count, key));
    }

    const auto [chunk, strip] = divide(thread.block - layout.search_blocks, layout.strips);
    const Offset begin = chunk * layout.chunk;
    const Offset end = lesser<Offset>(begin + layout.chunk, layout.update_count);
    const Offset entering = begin > 0 ? updates[begin - 1].key : Summer::kNoKey;
    const Offset leaving = end < layout.update_count ? updates[end].key : Summer::kNoKey;

    const Summer summer(layout, shared, thread, args.output, strip);
    const Column& column = summer.column;
    const auto last = summer.sum(args.grad + column.row[Column::kGrad], layout.grad_step, begin,
                                 end, entering, [&](Offset i) { return updates[i]; });
    const auto leave_part = [&](const typename Summer::Run& run, Offset part) {
      if (!column.active || run.key >= layout.destination_count) return;
      run.total.template write<typename Float::Partial>(
          args.parts, part * layout.slice_size + column.row[Column::kDense], 1,
          summer.piece(run.key));
    };
    last.key == leaving ? leave_part(last, 2 * chunk) : summer.write(last);

    if (summer.team != 0 || shared.keys[thread.index] == Summer::kNoKey) return;
    typename Summer::Run first{entering, {}};
    if (entering == leaving) leave_part(first, 2 * chunk);  // One part holds the whole chunk.
    summer.complete(first, 0);
    leave_part(first, 2 * chunk - 1);
  }
};

}  // namespace kiln
