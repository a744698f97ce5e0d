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

template <class T>
KILN_DEVICE T shuffle(Thread thread, T value, u32 lane) {
  if constexpr (sizeof(T) == 4) {
    return bit_cast<T>(thread.shuffle(bit_cast<u32>(value), lane));
  } else {
    const auto bits = bit_cast<u64>(value);
    const u64 low = thread.shuffle(static_cast<u32>(bits), lane);
    const u64 high = thread.shuffle(bits >> 32, lane);
    return bit_cast<T>(low | high << 32);
  }
}

}  // namespace kiln
