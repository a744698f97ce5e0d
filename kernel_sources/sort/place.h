// The last launch of a radix sort's pass (radix.h). The tile is ordered in shared memory first,
// because scattered stores are several times slower.
//
// Layout: as in radix.h.
#pragma once

#include "kernel_sources/core/batches.h"
#include "kernel_sources/sort/cursors.h"
#include "kernel_sources/sort/prefix_sum.h"
#include "kernel_sources/sort/radix.h"

namespace kiln {

template <class Layout>
struct RadixPlace {
  static constexpr u32 kThreads = kSortThreads;
  static constexpr u32 kDepth = Layout::kDepth;
  using Ranks = Cursors<u16, kMostDigitBits>;

  using Arguments = RadixArguments;
  struct Shared {
    union {
      Ranks ranks;
      Offset exchanged[kDepth * kThreads];
    };
    PrefixSum<kThreads> in_list;
    PrefixSum<kThreads> in_tile;
    u16 tile_starts[kThreads];
    Offset moves[kThreads];  // From a digit's places in the ordered tile to those in the list.
  };

  // How often a digit occurs in all tiles, and in those before this block's.
  struct Occurrences {
    Offset total = 0;
    Offset earlier = 0;
  };

  static KILN_DEVICE bool was_sorted(const DigitTable& table, const Layout& layout, Thread thread) {
    if (!layout.is_first) return *table.was_sorted != 0;
    bool sorted = true;
    if (table.is_scanned()) {
      sorted = NumberList{table.totals, layout.wide != 0}[table.digits()] == 0;
    } else {
      const NumberList counts{table.counts, layout.wide != 0};
      for (Offset tile = thread.index % kWave; tile < table.tiles; tile += kWave) {
        sorted &= counts[table.at(tile, table.digits())] == 0;
      }
      sorted = thread.ballot(!sorted) == 0;
    }
    if (thread.block == 0 && thread.index == 0) *table.was_sorted = sorted;
    return sorted;
  }

  static KILN_DEVICE Occurrences occurrences_of(u32 digit, const DigitTable& table,
                                                const Layout& layout, Offset own_tile) {
    const NumberList counts{table.counts, layout.wide != 0};
    if (digit >= table.digits()) return {};
    if (table.is_scanned()) {
      return {NumberList{table.totals, counts.wide}[digit], counts[table.at(own_tile, digit)]};
    }
    Occurrences found;
    visit_in_batches<16>(
        0, table.tiles, [&](Offset tile) { return counts[table.at(tile, digit)]; },
        [&](Offset tile, Offset count) {
          found.total += count;
          found.earlier += tile < own_tile ? count : 0;
        });
    return found;
  }

  // Sends one member of each update to its rank. Thread t gets ranks t, t + kThreads and so on.
  static KILN_DEVICE void exchange(Update (&updates)[kDepth], Offset Update::*member,
                                   const u32 (&ranks)[kDepth], u32 length, Shared& shared,
                                   Thread thread) {
    thread.barrier();
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      if (ranks[i] < length) shared.exchanged[ranks[i]] = updates[i].*member;
    }
    thread.barrier();
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      updates[i].*member = shared.exchanged[lesser(i * kThreads + thread.index, length - 1)];
    }
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    if (was_sorted(args.table, layout, thread)) return;
    RadixTile<Layout> tile(args, layout, thread);
    Update updates[kDepth];
    tile.read(updates);
    const Occurrences own_digit = occurrences_of(thread.index, args.table, layout, thread.block);

    const auto digit_at = [&](u32 i) {
      return tile.place_of(i) < tile.length ? tile.digit_of(updates[i].key) : kNoDigit;
    };
    u32 ranks[kDepth]{};
    u16* cursors = shared.ranks.clear(thread);
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      if (i < layout.depth) ranks[i] = Ranks::take(thread, cursors, digit_at(i));
    }
    const Offset start = shared.in_list.before(thread, own_digit.total) + own_digit.earlier;
    const Offset tile_start = shared.in_tile.before(thread, shared.ranks.accumulate(thread.index));
    shared.tile_starts[thread.index] = tile_start;
    shared.moves[thread.index] = start - tile_start;
    thread.barrier();
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      const u32 digit = digit_at(i);
      ranks[i] = digit == kNoDigit ? ~0U : shared.tile_starts[digit] + cursors[digit] + ranks[i];
    }

    exchange(updates, &Update::key, ranks, tile.length, shared, thread);
    exchange(updates, &Update::number, ranks, tile.length, shared, thread);
    const UpdateList sorted{args.sorted, layout.wide != 0};
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      const u32 rank = i * kThreads + thread.index;
      if (rank < tile.length)
        sorted.set(shared.moves[tile.digit_of(updates[i].key)] + rank, updates[i]);
    }
  }
};

}  // namespace kiln
