// Scatters single elements, or narrow slices, from the lists (bins.h) that bin_terms.h has made. A
// block takes one bin of a row, with a cell in shared memory for each element, and applies the
// bin's terms with atomics, which an order-free reduction (order_free.h) makes repeatable. It goes
// over them twice if that has claims.
//
// A wave takes `share` lists at a time. Their parts for this bin differ in length, so it numbers
// their terms through, and each lane reads every kWave-th, kDepth at a time.
//
// Layout: bins (bins.h); share; an order-free reduction; cell_count, for a bin, with room for
// kCells counts and kCellWords words; row_length; the walk over the output's elements.
#pragma once

#include "kernel_sources/core/wave.h"
#include "kernel_sources/scatter/order_free/bins.h"
#include "kernel_sources/scatter/order_free/cells.h"

namespace kiln {

template <class Output, class Layout>
struct ScatterBinned {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kDepth = Layout::kDepth;
  static constexpr u32 kWrites = Layout::kWrites;  // Whose old values a thread reads together.
  using Reduction = OrderFree<typename Output::Partial, Output, Layout>;
  using Term = BinnedTerm<typename Reduction::Value>;

  struct Arguments {
    BinLists<typename Reduction::Value> lists;
    typename Output::Bits* output;
  };
  using Shared = SharedCells<Reduction, Layout::kCellWords, Layout::kCells * Layout::kMayCount>;

  const Arguments& args;
  const Layout& layout;
  Shared& cells;
  Thread thread;
  Offset row;
  u32 bin;
  Reduction reduction{{layout}};

  // The bin's part of one list.
  struct Part {
    u32 start;
    u32 end;
  };

  KILN_DEVICE u32 lane() const { return thread.index % kWave; }
  KILN_DEVICE u32 share() const { return lesser<u32>(layout.share, kWave); }
  KILN_DEVICE u64 list_of(Offset section) const {
    return u64{row} * Offset{args.lists.sections} + section;
  }

  KILN_DEVICE Part part_of(Offset section) const {
    if (lane() >= share() || section >= args.lists.sections) return {};
    const u16* starts = args.lists.starts + list_of(section) * (layout.bins + 1) + bin;
    return {starts[0], starts[1]};
  }

  KILN_DEVICE void visit(const Term& term, bool claiming) const {
    if (claiming) return cells.raise(term.cell(), reduction.claim(term.value));
    const u32 top = reduction.claims() ? cells.top_in_use(term.cell()) : 0;
    cells.apply(reduction, term.cell(), reduction.encode(term.value, top), term.count());
  }

  // Each lane has a part of its own, of the lists that follow `first`.
  KILN_DEVICE void visit_parts(const Term* first, Part part, bool claiming) const {
    const u32 end = running_sum(thread, part.end - part.start);
    const u32 count = thread.shuffle(end, kWave - 1);
    const u32 shift =
        lane() * layout.section + part.end - end;  // From a term's number to its place.
    for (u32 done = 0; done < count; done += kDepth * kWave) {
      Term terms[kDepth];
      KILN_UNROLL
      for (u32 i = 0; i < kDepth; ++i) {
        const u32 number = lesser(done + i * kWave + lane(), count - 1);
        terms[i] = first[number + thread.shuffle(shift, first_above(thread, end, share(), number))];
      }
      KILN_UNROLL
      for (u32 i = 0; i < kDepth; ++i) {
        if (done + i * kWave + lane() < count) visit(terms[i], claiming);
      }
    }
  }

  KILN_DEVICE Offset first_section() const { return thread.index / kWave * share(); }

  KILN_DEVICE void visit_all(Part part, bool claiming) const {
    const u32 step = kThreads / kWave * share();
    for (Offset section = first_section(); section < args.lists.sections; section += step) {
      const Part next = part_of(section + step + lane());
      visit_parts(args.lists.terms + list_of(section) * layout.section, part, claiming);
      part = next;
    }
  }

  KILN_DEVICE void write(u32 first_cell) const {
    Total<typename Reduction::Base> totals[kWrites];
    typename Output::Bits* slots[kWrites];
    typename Output::Bits old[kWrites];
    KILN_UNROLL
    for (u32 i = 0; i < kWrites; ++i) {
      const u32 cell = first_cell + i * kThreads;
      const u32 key = BinPlace{bin, cell}.key(layout);
      totals[i] = reduction.decode(cells.read(reduction, cell));
      const bool written = key < layout.row_length && totals[i].changes_slot(reduction);
      const auto at = layout.elements.at(row * layout.row_length + key);
      slots[i] = written ? args.output + at[OutputWalk::kOffset] : nullptr;
      old[i] = written && layout.start == kFromSelf ? *slots[i] : 0;
    }
    KILN_UNROLL
    for (u32 i = 0; i < kWrites; ++i) {
      if (slots[i]) *slots[i] = reduction.result(old[i], totals[i].value, totals[i].count);
    }
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& cells,
                              Thread thread) {
    const auto [row, bin] = divide(thread.block, layout.bins);
    const ScatterBinned block{args, layout, cells, thread, row, static_cast<u32>(bin)};
    const Part part = block.part_of(block.first_section() + block.lane());
    for (u32 cell = thread.index; cell < layout.cell_count; cell += kThreads) {
      cells.clear(block.reduction, cell);
    }
    thread.barrier();
    if (block.reduction.claims()) {
      block.visit_all(part, true);
      thread.barrier();
    }
    block.visit_all(part, false);
    thread.barrier();
    for (u32 cell = thread.index; cell < layout.cell_count; cell += kWrites * kThreads) {
      block.write(cell);
    }
  }
};

}  // namespace kiln
