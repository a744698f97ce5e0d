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
  static constexpr u32 kMostHits = 256;
  static_assert(kThreads == 2 * kSortDigits);
  enum Operand : u32 { kIndex, kGrad, kKey };

  struct Arguments {
    IndexArguments indices;
    u64* entries;
    u64* sorted;
    void* counts;  // By block and digit; kPlaceByKey leaves each key's start here instead.
    u64 shift;
  };
  struct Shared {
    u32 cursors[kWaves][kSortDigits];  // A wave's count of a digit, then its next place for one.
    u16 hits[kWaves][kMostHits];       // In kPlaceByKey, the entries that are this block's.
    Offset totals[2][kSortDigits];
    Offset group_totals[kSortDigits / kGroup];
    Offset starts[kSortDigits];
    u32 smaller_keys;
  };

  const Arguments& args;
  const Layout& layout;
  Shared& shared;
  Thread thread;

  KILN_DEVICE EntryList list(u64* words) const { return {words, layout.wide != 0}; }
  KILN_DEVICE NumberList counts() const { return {args.counts, layout.wide != 0}; }
  KILN_DEVICE bool by_key() const { return layout.pass == kPlaceByKey; }
  KILN_DEVICE Offset first_key() const { return thread.block * kSortDigits; }
  KILN_DEVICE u32 wave() const { return thread.index / kWave; }

  // Each wave has its own stretch of the block's entries.
  KILN_DEVICE Offset stretch_start() const {
    return (by_key() ? 0 : thread.block * layout.span) + wave() * (layout.span / kWaves);
  }
  KILN_DEVICE Offset stretch_length() const {
    const Offset start = lesser<Offset>(stretch_start(), layout.entry_count);
    return lesser<Offset>(layout.entry_count - start, layout.span / kWaves);
  }

  struct Item {
    Offset position;
    Entry entry;
    u32 digit;
    bool exists;
  };

  KILN_DEVICE Item read(IndexReader<Layout>& indices, Offset position, bool exists) const {
    Item item{position, {}, kNoDigit, exists};
    if (layout.from_indices) {
      const Offsets<3> at = layout.entries.at(position);
      const Target target = indices.locate(at[kIndex]);
      item.entry = {target.valid ? at[kKey] + target.offset : Offset{layout.key_count}, at[kGrad]};
    } else {
      item.entry = list(args.entries)[position];
    }
    const Offset key = item.entry.key;
    const Offset digit =
        by_key() ? key - first_key() : key >> args.shift & ((1U << layout.digit_bits) - 1);
    if (exists && digit < kSortDigits) item.digit = digit;
    return item;
  }

  // The wave visits the entries at position_of(0) to position_of(count - 1), in order.
  template <u32 unroll, class PositionOf, class Visit>
  KILN_DEVICE void each_entry(Offset count, PositionOf position_of, Visit visit) const {
    IndexReader<Layout> indices(args.indices, layout);
    for (Offset done = 0; done < count; done += unroll * kWave) {
      Item items[unroll];
      KILN_UNROLL
      for (u32 i = 0; i < unroll; ++i) {
        const Offset number = done + i * kWave + thread.index % kWave;
        items[i] = read(indices, position_of(lesser(number, count - 1)), number < count);
      }
      KILN_UNROLL
      for (const Item& item : items) visit(item);
    }
    indices.report();
  }

  // Returns the wave's hits, which only kPlaceByKey counts.
  KILN_DEVICE u32 count() const {
    u32* cursors = shared.cursors[wave()];
    for (u32 digit = thread.index % kWave; digit < kSortDigits; digit += kWave) cursors[digit] = 0;
    if (thread.index == 0) shared.smaller_keys = 0;
    thread.barrier();
    u32 smaller_keys = 0;
    u32 hits = 0;
    const auto position_of = [&](Offset number) { return stretch_start() + number; };
    each_entry<kUnroll>(stretch_length(), position_of, [&](const Item& item) {
      const bool mine = item.digit != kNoDigit;
      if (mine) fetch_add(&cursors[item.digit], 1);
      if (by_key()) {
        smaller_keys += item.exists && item.entry.key < first_key();
        const LaneSet present = thread.ballot(mine);
        const u32 hit = hits + lane_count(present & lanes_below(thread));
        if (mine && hit < kMostHits) shared.hits[wave()][hit] = item.position;
        hits += lane_count(present);
      } else if (layout.from_indices && item.exists) {
        list(args.entries).set(item.position, item.entry);
      }
    });
    if (by_key()) fetch_add(&shared.smaller_keys, smaller_keys);
    thread.barrier();
    return hits;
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
    if (!by_key() && digit >> layout.digit_bits == 0) {
      constexpr u32 kBatch = 16;
      for (Offset first = helper ? kBatch : 0; first < layout.blocks; first += 2 * kBatch) {
        KILN_UNROLL
        for (Offset i = 0; i < kBatch; ++i) {
          const Offset block = lesser<Offset>(first + i, layout.blocks - 1);
          const Offset count = counts()[block * kSortDigits + digit];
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
        counts().set(first_key() + digit, start);
      }
    }
    thread.barrier();
  }

  // Reads the wave's hits again, or its whole stretch if they were too many to note.
  KILN_DEVICE void place(u32 hits) const {
    u32* cursors = shared.cursors[wave()];
    const bool noted = by_key() && hits <= kMostHits;
    const auto position_of = [&](Offset number) {
      return noted ? shared.hits[wave()][number] : stretch_start() + number;
    };
    each_entry<Layout::kPlaceUnroll>(
        noted ? hits : stretch_length(), position_of, [&](const Item& item) {
          const bool mine = item.digit != kNoDigit;
          const LaneSet present = thread.ballot(mine);
          if (present == 0) return;
          const LaneSet peers = peers_of(thread, present, item.digit, layout.digit_bits);
          const u32 rank = lane_count(peers & lanes_below(thread));
          const u32 cursor = mine ? cursors[item.digit] : 0;
          thread.wave_barrier();
          if (mine) {
            if (rank == 0) cursors[item.digit] = cursor + lane_count(peers);
            const Offset place = shared.starts[item.digit] + cursor + rank;
            list(args.sorted).set(place, item.entry);
          }
          thread.wave_barrier();
        });
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const Sort sort{args, layout, shared, thread};
    const u32 hits = sort.count();
    if (layout.pass != kCountDigits) {
      sort.find_starts();
      sort.place(hits);
    } else if (thread.index < kSortDigits) {
      sort.counts().set(thread.block * kSortDigits + thread.index,
                        sort.accumulate_waves(thread.index));
    }
  }
};

}  // namespace kiln
