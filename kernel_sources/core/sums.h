// A running sum for each lane of a pack. The order of additions follows from the layout alone,
// never from timing, addresses or unrolling, which is what makes results repeatable.
#pragma once

#include "kernel_sources/core/floats.h"
#include "kernel_sources/core/pack.h"

namespace kiln {

template <class Sum, u32 lanes>
struct Sums {
  using Scratch = Sum[lanes * kBlockThreads];

  Sum of[lanes];

  template <class Float>
  KILN_DEVICE void add(const Pack<typename Float::Bits, lanes>& pack) {
    KILN_UNROLL
    for (u32 lane = 0; lane < lanes; ++lane) of[lane] += Float::widen(pack.get(lane));
  }

  // Adds up `count` threads (a power of two) that lie `spacing` apart, in a tree; this thread is
  // number `member` of them, and number 0 gets the total. The whole block must call it.
  KILN_DEVICE void add_across(Sum* scratch, Thread thread, u32 member, u32 count, u32 spacing) {
    for (u32 half = count / 2; half > 0; half /= 2) {
      if (member >= half && member < 2 * half) {
        KILN_UNROLL
        for (u32 lane = 0; lane < lanes; ++lane)
          scratch[lane * kBlockThreads + thread.index] = of[lane];
      }
      thread.barrier();
      if (member < half) {
        KILN_UNROLL
        for (u32 lane = 0; lane < lanes; ++lane) {
          of[lane] += scratch[lane * kBlockThreads + thread.index + half * spacing];
        }
      }
    }
  }

  template <class Float>
  KILN_DEVICE void write(void* output, Offset row, Offset step, Piece piece) const {
    Pack<typename Float::Bits, lanes> pack{};
    KILN_UNROLL
    for (u32 lane = 0; lane < lanes; ++lane) pack.put(lane, Float::round(of[lane]));
    store(static_cast<typename Float::Bits*>(output) + row, step, piece, pack);
  }

  // A partial sum keeps its precision for the kernel that finishes it.
  template <class Float>
  KILN_DEVICE void write(bool partial, void* output, Offset row, Offset step, Piece piece) const {
    if (partial) {
      write<typename Float::Partial>(output, row, step, piece);
    } else {
      write<Float>(output, row, step, piece);
    }
  }
};

}  // namespace kiln
