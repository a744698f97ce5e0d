// Combines the parts that the pieces of long runs have left, in groups of kPartFanIn. A run with
// more than that keeps each group's total in its first slot, and the next launch takes those, which
// lie `spacing` slots apart.
//
// A launch finds its runs by sampling the list, once for each part that it might take. A block has
// `span` samples, and up to kPartColumns columns. A thread adds up a column of a short group. One
// of a long group is dealt to kPartLanes lanes, since a hot row would keep the whole device
// waiting.
//
// Layout: runs (runs.h).
#pragma once

#include "kernel_sources/core/batches.h"
#include "kernel_sources/formula/runs.h"

namespace kiln {

template <class Float, class Output, class Layout>
struct FormulaParts {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kLongestShortGroup = 16;
  using List = Runs<Float, Layout>;
  using Total = typename List::Total;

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
    Group groups[2][kThreads];  // The short and the long ones, each in any order.
    u32 counts[2];
  };

  // The group that this sample stands for; it has no parts unless the sample is its first.
  static KILN_DEVICE Group group_of(const Arguments& args, Offset sample) {
    const List& runs = args.runs;
    const Offset reach = args.spacing * kPieceLength;
    if (sample >= (runs.length() + reach - 1) / reach) return {};
    const Offset row = runs.windows()[sample * args.spacing];
    if (row >= runs.row_count) return {};
    const Run run = runs.run_of(row);
    if (!run.holds(sample * reach)) return {};
    const Offset count = (run.end - run.start + reach - 1) / reach;
    const Offset first = sample - (run.start + reach - 1) / reach;
    if (first % kPartFanIn != 0 || count - first < 2) return {};
    const Offset slot = List::first_slot(run) + first * args.spacing;
    return {slot, lesser<Offset>(count - first, kPartFanIn),
            count <= kPartFanIn ? row : runs.row_count + slot};
  }

  template <u32 lanes, u32 batch>
  static KILN_DEVICE void combine(const Arguments& args, const Group* groups, u32 group_count,
                                  Offset first_column, Thread thread) {
    const u32 width = lesser<Offset>(args.runs.column_count - first_column, kPartColumns);
    const u32 lane = thread.index % lanes;
    KILN_NO_UNROLL
    for (u32 done = 0; done < group_count * width; done += kThreads / lanes) {
      const u32 item = done + thread.index / lanes;
      const Group group = item < group_count * width ? groups[item / width] : Group{};
      const Offset column = first_column + item % width;
      const auto read = [&](Offset i) {
        const Offset slot = group.first_slot + (i * lanes + lane) * args.spacing;
        return Total::Part::read(args.runs.part_at(slot, column));
      };
      Total total;
      visit_in_batches<batch>(0, (group.count + lanes - 1 - lane) / lanes, read,
                              [&](Offset, const auto& part) { total.extend(part); });
      total = total.template across<lanes>(thread);
      if (lane == 0 && group.count > 0) args.runs.write(total, args.output, group.target, column);
    }
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& /*layout*/, Shared& shared,
                              Thread thread) {
    const auto [stretch, strip] = divide(thread.block, args.strips);
    if (thread.index < 2) shared.counts[thread.index] = 0;
    const Group group =
        thread.index < args.span ? group_of(args, stretch * args.span + thread.index) : Group{};
    thread.barrier();
    const bool is_long = group.count > kLongestShortGroup;
    if (group.count > 0) shared.groups[is_long][fetch_add(&shared.counts[is_long], 1)] = group;
    thread.barrier();
    const Offset column = strip * kPartColumns;
    combine<kPartLanes, Total::Part::kWords <= 4 ? 8 : 4>(args, shared.groups[1], shared.counts[1],
                                                          column, thread);
    combine<1, 4>(args, shared.groups[0], shared.counts[0], column, thread);
  }
};

}  // namespace kiln
