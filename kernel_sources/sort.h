// A stable sort of entries by key (their destination), carrying each one's source (its offset in
// the gradient). A bad index gets the key past the last, so it sorts to the end.
//
//   kCountDigits   each block counts one digit over its span of entries
//   kPlaceByDigit  each block moves its span to where those counts put it
//   kPlaceByKey    for short lists, the whole sort in one launch: each block reads every entry,
//                  and places those of its own kSortDigits keys
//
// Layout: pass; from_indices, or else from a list; the walk over entries, and entry_count;
// key_count; span, a block's entries (a multiple of its threads); digit_bits; wide; the indices
// (indices.h).
#pragma once

#include "indices.h"
#include "list.h"
#include "wave.h"

namespace kiln {

template <class Layout>
struct Sort {
  static constexpr u32 kThreads = kSortThreads;
  static constexpr u32 kWaves = kThreads / kWave;
  static constexpr u32 kUnroll = Layout::kUnroll;
  static constexpr u32 kNoDigit = ~0U;
  static constexpr u32 kGroup = 16;
  static_assert(kThreads == 2 * kSortDigits);
  enum Operand : u32 { kIndex, kGrad, kKey };

  struct Arguments {
    IndexArguments indices;
    void* keys;
    void* sources;
    void* sorted_keys;
    void* sorted_sources;
    void* counts;  // By block and digit; kPlaceByKey leaves each key's start here instead.
    u64 shift;
  };
  struct Shared {
    u32 cursors[kWaves][kSortDigits];  // A wave's count of a digit, then its next place for one.
    Offset totals[2][kSortDigits];
    Offset group_totals[kSortDigits / kGroup];
    Offset starts[kSortDigits];
    u32 smaller_keys;
  };

  const Arguments& args;
  const Layout& layout;
  Shared& shared;
  Thread thread;

  KILN_DEVICE List list(void* data) const { return {data, layout.wide != 0}; }
  KILN_DEVICE bool by_key() const { return layout.pass == kPlaceByKey; }
  KILN_DEVICE Offset first_key() const { return thread.block * kSortDigits; }

  struct Entry {
    Offset position;
    Offset key;
    Offset source;
    u32 digit;
    bool exists;
  };

  KILN_DEVICE Entry read(IndexReader<Layout>& indices, Offset position, Offset end) const {
    Entry entry{lesser(position, end - 1), 0, 0, kNoDigit, position < end};
    if (layout.from_indices) {
      const Offsets<3> at = layout.entries.at(entry.position);
      const Target target = indices.locate(at[kIndex]);
      entry.key = target.valid ? at[kKey] + target.offset : layout.key_count;
      entry.source = at[kGrad];
    } else {
      entry.key = list(args.keys)[entry.position];
      entry.source = list(args.sources)[entry.position];
    }
    const Offset digit = by_key() ? entry.key - first_key()
                                  : entry.key >> args.shift & ((1U << layout.digit_bits) - 1);
    if (entry.exists && digit < kSortDigits) entry.digit = digit;
    return entry;
  }

  // Each wave visits its own stretch of the block's entries, in order.
  template <class Visit>
  KILN_DEVICE void each_entry(IndexReader<Layout>& indices, Visit visit) const {
    const Offset wave_span = layout.span / kWaves;
    Offset first = (by_key() ? 0 : thread.block * layout.span) + thread.index / kWave * wave_span;
    const Offset end = lesser<Offset>(first + wave_span, layout.entry_count);
    for (; first < end; first += kUnroll * kWave) {
      Entry entries[kUnroll];
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        entries[i] = read(indices, first + i * kWave + thread.index % kWave, end);
      }
      KILN_UNROLL
      for (const Entry& entry : entries) visit(entry);
    }
  }

  KILN_DEVICE void count() const {
    u32* cursors = shared.cursors[thread.index / kWave];
    for (u32 digit = thread.index % kWave; digit < kSortDigits; digit += kWave) cursors[digit] = 0;
    if (thread.index == 0) shared.smaller_keys = 0;
    thread.barrier();
    IndexReader<Layout> indices(args.indices, layout);
    u32 smaller_keys = 0;
    each_entry(indices, [&](const Entry& entry) {
      if (entry.digit != kNoDigit) fetch_add(&cursors[entry.digit], 1);
      smaller_keys += entry.exists && entry.key < first_key();
      if (layout.pass == kCountDigits && layout.from_indices && entry.exists) {
        list(args.keys).set(entry.position, entry.key);
        list(args.sources).set(entry.position, entry.source);
      }
    });
    if (by_key()) fetch_add(&shared.smaller_keys, smaller_keys);
    indices.report();
    thread.barrier();
  }

  // Turns the waves' counts of a digit into their first places, and returns the block's count.
  KILN_DEVICE u32 accumulate_waves(u32 digit) const {
    u32 total = 0;
    for (u32 wave = 0; wave < kWaves; ++wave) {
      const u32 count = shared.cursors[wave][digit];
      shared.cursors[wave][digit] = total;
      total += count;
    }
    return total;
  }

  // Finds where this block's entries of each digit start: after all smaller digits, and after
  // earlier blocks' entries of the same one. Two threads share a digit's counts.
  KILN_DEVICE void find_starts() const {
    const u32 digit = thread.index % kSortDigits;
    const bool helper = thread.index >= kSortDigits;
    Offset total = 0;
    Offset earlier = 0;
    if (!helper) {
      const u32 own = accumulate_waves(digit);
      if (by_key()) total = own;
    }
    if (!by_key()) {
      constexpr u32 kBatch = 16;
      for (Offset first = helper ? kBatch : 0; first < layout.blocks; first += 2 * kBatch) {
        KILN_UNROLL
        for (Offset i = 0; i < kBatch; ++i) {
          const Offset block = lesser<Offset>(first + i, layout.blocks - 1);
          const Offset count = list(args.counts)[block * kSortDigits + digit];
          total += first + i < layout.blocks ? count : 0;
          earlier += first + i < thread.block ? count : 0;
        }
      }
    }
    shared.totals[helper][digit] = total;
    if (helper) shared.starts[digit] = earlier;
    thread.barrier();

    // A prefix sum in two levels, each short enough for a plain loop.
    Offset before = 0;
    if (!helper) {
      KILN_UNROLL
      for (u32 i = 0; i < kGroup; ++i) {
        const u32 other = digit / kGroup * kGroup + i;
        before += other < digit ? shared.totals[0][other] + shared.totals[1][other] : 0;
      }
      if (digit % kGroup == kGroup - 1) {
        shared.group_totals[digit / kGroup] = before + total + shared.totals[1][digit];
      }
    }
    thread.barrier();
    if (!helper) {
      KILN_UNROLL
      for (u32 i = 0; i < kSortDigits / kGroup; ++i) {
        before += i < digit / kGroup ? shared.group_totals[i] : 0;
      }
      const Offset start = shared.starts[digit] += before + earlier + shared.smaller_keys;
      if (by_key() && first_key() + digit <= layout.key_count) {
        list(args.counts).set(first_key() + digit, start);
      }
    }
    thread.barrier();
  }

  KILN_DEVICE void place() const {
    u32* cursors = shared.cursors[thread.index / kWave];
    IndexReader<Layout> indices(args.indices, layout);
    each_entry(indices, [&](const Entry& entry) {
      const bool mine = entry.digit != kNoDigit;
      const LaneSet present = thread.ballot(mine);
      if (present == 0) return;
      const LaneSet peers = peers_of(thread, present, entry.digit, layout.digit_bits);
      const u32 rank = lane_count(peers & lanes_below(thread));
      const u32 cursor = mine ? cursors[entry.digit] : 0;
      thread.wave_barrier();
      if (mine) {
        if (rank == 0) cursors[entry.digit] = cursor + lane_count(peers);
        const Offset place = shared.starts[entry.digit] + cursor + rank;
        list(args.sorted_keys).set(place, entry.key);
        list(args.sorted_sources).set(place, entry.source);
      }
      thread.wave_barrier();
    });
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const Sort sort{args, layout, shared, thread};
    sort.count();
    if (layout.pass != kCountDigits) {
      sort.find_starts();
      sort.place();
    } else if (thread.index < kSortDigits) {
      sort.list(args.counts)
          .set(thread.block * kSortDigits + thread.index, sort.accumulate_waves(thread.index));
    }
  }
};

}  // namespace kiln
