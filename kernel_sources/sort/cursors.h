// Ranks a block's updates stably: each gets its number among those with the same digit. Each wave
// ranks its own stretch of the updates, and the waves' counts are then added up.
#pragma once

#include "kernel_sources/core/wave.h"

namespace kiln {

constexpr u32 kNoDigit = ~0U;
constexpr u32 kSortWaves = kSortThreads / kWave;

template <class Counter, u32 most_bits>
struct Cursors {
  Counter of_wave[kSortWaves][1U << most_bits];

  // Returns the wave's own row, which needs no barrier.
  KILN_DEVICE Counter* clear(Thread thread) {
    Counter* row = of_wave[thread.index / kWave];
    KILN_UNROLL
    for (u32 first = 0; first < 1U << most_bits; first += kWave)
      row[first + thread.index % kWave] = 0;
    thread.wave_barrier();
    return row;
  }

  // Gives the lanes of each digit the next numbers from its cursor, in order.
  static KILN_DEVICE u32 take(Thread thread, Counter* row, u32 digit) {
    const bool mine = digit != kNoDigit;
    const LaneSet peers = peers_of(thread, thread.ballot(mine), digit, most_bits);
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
    KILN_UNROLL
    for (auto& row : of_wave) {
      const u32 count = row[digit];
      row[digit] = total;
      total += count;
    }
    return total;
  }
};

}  // namespace kiln
