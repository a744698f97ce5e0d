// Cooperation among the lanes of one wave. Every lane must make each call.
#pragma once

#include "kernel_sources/core/prelude.h"

namespace kiln {

// The Shared of a kernel that needs none. The host lets its lanes meet only if it is not empty.
template <bool lanes_meet>
struct NothingShared {};
template <>
struct NothingShared<true> {
  u32 unused;
};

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

// The sum of this lane's number and those of the lanes below it.
template <class Number>
KILN_DEVICE Number running_sum(Thread thread, Number number) {
  const u32 lane = thread.index % kWave;
  KILN_UNROLL
  for (u32 apart = 1; apart < kWave; apart *= 2) {
    const Number below = shuffle(thread, number, (lane - apart) % kWave);
    number += lane >= apart ? below : 0;
  }
  return number;
}

// The first lane whose number is above `wanted`. Numbers must not fall from lane to lane, and one
// of the first `lanes`, a power of two, must be above it.
KILN_DEVICE u32 first_above(Thread thread, u32 number, u32 lanes, u32 wanted) {
  u32 lane = 0;
  for (u32 step = lanes / 2; step > 0; step /= 2) {
    lane += thread.shuffle(number, lane + step - 1) <= wanted ? step : 0;
  }
  return lane;
}

}  // namespace kiln
