// Arrays of the cells in which an order-free reduction (order_free.h) works, in shared and in
// global memory. Any thread may change a cell at any time. Reading a whole one needs a barrier, or
// a new launch, after the last change.
#pragma once

#include "kernel_sources/scatter/order_free/order_free.h"

namespace kiln {

constexpr u32 kNoCell = ~0U;

// It has room for `word_count` words, and so for fewer cells if each has several.
template <class Reduction, u32 word_count, u32 count_count>
struct SharedCells {
  static constexpr u32 kWords = Reduction::kWords;

  struct Term {
    u32 cell;
    typename Reduction::Value value;
  };

  union {
    u64 greatest[word_count];
    struct {  // NVIDIA's shared memory adds only 32 bits in one step.
      u32 low[word_count];
      u32 high[word_count];
    } sums;
    struct {  // Unused counts take no room: with one word more, a full tile would exceed its share.
      u64 skipped[count_count > 0 ? word_count : 1];
      u32 of[count_count > 0 ? count_count : 1];
    } counts;
  };

  // Where word number `i` of a cell lies. The first words of all cells come first.
  static KILN_DEVICE u32 place_of(const Reduction& reduction, u32 cell, u32 i) {
    return cell + i * (reduction.words() == 2 ? word_count / 2 : word_count / kWords);
  }

  KILN_DEVICE u32 top(u32 cell) const { return sums.high[cell]; }
  KILN_DEVICE void raise(u32 cell, u32 top) { atomic_max(&sums.high[cell], top); }

  // The top of a cell to which other threads may be adding.
  KILN_DEVICE u32 top_in_use(u32 cell) { return fetch_add(&sums.high[cell], 0); }

  KILN_DEVICE void apply(const Reduction& reduction, u32 cell, const Addend<kWords>& addend,
                         u32 terms = 1) {
    if (reduction.counted()) fetch_add(&counts.of[cell], terms);
    if (!reduction.adds()) return atomic_max(&greatest[cell], addend.words[0]);
    if (addend.marks != 0) return atomic_or(&sums.low[cell], addend.marks);
    KILN_UNROLL
    for (u32 i = 0; i < kWords; ++i) {
      if (i > 0 && addend.words[i] == 0) continue;
      const u32 place = place_of(reduction, cell, i);
      const auto part = static_cast<u32>(addend.words[i]);
      const u32 carry = fetch_add(&sums.low[place], part) + part < part;
      fetch_add(&sums.high[place], static_cast<u32>(addend.words[i] >> 32) + carry);
    }
  }

  // The whole block must call it, on cells that have no claims yet.
  template <u32 depth>
  KILN_DEVICE void apply_all(const Reduction& reduction, Thread thread,
                             const Term (&terms)[depth]) {
    u32 tops[depth]{};
    if (reduction.claims()) {
      KILN_UNROLL
      for (const Term& term : terms) {
        if (term.cell != kNoCell) raise(term.cell, reduction.claim(term.value));
      }
      thread.barrier();
      KILN_UNROLL
      for (u32 i = 0; i < depth; ++i) {
        if (terms[i].cell != kNoCell) tops[i] = top(terms[i].cell);
      }
      thread.barrier();
    }
    KILN_UNROLL
    for (u32 i = 0; i < depth; ++i) {
      if (terms[i].cell == kNoCell) continue;
      apply(reduction, terms[i].cell, reduction.encode(terms[i].value, tops[i]));
    }
  }

  KILN_DEVICE Cell<kWords> read(const Reduction& reduction, u32 cell) const {
    Cell<kWords> all{{}, reduction.counted() ? counts.of[cell] : 0};
    if (!reduction.adds()) {
      all.words[0] = greatest[cell];
      return all;
    }
    KILN_UNROLL
    for (u32 i = 0; i < kWords; ++i) {
      const u32 place = place_of(reduction, cell, i);
      if (i < reduction.words()) all.words[i] = sums.low[place] | u64{sums.high[place]} << 32;
    }
    return all;
  }

  KILN_DEVICE void clear(const Reduction& reduction, u32 cell) {
    if (reduction.counted()) counts.of[cell] = 0;
    if (!reduction.adds()) {
      greatest[cell] = 0;
      return;
    }
    KILN_UNROLL
    for (u32 i = 0; i < kWords; ++i) {
      const u32 place = place_of(reduction, cell, i);
      if (i < reduction.words()) sums.low[place] = sums.high[place] = 0;
    }
  }
};

// With room for this many cells, whatever their words.
template <class Reduction, u32 cells, class Layout>
using SharedCellsFor = SharedCells<Reduction, cells * Layout::kWords, cells * Layout::kMayCount>;

// The first words of all cells come first, then any further words, then any counts.
template <class Reduction>
struct GlobalCells {
  static constexpr u32 kWords = Reduction::kWords;

  Reduction reduction;
  u64* words;
  u64 capacity;

  // Other threads may be raising it, or adding below it. A stale top costs only a needless raise.
  KILN_DEVICE u32 top(u32 cell) const {
#ifdef KILN_VERIFY
    return atomic_load(&halves(cell)[1]);
#else
    return halves(cell)[1];
#endif
  }
  KILN_DEVICE void raise(u32 cell, u32 top) const { global_max(&halves(cell)[1], top); }

  KILN_DEVICE void apply(u32 cell, const Addend<kWords>& addend) const {
    if (addend.marks != 0) global_or(&halves(cell)[0], addend.marks);
    Cell<kWords> single{{}, 1};
    KILN_UNROLL
    for (u32 i = 0; i < kWords; ++i) single.words[i] = addend.words[i];
    merge(cell, single);
  }

  // `other` must have no claim and no marks.
  KILN_DEVICE void merge(u32 cell, const Cell<kWords>& other) const {
    if (reduction.counted()) fetch_add(&counts()[cell], other.count);
    if (!reduction.adds()) return global_max(&words[cell], other.words[0]);
    KILN_UNROLL
    for (u32 i = 0; i < kWords; ++i) {
      if (other.words[i] != 0) atomic_add(&words[i * capacity + cell], other.words[i]);
    }
  }

  KILN_DEVICE Cell<kWords> read(u32 cell) const {
    Cell<kWords> all{{}, reduction.counted() ? counts()[cell] : 0};
    KILN_UNROLL
    for (u32 i = 0; i < kWords; ++i) {
      if (i < reduction.words()) all.words[i] = words[i * capacity + cell];
    }
    return all;
  }

  // Where the workspace goes on.
  KILN_DEVICE u32* end() const { return counts() + (reduction.counted() ? capacity : 0); }

  KILN_DEVICE u32* halves(u32 cell) const { return reinterpret_cast<u32*>(words + cell); }
  KILN_DEVICE u32* counts() const {
    return reinterpret_cast<u32*>(words + reduction.words() * capacity);
  }
};

}  // namespace kiln
