// Combines the parts that segments.h has left of long runs, kPartFanIn at a time and in order. A
// run with more than that keeps each group's total in its first slot, and the next launch takes
// those, which lie `spacing` slots apart.
//
// A launch finds its runs by sampling the list, once for each part that it might take. A block has
// `span` samples, and up to kThreads columns.
//
// Layout: runs (runs.h).
#pragma once

#include "kernel_sources/core/batches.h"
#include "kernel_sources/formula/runs.h"

namespace kiln {

template <class Float, class Output, class Layout>
struct FormulaParts {
  static constexpr u32 kThreads = kBlockThreads;
  using List = Runs<Float, Layout>;
  using Total = typename List::Total;
  using Part = typename Total::Part;

  struct Arguments {
    Output output;
    List runs;
    Bound spacing;
    Bound span;
    Bound strips;
  };

  struct Group {
    Offset first_slot;
    Offset count;
    Offset target;
  };
  struct Shared {
    Group groups[kThreads];
  };

  // The group that this sample stands for; it has no parts unless the sample is its first.
  static KILN_DEVICE Group group_of(const Arguments& args, Offset sample) {
    const List& runs = args.runs;
    const Offset reach = args.spacing * kPieceLength;
    if (sample >= (runs.length() + reach - 1) / reach) return {};
    const Offset row = runs.windows()[sample * args.spacing];
    if (row >= runs.row_count) return {};
    const Offset start = runs.start(row);
    const Offset end = runs.start(row + 1);
    if (sample * reach < start || sample * reach >= end) return {};
    const Offset count = (end - start + reach - 1) / reach;
    const Offset first = sample - (start + reach - 1) / reach;
    if (first % kPartFanIn != 0 || count - first < 2) return {};
    const Offset slot = List::first_slot(start) + first * args.spacing;
    return {slot, lesser<Offset>(count - first, kPartFanIn),
            count <= kPartFanIn ? row : runs.row_count + slot};
  }

  static KILN_DEVICE void combine(const Arguments& args, const Group& group, Offset column) {
    constexpr u32 kFew = 4;
    constexpr u32 kMany = Part::kWords <= 4 ? 16 : 8;
    Total total;
    const auto read = [&](Offset i) {
      return Part::read(args.runs.part_at(group.first_slot + i * args.spacing, column));
    };
    const auto extend = [&](Offset, const Part& part) { total.extend(part); };
    if (group.count <= kFew) {
      visit_in_batches<kFew>(0, group.count, read, extend);
    } else {
      visit_in_batches<kMany>(0, group.count, read, extend);
    }
    args.runs.write(total, args.output, group.target, column);
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& /*layout*/, Shared& shared,
                              Thread thread) {
    const auto [stretch, strip] = divide(thread.block, args.strips);
    if (thread.index < args.span) {
      shared.groups[thread.index] = group_of(args, stretch * args.span + thread.index);
    }
    thread.barrier();
    const u32 width = lesser<Offset>(args.runs.column_count - strip * kThreads, kThreads);
    KILN_NO_UNROLL
    for (u32 item = thread.index; item < args.span * width; item += kThreads) {
      const Group& group = shared.groups[item / width];
      if (group.count > 0) combine(args, group, strip * kThreads + item % width);
    }
  }
};

}  // namespace kiln
