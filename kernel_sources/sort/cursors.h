// What the two stable sorts share. They order updates by key (their destination), and carry each
// one's source (its offset in the source). A bad index gets the key past the last.
//
// Layout: the walk over updates; key_count; wide (sort/list.h); the indices (core/indices.h).
#pragma once

#include "kernel_sources/core/indices.h"
#include "kernel_sources/core/wave.h"
#include "kernel_sources/sort/list.h"

namespace kiln {

constexpr u32 kNoDigit = ~0U;
constexpr u32 kSortWaves = kSortThreads / kWave;

template <class Layout>
KILN_DEVICE Update read_update(const Layout& layout, IndexReader<Layout>& indices,
                               Offset position) {
  const auto at = layout.updates.at(position);
  const Pick pick = indices.locate(at[KeyWalk::kIndex]);
  return {pick.valid ? at[KeyWalk::kKey] + pick.offset : Offset{layout.key_count},
          at[KeyWalk::kSource]};
}

// Gives each of a block's updates an ordinal: its number among those with the same digit. Each wave
// counts its own stretch of the updates.
struct Cursors {
  u32 of_wave[kSortWaves][kSortDigits];

  // A wave's own row, which needs no barrier.
  KILN_DEVICE u32* clear(Thread thread) {
    u32* row = of_wave[thread.index / kWave];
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

  // Turns the waves' counts of a digit into their first ordinals, and returns the block's count.
  KILN_DEVICE u32 accumulate(u32 digit) {
    u32 total = 0;
    for (auto& row : of_wave) {
      const u32 count = row[digit];
      row[digit] = total;
      total += count;
    }
    return total;
  }
};

// Sums a number over the digits below each, in two levels that are short enough for plain loops.
struct DigitSums {
  static constexpr u32 kBunch = 16;
  Offset values[kSortDigits];
  Offset bunches[kSortDigits / kBunch];

  // Thread d speaks for digit d. The whole block must call it.
  KILN_DEVICE Offset below(Thread thread, Offset value) {
    const u32 digit = thread.index;
    if (digit < kSortDigits) values[digit] = value;
    thread.barrier();
    Offset sum = 0;
    if (digit < kSortDigits) {
      KILN_UNROLL
      for (u32 i = 0; i < kBunch; ++i)
        sum += i < digit % kBunch ? values[digit / kBunch * kBunch + i] : 0;
      if (digit % kBunch == kBunch - 1) bunches[digit / kBunch] = sum + value;
    }
    thread.barrier();
    KILN_UNROLL
    for (u32 i = 0; i < kSortDigits / kBunch; ++i) sum += i < digit / kBunch ? bunches[i] : 0;
    return sum;
  }
};

}  // namespace kiln
