// A segmented reduction of a list of updates that is sorted by key. A run is a stretch of the list
// with one key.
//
// The block's teams (slice.h) take equal shares of the list, however long the runs are. A team
// writes each run that lies within its share. Where a run crosses shares, the later teams set their
// parts aside in shared memory, and the team in which it starts takes them in, in order.
//
// Terms come from a reader, such as slice_terms.h, in two phases so that loads stay in flight:
//
//   load_all(updates, piece_of, is_wanted, loaded)   starts the loads of several updates
//   term(loaded, element), count(update)             what one of them has brought
//
// Layout: a reduction; a slice; the walk over destinations, and destination_count, which is also
// the key of an update that goes nowhere; the teams in a block; kReadsAhead, if a run's old values
// are loaded with its first term, which saves a wait and costs registers.
#pragma once

#include "kernel_sources/segments/reduction.h"
#include "kernel_sources/segments/slice.h"
#include "kernel_sources/sort/list.h"

namespace kiln {

// The first number from `first` on of which holds(number) is false, as it must be of all later
// ones. Steps double, so a short search is over soon.
template <class Number, class Holds>
KILN_DEVICE Number first_without(Number first, Holds holds) {
  for (Number step = 1; step > 0;) {
    const bool further = holds(first + step - 1);
    first += further ? step : 0;
    step = further ? 2 * step : step / 2;
  }
  return first;
}

template <class Source, class Output, class Layout>
class RunReducer {
 public:
  static constexpr u32 kPackLength = Layout::kPackLength;
  static constexpr Offset kNoKey = ~Offset{0};
  using Slot = typename Output::Bits;
  using RunTotals = Totals<Reduction<Source, Output, Layout>, kPackLength>;

  // Each team's part of the run that it did not start.
  struct Shared {
    typename Source::Sum parts[kPackLength][kBlockThreads];
    Offset keys[kBlockThreads];
    Offset counts[Layout::kMayCount != 0 ? kBlockThreads : 1];
  };

  struct Run {
    Offset key;
    RunTotals totals;
    Pack<Slot, kPackLength> old{};
  };

  KILN_DEVICE RunReducer(const Layout& layout, Shared& shared, Thread thread, Slot* output,
                         Offset strip)
      : team(divide(thread.index, layout.width).quotient),
        column(Column::of(layout, strip, thread.index - team * layout.width)),
        layout_(layout),
        reduction_{layout},
        shared_(shared),
        thread_(thread),
        output_(output) {}

  KILN_DEVICE Run empty_run(Offset key) const { return {key, RunTotals(reduction_)}; }

  // Writes the runs of updates `begin` to `end`, but for two kinds. Each team's last run is
  // returned, and one that continues `entering`, the key before `begin`, is left to complete().
  // The whole block must call it.
  template <class Terms, class UpdateAt>
  KILN_DEVICE Run reduce(const Terms& terms, Offset begin, Offset end, Offset entering,
                         UpdateAt update_at) const {
    const Offset even = divide(end - begin + layout_.teams - 1, layout_.teams).quotient;
    const Offset share = even < kLeastShare ? kLeastShare : even;
    const Offset first = begin + team * share;
    Run run = empty_run(kNoKey);
    bool continues = false;
    if (first < end) {
      run.key = update_at(first).key;
      continues = run.key == (team == 0 ? entering : update_at(first - 1).key);
    }
    shared_.keys[thread_.index] = continues ? run.key : kNoKey;

    const Offset last = column.active ? lesser(first + share, end) : 0;
    for (Offset next = first; next < last; next += kUnroll) {
      Update updates[kUnroll];
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) updates[i] = update_at(lesser(next + i, last - 1));
      const auto is_wanted = [&](u32 i) {
        return next + i < last && updates[i].key != layout_.destination_count;
      };
      typename Terms::Loaded loaded[kUnroll]{};
      terms.load_all(
          updates, [&](Offset key) { return piece(key); }, is_wanted, loaded);
      const auto starts_run = [&](u32 i) {
        if (i > 0) return updates[i].key != updates[i - 1].key;
        return next == first ? !continues : updates[0].key != run.key;
      };
      Pack<Slot, kPackLength> olds[kUnroll]{};
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        if (kReadsAhead && is_wanted(i) && starts_run(i)) olds[i] = old_of(updates[i].key);
      }
      if (next == first) run.old = olds[0];
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        if (updates[i].key != run.key) {
          continues ? set_aside(run.totals) : write(run);
          continues = false;
          run = {updates[i].key, RunTotals(reduction_), olds[i]};
        }
        if (is_wanted(i)) extend(run, terms, updates[i], loaded[i]);
      }
    }
    if (continues) {
      set_aside(run.totals);
      run.key = kNoKey;
    }
    thread_.barrier();
    complete(run, team + 1);
    return run;
  }

  // In place of reduce(), if the reduction assigns: it copies the last slice of each run. `leaving`
  // is the key after `end`.
  template <class Terms, class UpdateAt>
  KILN_DEVICE void assign(const Terms& terms, Offset begin, Offset end, Offset leaving,
                          UpdateAt update_at) const {
    if (!column.active || team >= layout_.teams) return;
    for (Offset next = begin + team; next < end; next += kUnroll * layout_.teams) {
      Update updates[kUnroll];
      bool wins[kUnroll];
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        const Offset position = next + i * layout_.teams;
        updates[i] = update_at(lesser(position, end - 1));
        const Offset following = update_at(lesser(position + 1, end - 1)).key;
        wins[i] = position < end && updates[i].key != layout_.destination_count &&
                  updates[i].key != (position + 1 < end ? following : leaving);
      }
      typename Terms::Loaded loaded[kUnroll]{};
      terms.load_all(
          updates, [&](Offset key) { return piece(key); }, [&](u32 i) { return wins[i]; }, loaded);
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        const Offset key = updates[i].key;
        if (wins[i])
          store(output_ + row_of(column, key), layout_.output_step, piece(key), loaded[i]);
      }
    }
  }

  // Writes a list of one update, for which no thread has to wait for another.
  template <class Terms>
  KILN_DEVICE void write_lone(const Terms& terms, const Update& update) const {
    if (team != 0 || !column.active) return;
    typename Terms::Loaded loaded[1]{};
    terms.load_all(
        {update}, [&](Offset key) { return piece(key); }, [](u32) { return true; }, loaded);
    Run run = empty_run(update.key);
    if (kReadsAhead && update.key < layout_.destination_count) run.old = old_of(update.key);
    extend(run, terms, update, loaded[0]);
    write(run);
  }

  // Takes in the parts that teams from `first` on have set aside for the run.
  KILN_DEVICE void complete(Run& run, u32 first) const {
    if (run.key >= layout_.destination_count) return;
    const auto thread_of = [&](u32 other) {
      return thread_.index + (other - team) * layout_.width;
    };

    // The end is found first, so that the loads need not wait for tests.
    const u32 end = first_without(first, [&](u32 other) {
      return other < layout_.teams && shared_.keys[thread_of(other)] == run.key;
    });
    for (u32 other = first; other < end; ++other) {
      run.totals.extend(reduction_, layout_.counted ? shared_.counts[thread_of(other)] : 0,
                        [&](u32 i) { return shared_.parts[i][thread_of(other)]; });
    }
  }

  KILN_DEVICE void write(const Run& run) const {
    if (!column.active || run.key >= layout_.destination_count) return;
    run.totals.write(reduction_, output_ + row_of(column, run.key), layout_.output_step,
                     piece(run.key), kReadsAhead ? run.old : old_of(run.key));
  }

  // Zeroes this block's share of the layout.tile destinations from `first` whose run is empty. The
  // blocks of a tile divide it in the order of memory, whatever their strips.
  template <class IsEmpty>
  KILN_DEVICE void zero_empty(Offset first, Offset strip, IsEmpty is_empty) const {
    const Offset share = layout_.tile * layout_.width;
    const Offset count = lesser<Offset>(layout_.destination_count - first, layout_.tile);
    const Offset end = lesser<Offset>((strip + 1) * share, count * layout_.slice_items);
    for (Offset item = strip * share + thread_.index; item < end; item += kBlockThreads) {
      const auto [run, position] = divide(item, layout_.slice_items);
      if (!is_empty(run)) continue;
      const Column zeroed = Column::of(layout_, 0, position);
      Slot* row = output_ + row_of(zeroed, first + run);
      store<kPackLength>(row, layout_.output_step, zeroed.piece(layout_, row), {});
    }
  }

  // The elements that this thread takes for a key.
  KILN_DEVICE Piece piece(Offset key) const {
    return column.piece(layout_, layout_.realign ? output_ + row_of(column, key) : nullptr);
  }

  const u32 team;
  const Column column;

 private:
  static constexpr u32 kUnroll = Layout::kUnroll;
  static constexpr bool kReadsAhead = Layout::kReadsAhead != 0;
  static constexpr Offset kLeastShare = 4;  // Loads that wait together cost no more than one.

  KILN_DEVICE Offset row_of(const Column& of, Offset key) const {
    return layout_.destinations.at(key)[OutputWalk::kOffset] + of.row[Column::kOutput];
  }

  KILN_DEVICE Pack<Slot, kPackLength> old_of(Offset key) const {
    return RunTotals::read_old(reduction_, output_ + row_of(column, key), layout_.output_step,
                               piece(key));
  }

  template <class Terms>
  KILN_DEVICE void extend(Run& run, const Terms& terms, const Update& update,
                          const typename Terms::Loaded& loaded) const {
    run.totals.extend(reduction_, terms.count(update), [&](u32 element) {
      return reduction_.value_of(terms.term(loaded, element));
    });
  }

  KILN_DEVICE void set_aside(const RunTotals& totals) const {
    KILN_UNROLL
    for (u32 i = 0; i < kPackLength; ++i) shared_.parts[i][thread_.index] = totals.of[i];
    if (layout_.counted) shared_.counts[thread_.index] = totals.count;
  }

  const Layout& layout_;
  Reduction<Source, Output, Layout> reduction_;
  Shared& shared_;
  Thread thread_;
  Slot* output_;
};

}  // namespace kiln
