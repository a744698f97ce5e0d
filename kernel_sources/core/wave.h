// Cooperation among the lanes of one wave. Every lane must make each call.
#pragma once

#include "kernel_sources/core/prelude.h"

namespace kiln {

KILN_DEVICE LaneSet lanes_below(Thread thread) { return (LaneSet{1} << thread.index % kWave) - 1; }

// The lanes among `candidates` whose key, a number of `bits` bits, equals this lane's.
KILN_DEVICE LaneSet peers_of(Thread thread, LaneSet candidates, u32 key, u32 bits) {
  for (u32 bit = 0; bit < bits; ++bit) {
    const bool set = (key & 1U << bit) != 0;
    const LaneSet votes = thread.ballot(set);
    candidates &= set ? votes : ~votes;
  }
  return candidates;
}

KILN_DEVICE float shuffle(Thread thread, float value, u32 lane) {
  return bit_cast<float>(thread.shuffle(bit_cast<u32>(value), lane));
}

KILN_DEVICE double shuffle(Thread thread, double value, u32 lane) {
  const auto bits = bit_cast<u64>(value);
  const u64 low = thread.shuffle(static_cast<u32>(bits), lane);
  const u64 high = thread.shuffle(bits >> 32, lane);
  return bit_cast<double>(low | high << 32);
}

// Gives the lowest of `peers` the sum of their values. Each lane points at the next peer and
// doubles its reach every round, so a whole wave of equal keys takes log2(kWave) rounds.
template <class Sum>
KILN_DEVICE Sum sum_of_peers(Thread thread, LaneSet peers, Sum value) {
  const LaneSet above = peers & ~lanes_below(thread) << 1;
  u32 next = above != 0 ? lowest_lane(above) : kWave;
  while (thread.ballot(next != kWave) != 0) {
    const Sum theirs = shuffle(thread, value, next % kWave);
    const u32 their_next = thread.shuffle(next, next % kWave);
    if (next != kWave) {
      value += theirs;
      next = their_next;
    }
  }
  return value;
}

}  // namespace kiln
