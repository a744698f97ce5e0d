// Sorts a short list in one launch. A block owns kKeys consecutive keys, and its waves share
// the whole list. They first count the updates with each of those keys, and those with smaller
// keys, which tells where each key starts. Then they go over the block's own updates again, and put
// each in its place.
//
// Layout: keys (keys.h); the width and the step of `starts` and of `order`; lists_keys, if each
// update's key goes before its number, which makes an UpdateList (list.h).
#pragma once

#include "kernel_sources/sort/cursors.h"
#include "kernel_sources/sort/keys.h"
#include "kernel_sources/sort/list.h"
#include "kernel_sources/sort/prefix_sum.h"

namespace kiln {

template <class Layout>
struct ShortSort {
  static constexpr u32 kThreads = kSortThreads;
  static constexpr u32 kMostHits = 256;
  static constexpr u32 kKeys = 1U << kShortSortBits;
  using Ranks = Cursors<u32, kShortSortBits>;

  struct Arguments {
    IndexArguments indices;
    void* starts;
    void* order;
    void* keys;
    Bound key_count;
    Bound update_count;
  };
  struct Shared {
    Ranks ranks;
    PrefixSum<kThreads> sums;
    u16 hits[kSortWaves][kMostHits];  // The positions of the updates that are this block's.
    u32 starts[kKeys];
    u32 smaller_keys;
  };

  // The wave visits the updates at position_of(0) to position_of(count - 1), in order. Lanes past
  // the end see a key that belongs to no block.
  template <u32 unroll, class PositionOf, class Visit>
  static KILN_DEVICE void each_update(const Arguments& args, const Layout& layout, Thread thread,
                                      u32 count, PositionOf position_of, Visit visit) {
    KeyReader<Layout> keys(args.indices, layout, args.key_count);
    for (u32 done = 0; done < count; done += unroll * kWave) {
      const u32 first = done + thread.index % kWave;
      Update updates[unroll];
      KILN_UNROLL
      for (u32 i = 0; i < unroll; ++i) {
        const Offset position = position_of(lesser(first + i * kWave, count - 1));
        updates[i] = {keys.key_of(position), position};
      }
      KILN_UNROLL
      for (u32 i = 0; i < unroll; ++i) {
        if (first + i * kWave >= count) updates[i].key = ~Offset{0};
        const Offset digit = updates[i].key - thread.block * kKeys;
        visit(updates[i], digit < kKeys ? static_cast<u32>(digit) : kNoDigit);
      }
    }
    keys.report();
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const u32 wave = thread.index / kWave;
    const u32 stretch = (args.update_count + kThreads - 1) / kThreads * kWave;
    const u32 start = lesser<u32>(wave * stretch, args.update_count);
    const u32 length = lesser<u32>(args.update_count - start, stretch);
    const Offset first_key = thread.block * kKeys;
    u32* cursors = shared.ranks.clear(thread);
    if (thread.index == 0) shared.smaller_keys = 0;
    thread.barrier();

    u32 smaller_keys = 0;
    u32 hits = 0;
    const auto count = [&](Update update, u32 digit) {
      const LaneSet present = thread.ballot(digit != kNoDigit);
      if (digit != kNoDigit) {
        const u32 hit = hits + lane_count(present & lanes_below(thread));
        fetch_add(&cursors[digit], 1);
        if (hit < kMostHits) shared.hits[wave][hit] = update.number;
      }
      hits += lane_count(present);
      smaller_keys += update.key < first_key;
    };
    each_update<Layout::kUnroll>(
        args, layout, thread, length, [&](u32 i) { return start + i; }, count);
    fetch_add(&shared.smaller_keys, smaller_keys);
    thread.barrier();

    const bool speaks = thread.index < kKeys;
    const u32 total = speaks ? shared.ranks.accumulate(thread.index) : 0;
    const u32 place = shared.sums.before(thread, total) + shared.smaller_keys;
    if (speaks) shared.starts[thread.index] = place;
    if (speaks && first_key + thread.index <= args.key_count) {
      NumberList{args.starts, layout.starts_wide != 0, layout.starts_step}.set(
          first_key + thread.index, place);
    }
    thread.barrier();

    // The wave reads its hits again, or its whole stretch if they were too many to note.
    const bool noted = hits <= kMostHits;
    const auto position_of = [&](u32 i) { return noted ? shared.hits[wave][i] : start + i; };
    const NumberList order{args.order, layout.order_wide != 0, layout.order_step};
    const auto put = [&](Update update, u32 digit) {
      const u32 rank = Ranks::take(thread, cursors, digit);
      if (digit == kNoDigit) return;
      const u32 position = shared.starts[digit] + rank;
      order.set(position, update.number);
      if (layout.lists_keys)
        NumberList{args.keys, order.wide, order.step}.set(position, update.key);
    };
    each_update<2>(args, layout, thread, noted ? hits : length, position_of, put);
  }
};

}  // namespace kiln
