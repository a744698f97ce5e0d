// Sorts a short list in one launch. A block owns kSortDigits consecutive keys, and its waves share
// the whole list. They first count the updates with each of those keys, and those with smaller
// keys, which tells where each key starts. Then they go over the block's own updates again, and put
// each in its place.
//
// Layout: see cursors.h.
#pragma once

#include "kernel_sources/sort/cursors.h"

namespace kiln {

template <class Layout>
struct ShortSort {
  static constexpr u32 kThreads = kSortThreads;
  static constexpr u32 kMostHits = 256;

  struct Arguments {
    IndexArguments indices;
    u64* sorted;
    void* starts;
    Bound update_count;
  };
  struct Shared {
    Cursors cursors;
    DigitSums sums;
    u16 hits[kSortWaves][kMostHits];  // The positions of the updates that are this block's.
    u32 starts[kSortDigits];
    u32 smaller_keys;
  };

  // The wave visits the updates at position_of(0) to position_of(count - 1), in order. Lanes past
  // the end see a key that belongs to no block.
  template <u32 unroll, class PositionOf, class Visit>
  static KILN_DEVICE void each_update(const Arguments& args, const Layout& layout, Thread thread,
                                      u32 count, PositionOf position_of, Visit visit) {
    IndexReader<Layout> indices(args.indices, layout);
    for (u32 done = 0; done < count; done += unroll * kWave) {
      const u32 first = done + thread.index % kWave;
      Update updates[unroll];
      KILN_UNROLL
      for (u32 i = 0; i < unroll; ++i) {
        updates[i] =
            read_update(layout, indices, position_of(lesser(first + i * kWave, count - 1)));
      }
      KILN_UNROLL
      for (u32 i = 0; i < unroll; ++i) {
        if (first + i * kWave >= count) updates[i].key = ~Offset{0};
        const Offset digit = updates[i].key - thread.block * kSortDigits;
        visit(first + i * kWave, updates[i],
              digit < kSortDigits ? static_cast<u32>(digit) : kNoDigit);
      }
    }
    indices.report();
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const u32 wave = thread.index / kWave;
    const u32 stretch = (args.update_count + kThreads - 1) / kThreads * kWave;
    const u32 start = lesser<u32>(wave * stretch, args.update_count);
    const u32 length = lesser<u32>(args.update_count - start, stretch);
    const Offset first_key = thread.block * kSortDigits;
    u32* cursors = shared.cursors.clear(thread);
    if (thread.index == 0) shared.smaller_keys = 0;
    thread.barrier();

    u32 smaller_keys = 0;
    u32 hits = 0;
    const auto count = [&](u32 number, Update update, u32 digit) {
      const LaneSet present = thread.ballot(digit != kNoDigit);
      if (digit != kNoDigit) {
        const u32 hit = hits + lane_count(present & lanes_below(thread));
        fetch_add(&cursors[digit], 1);
        if (hit < kMostHits) shared.hits[wave][hit] = start + number;
      }
      hits += lane_count(present);
      smaller_keys += update.key < first_key;
    };
    each_update<Layout::kUnroll>(
        args, layout, thread, length, [&](u32 i) { return start + i; }, count);
    fetch_add(&shared.smaller_keys, smaller_keys);
    thread.barrier();

    const bool speaks = thread.index < kSortDigits;
    const u32 total = speaks ? shared.cursors.accumulate(thread.index) : 0;
    const u32 place = shared.smaller_keys + shared.sums.below(thread, total);
    if (speaks) shared.starts[thread.index] = place;
    if (speaks && first_key + thread.index <= layout.key_count) {
      NumberList{args.starts, layout.wide != 0}.set(first_key + thread.index, place);
    }
    thread.barrier();

    // The wave reads its hits again, or its whole stretch if they were too many to note.
    const bool noted = hits <= kMostHits;
    const auto position_of = [&](u32 i) { return noted ? shared.hits[wave][i] : start + i; };
    each_update<2>(
        args, layout, thread, noted ? hits : length, position_of,
        [&](u32, Update update, u32 digit) {
          const u32 ordinal = Cursors::take(thread, cursors, digit, kSortDigitBits);
          if (digit != kNoDigit)
            UpdateList{args.sorted, layout.wide != 0}.set(shared.starts[digit] + ordinal, update);
        });
  }
};

}  // namespace kiln
