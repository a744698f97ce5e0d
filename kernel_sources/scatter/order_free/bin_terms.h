// Makes the list (bins.h) of one section of a row's terms, of which each thread reads kDepth.
//
// A frequent key would leave its bin's block with most of the work, so repeats are reduced first.
// Keys are hashed to `seats`, and the last term at a seat leads it. The others there with its key
// join it through a cell (order_free.h), and the rest are listed as they are. A frequent key is the
// likeliest to lead, and none of this depends on timing.
//
// Layout: bins (bins.h); seats; an order-free reduction; walks over outer rows and over the terms
// of one; the indices (core/indices.h).
#pragma once

#include "kernel_sources/core/hash.h"
#include "kernel_sources/core/indices.h"
#include "kernel_sources/scatter/order_free/bins.h"
#include "kernel_sources/scatter/order_free/cells.h"
#include "kernel_sources/sort/prefix_sum.h"

namespace kiln {

template <class Source, class Output, class Layout>
struct BinTerms : KeyWalk {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kDepth = Layout::kDepth;
  static constexpr u32 kSeats = kDepth * kThreads / 2;
  static constexpr u32 kBinsEach = Layout::kBinsEach;  // Odd, to keep threads in different banks.
  using Reduction = OrderFree<Source, Output, Layout>;
  using Value = typename Reduction::Value;
  using Cells = SharedCellsFor<Reduction, kSeats, Layout>;

  struct Arguments {
    IndexArguments indices;
    const typename Source::Bits* source;
    BinLists<Value> lists;
    Bound row_terms;
  };
  struct Shared {
    union {
      struct {
        Cells cells;
        u32 leaders[kSeats];
      } seats;
      BinnedTerm<Value> list[kDepth * kThreads];
    };
    u32 starts[kBinsEach * kThreads];
    PrefixSum<kThreads, u32> sums;
  };

  struct Term {
    u32 key;
    u32 count;  // 0 if it is not to be listed.
    Value value;
  };

  const Arguments& args;
  const Layout& layout;
  Shared& shared;
  Thread thread;
  Reduction reduction{{layout}};

  KILN_DEVICE u32 position_of(u32 turn) const { return turn * kThreads + thread.index; }

  KILN_DEVICE void read(Term (&terms)[kDepth]) const {
    IndexReader<Layout> indices(args.indices, layout);
    const auto [row, section] = divide(thread.block, args.lists.sections);
    const auto first = layout.rows.at(row);
    const Offset count = args.row_terms;
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      const Offset item = section * layout.section + position_of(i);
      const Offsets<kOperands> at = layout.terms.at(lesser(item, count - 1));
      const Pick pick = indices.locate(first[kIndex] + at[kIndex]);
      terms[i] = {static_cast<u32>(at[kKey] + pick.offset),
                  pick.valid && item < count && i * kThreads < layout.section,
                  reduction.value_of(args.source[first[kSource] + at[kSource]], at[kPosition])};
    }
    for (u32 seat = thread.index; seat < layout.seats; seat += kThreads) {
      shared.seats.leaders[seat] = 0;
      shared.seats.cells.clear(reduction, seat);
    }
    KILN_UNROLL
    for (u32 i = 0; i < kBinsEach; ++i) shared.starts[position_of(i)] = 0;
    indices.report();
  }

  // Keys at one seat differ in their quotient, which has 16 bits. A bid has the position above it.
  struct Bid {
    u32 seat;
    u32 word;
  };

  KILN_DEVICE Bid bid_of(u32 key, u32 turn) const {
    const auto quotient = static_cast<u32>(divide(key, layout.seats).quotient);
    return {(key + mixed(quotient)) & static_cast<u32>(layout.seats - 1),
            position_of(turn) << 16 | quotient};
  }

  KILN_DEVICE void reduce_repeats(Term (&terms)[kDepth]) const {
    auto& [cells, leaders] = shared.seats;
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      const Bid bid = bid_of(terms[i].key, i);
      if (terms[i].count != 0) atomic_max(&leaders[bid.seat], bid.word);
    }
    thread.barrier();

    typename Cells::Term joining[kDepth];
    u32 leading = 0;
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      const Bid bid = bid_of(terms[i].key, i);
      const u32 difference = terms[i].count != 0 ? leaders[bid.seat] ^ bid.word : ~0U;
      const bool joins = difference != 0 && static_cast<u16>(difference) == 0;
      joining[i] = {joins ? bid.seat : kNoCell, terms[i].value};
      leading |= u32{difference == 0} << i;
      if (joins) terms[i].count = 0;
    }
    cells.apply_all(reduction, thread, joining);
    thread.barrier();

    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      if ((leading >> i & 1) == 0) continue;
      const auto cell = cells.read(reduction, bid_of(terms[i].key, i).seat);
      terms[i].count += cell.count;
      if (cell.words[0] == 0) continue;
      terms[i].value = reduction.combine(reduction.decode(cell).value, terms[i].value);
    }
  }

  // Through shared memory, so that the list is written in whole cache lines.
  KILN_DEVICE void list(const Term (&terms)[kDepth]) const {
    u32 ordinals[kDepth]{};
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      if (terms[i].count == 0) continue;
      ordinals[i] = fetch_add(&shared.starts[BinPlace::of(layout, terms[i].key).bin], 1);
    }
    thread.barrier();
    shared.sums.template accumulate<kBinsEach>(thread, shared.starts);
    thread.barrier();
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      if (terms[i].count == 0) continue;
      const auto [bin, cell] = BinPlace::of(layout, terms[i].key);
      shared.list[shared.starts[bin] + ordinals[i]] =
          BinnedTerm<Value>::of(terms[i].value, cell, terms[i].count);
    }
    thread.barrier();

    const u32 bins = layout.bins;
    u16* starts = args.lists.starts + u64{thread.block} * (bins + 1);
    BinnedTerm<Value>* list = args.lists.terms + u64{thread.block} * layout.section;
    KILN_UNROLL
    for (u32 i = 0; i < kBinsEach; ++i) {
      if (position_of(i) <= bins) starts[position_of(i)] = shared.starts[position_of(i)];
    }
    const u32 length = shared.starts[bins];
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      if (position_of(i) < length) list[position_of(i)] = shared.list[position_of(i)];
    }
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const BinTerms block{{}, args, layout, shared, thread};
    Term terms[kDepth];
    block.read(terms);
    thread.barrier();
    block.reduce_repeats(terms);
    block.list(terms);
  }
};

}  // namespace kiln
