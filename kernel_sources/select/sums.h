// A running sum for each element of a pack. The order of additions follows from the layout alone,
// never from timing, addresses or unrolling, which is what makes results repeatable.
#pragma once

#include "kernel_sources/core/floats.h"
#include "kernel_sources/core/pack.h"

namespace kiln {

template <class Sum, u32 length>
struct Sums {
  using Scratch = Sum[length * kBlockThreads];

  Sum of[length];

  template <class Float>
  KILN_DEVICE void add(const Pack<typename Float::Bits, length>& pack) {
    KILN_UNROLL
    for (u32 i = 0; i < length; ++i) of[i] += Float::widen(pack.get(i));
  }

  // Adds up `count` threads (a power of two) that lie `spacing` apart, in a tree; this thread is
  // number `member` of them, and number 0 gets the total. The whole block must call it.
  KILN_DEVICE void add_across(Sum* scratch, Thread thread, u32 member, u32 count, u32 spacing) {
    for (u32 half = count / 2; half > 0; half /= 2) {
      if (member >= half && member < 2 * half) {
        KILN_UNROLL
        for (u32 i = 0; i < length; ++i) scratch[i * kBlockThreads + thread.index] = of[i];
      }
      thread.barrier();
      if (member < half) {
        KILN_UNROLL
        for (u32 i = 0; i < length; ++i) {
          of[i] += scratch[i * kBlockThreads + thread.index + half * spacing];
        }
      }
    }
  }

  template <class Float>
  KILN_DEVICE void write(void* output, Offset row, Offset step, Piece piece) const {
    Pack<typename Float::Bits, length> pack{};
    KILN_UNROLL
    for (u32 i = 0; i < length; ++i) pack.put(i, Float::round(of[i]));
    store(static_cast<typename Float::Bits*>(output) + row, step, piece, pack);
  }

  // A partial sum keeps its precision for the launch that finishes it.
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
