// What the two stable sorts share. They order entries by key (their destination), and carry each
// one's source (its offset in the gradient). A bad index gets the key past the last.
//
// Layout: the walk over entries, and entry_count; key_count; span, a block's entries (a multiple
// of its threads); wide (list.h); the indices (indices.h).
#pragma once

#include "kernel_sources/core/indices.h"
#include "kernel_sources/core/wave.h"
#include "kernel_sources/scatter/list.h"

namespace kiln {

constexpr u32 kNoDigit = ~0U;
constexpr u32 kSortWaves = kSortThreads / kWave;

template <class Layout>
KILN_DEVICE Entry read_entry(const Layout& layout, IndexReader<Layout>& indices, Offset position) {
  enum Operand : u32 { kIndex, kGrad, kKey };
  const Offsets<3> at = layout.entries.at(position);
  const Target target = indices.locate(at[kIndex]);
  return {target.valid ? at[kKey] + target.offset : Offset{layout.key_count}, at[kGrad]};
}

// Ranks a block's entries among those with the same digit. Each wave has a stretch of its own.
struct Ranks {
  u32 cursors[kSortWaves][kSortDigits];

  // A wave's own row, which needs no barrier.
  KILN_DEVICE u32* clear(Thread thread) {
    u32* row = cursors[thread.index / kWave];
    for (u32 digit = thread.index % kWave; digit < kSortDigits; digit += kWave) row[digit] = 0;
    thread.wave_barrier();
    return row;
  }

  // Gives the lanes of each digit the next numbers from its cursor, in order.
  static KILN_DEVICE u32 take(Thread thread, u32* row, u32 digit, u32 bits) {
    const bool mine = digit != kNoDigit;
    const LaneSet peers = peers_of(thread, thread.ballot(mine), digit, bits);
    const u32 earlier = lane_count(peers & lanes_below(thread));
    const u32 cursor = mine ? row[digit] : 0;
    thread.wave_barrier();
    if (mine && earlier == 0) row[digit] = cursor + lane_count(peers);
    thread.wave_barrier();
    return cursor + earlier;
  }

  // Turns the waves' counts of a digit into their first ranks, and returns the block's count.
  KILN_DEVICE u32 accumulate(u32 digit) {
    u32 total = 0;
    for (auto& row : cursors) {
      const u32 count = row[digit];
      row[digit] = total;
      total += count;
    }
    return total;
  }
};

// Sums a number over the digits below each, in two levels that are short enough for plain loops.
struct DigitSums {
  static constexpr u32 kGroup = 16;
  Offset values[kSortDigits];
  Offset groups[kSortDigits / kGroup];

  // Thread d speaks for digit d. The whole block must call it.
  KILN_DEVICE Offset below(Thread thread, Offset value) {
    const u32 digit = thread.index;
    if (digit < kSortDigits) values[digit] = value;
    thread.barrier();
    Offset sum = 0;
    if (digit < kSortDigits) {
      KILN_UNROLL
      for (u32 i = 0; i < kGroup; ++i)
        sum += i < digit % kGroup ? values[digit / kGroup * kGroup + i] : 0;
      if (digit % kGroup == kGroup - 1) groups[digit / kGroup] = sum + value;
    }
    thread.barrier();
    KILN_UNROLL
    for (u32 i = 0; i < kSortDigits / kGroup; ++i) sum += i < digit / kGroup ? groups[i] : 0;
    return sum;
  }
};

}  // namespace kiln
