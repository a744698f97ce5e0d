// Sums a list of updates that is sorted by key. A run is a stretch of it with one key.
//
// The block's teams (slice.h) take equal shares of the list, however long the runs are. A team
// writes each run that lies within its share. Where a run crosses shares, the later teams set their
// parts aside in shared memory, and the team in which it starts adds them, in order.
//
// Layout: a slice; the walk over destinations, and destination_count, which is also the key of an
// update that goes nowhere; the teams in a block.
#pragma once

#include "kernel_sources/core/sums.h"
#include "kernel_sources/scatter/list.h"
#include "kernel_sources/scatter/slice.h"

namespace kiln {

// Adds slices of type Term into an output of type Float.
template <class Term, class Float, class Layout>
class RunSummer {
 public:
  static constexpr u32 kPackLength = Layout::kPackLength;
  static constexpr Offset kNoKey = ~Offset{0};
  using Bits = typename Float::Bits;
  using Total = Sums<typename Float::Sum, kPackLength>;

  // Each team's part of the run that it did not start.
  struct Shared {
    Offset keys[kBlockThreads];
    typename Total::Scratch parts;
  };

  struct Run {
    Offset key;
    Total total;
  };

  KILN_DEVICE RunSummer(const Layout& layout, Shared& shared, Thread thread, Bits* output,
                        Offset strip)
      : team(divide(thread.index, layout.width).quotient),
        column(Column::of(layout, strip, thread.index - team * layout.width)),
        layout_(layout),
        shared_(shared),
        thread_(thread),
        output_(output) {}

  // Writes the runs of updates `begin` to `end`, but for two kinds. Each team's last run is
  // returned, and one that continues `entering`, the key before `begin`, is left to complete().
  // The whole block must call it.
  template <class UpdateAt>
  KILN_DEVICE Run sum(const typename Term::Bits* terms, Offset step, Offset begin, Offset end,
                      Offset entering, UpdateAt update_at) const {
    const Offset even = divide(end - begin + layout_.teams - 1, layout_.teams).quotient;
    const Offset share = even < kLeastShare ? kLeastShare : even;
    const Offset first = begin + team * share;
    Run run{kNoKey, {}};
    bool continues = false;
    if (first < end) {
      run.key = update_at(first).key;
      continues = run.key == (team == 0 ? entering : update_at(first - 1).key);
    }
    shared_.keys[thread_.index] = continues ? run.key : kNoKey;

    const Offset last = column.active ? lesser(first + share, end) : 0;
    for (Offset next = first; next < last; next += kUnroll) {
      Update updates[kUnroll];
      Pack<typename Term::Bits, kPackLength> packs[kUnroll]{};
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) updates[i] = update_at(lesser(next + i, last - 1));
      if (!kAnyAlignment && layout_.ragged) {  // A misaligned load waits for its data at once.
        KILN_UNROLL
        for (const Update& update : updates)
          prefetch(terms + update.source + piece(update.key).first * step);
      }
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        if (next + i >= last || updates[i].key == layout_.destination_count) continue;
        packs[i] = load<kPackLength>(terms + updates[i].source, step, piece(updates[i].key));
      }
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        if (updates[i].key != run.key) {
          continues ? set_aside(run.total) : write(run);
          continues = false;
          run = {updates[i].key, {}};
        }
        run.total.template add<Term>(packs[i]);
      }
    }
    if (continues) {
      set_aside(run.total);
      run.key = kNoKey;
    }
    thread_.barrier();
    complete(run, team + 1);
    return run;
  }

  // Adds the parts that teams from `first` on have set aside for the run.
  KILN_DEVICE void complete(Run& run, u32 first) const {
    if (run.key == kNoKey) return;
    const auto thread_of = [&](u32 other) {
      return thread_.index + (other - team) * layout_.width;
    };
    const auto has_part = [&](u32 other) {
      return other < layout_.teams && shared_.keys[thread_of(other)] == run.key;
    };

    // The end is found first, in doubling steps, so that the additions need not wait for tests.
    u32 end = first;
    for (u32 step = 1; step > 0;) {
      const bool further = has_part(end + step - 1);
      end += further ? step : 0;
      step = further ? 2 * step : step / 2;
    }
    for (u32 other = first; other < end; ++other) {
      KILN_UNROLL
      for (u32 i = 0; i < kPackLength; ++i) {
        run.total.of[i] += shared_.parts[i * kBlockThreads + thread_of(other)];
      }
    }
  }

  KILN_DEVICE void write(const Run& run) const {
    if (!column.active || run.key >= layout_.destination_count) return;
    run.total.template write<Float>(output_, row_of(column, run.key), layout_.output_step,
                                    piece(run.key));
  }

  // Zeroes this block's share of the destinations from `first` whose run is empty. The blocks of a
  // tile divide it in the order of memory, whatever their strips.
  template <class IsEmpty>
  KILN_DEVICE void zero_empty(Offset first, Offset strip, IsEmpty is_empty) const {
    const Offset share = layout_.tile * layout_.width;
    const Offset count = lesser<Offset>(layout_.destination_count - first, layout_.tile);
    const Offset end = lesser<Offset>((strip + 1) * share, count * layout_.slice_items);
    for (Offset item = strip * share + thread_.index; item < end; item += kBlockThreads) {
      const auto [run, position] = divide(item, layout_.slice_items);
      if (!is_empty(run)) continue;
      const Column zeroed = Column::of(layout_, 0, position);
      Bits* row = output_ + row_of(zeroed, first + run);
      store<kPackLength>(row, layout_.output_step, zeroed.piece(layout_, row), {});
    }
  }

  // The elements that this thread sums for a key.
  KILN_DEVICE Piece piece(Offset key) const {
    return column.piece(layout_, layout_.realign ? output_ + row_of(column, key) : nullptr);
  }

  const u32 team;
  const Column column;

 private:
  static constexpr u32 kUnroll = Layout::kUnroll;
  static constexpr Offset kLeastShare = 4;  // Loads that wait together cost no more than one.

  KILN_DEVICE Offset row_of(const Column& of, Offset key) const {
    return layout_.destinations.at(key)[OutputWalk::kOffset] + of.row[Column::kOutput];
  }

  KILN_DEVICE void set_aside(const Total& total) const {
    KILN_UNROLL
    for (u32 i = 0; i < kPackLength; ++i) {
      shared_.parts[i * kBlockThreads + thread_.index] = total.of[i];
    }
  }

  const Layout& layout_;
  Shared& shared_;
  Thread thread_;
  Bits* output_;
};

}  // namespace kiln
