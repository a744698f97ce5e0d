// Scatters many slices into a table of few destinations. A block takes one strip (segments/slice.h)
// of a batch, and each of its teams keeps a private copy of that strip of the table in shared
// memory. The teams take updates in turn and apply them to their own copies, so repeats never
// collide. At the end the copies are combined in order. Many updates are split among blocks
// (merge.h).
//
// Layout: a reduction; a slice; walks over batches, updates and destinations; copies in a block;
// splits; the indices (core/indices.h).
#pragma once

#include "kernel_sources/core/indices.h"
#include "kernel_sources/scatter/merge.h"
#include "kernel_sources/segments/slice.h"

namespace kiln {

template <class Source, class Output, class Layout>
struct ScatterTable : ScatterWalk {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kPackLength = Layout::kPackLength;
  static constexpr u32 kUnroll = Layout::kUnroll;
  using OwnReduction = Reduction<Source, Output, Layout>;
  using Value = typename Source::Sum;
  using Term = typename Source::Bits;

  struct Arguments {
    IndexArguments indices;
    const Term* source;
    Bound update_count;
    Bound span;  // The updates of a split.
    Results<OwnReduction> results;
  };
  struct Shared {
    Value table[Layout::kValues];
  };

  const Arguments& args;
  const Layout& layout;
  Value* table;
  Offsets<kOperands> batch;
  OwnReduction reduction{layout};

  // Each thread has a pack of values for each destination, and after it perhaps their count.
  KILN_DEVICE u32 values_in_pack() const { return layout.pack_length + !reduction.writes_all(); }

  // Neighbouring owners have neighbouring values, and so use different memory banks.
  KILN_DEVICE Value& value_at(u32 destination, u32 element, u32 owner) const {
    return table[(destination * values_in_pack() + element) * layout.copies * layout.width + owner];
  }

  KILN_DEVICE void clear(Thread thread) const {
    const u32 owners = layout.copies * layout.width;
    const u32 count = layout.destination_count * values_in_pack() * owners;
    for (u32 i = thread.index; i < count; i += kThreads) {
      const bool counts =
          !reduction.writes_all() && i / owners % values_in_pack() == layout.pack_length;
      table[i] = counts ? 0 : reduction.identity();
    }
  }

  KILN_DEVICE void apply(u32 owner, u32 destination, const Pack<Term, kPackLength>& pack,
                         u32 update) const {
    if (!reduction.writes_all()) ++value_at(destination, layout.pack_length, owner);
    KILN_UNROLL
    for (u32 element = 0; element < kPackLength; ++element) {
      if (element >= layout.pack_length) continue;
      Value& value = value_at(destination, element, owner);
      value = reduction.combine(value, reduction.value_of(pack.get(element), update));
    }
  }

  KILN_DEVICE void apply_updates(u32 owner, const Column& column, Offset first, Offset end) const {
    IndexReader<Layout> indices(args.indices, layout);
    const Piece piece = column.piece(layout);
    const Term* source = args.source + (batch[kSource] + column.row[Column::kSource]);
    const bool aligned = kPackLength > 1 && !layout.ragged && are_aligned(args.source);
    for (; first < end; first += kUnroll * layout.copies) {
      const auto update_at = [&](u32 i) {
        return layout.updates.at(lesser<Offset>(first + i * layout.copies, end - 1));
      };
      Pack<Term, kPackLength> packs[kUnroll];
      load_together<Layout>(aligned, [&](auto whole) {
        KILN_UNROLL
        for (u32 i = 0; i < kUnroll; ++i) {
          packs[i] =
              load<kPackLength>(source + update_at(i)[kSource], layout.source_step, piece, whole);
        }
      });
      Pick picks[kUnroll];
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i)
        picks[i] = indices.locate(batch[kIndex] + update_at(i)[kIndex]);
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        const Offset update = first + i * layout.copies;
        if (picks[i].valid && update < end) apply(owner, picks[i].offset, packs[i], update);
      }
    }
    indices.report();
  }

  KILN_DEVICE void write(Offset split, u32 destination, u32 position, const Column& column) const {
    Totals<OwnReduction, kPackLength> totals(reduction);
    for (u32 copy = 0; copy < layout.copies; ++copy) {
      const u32 owner = copy * layout.width + position;
      const Value count =
          reduction.writes_all() ? 0 : value_at(destination, layout.pack_length, owner);
      totals.extend(reduction, static_cast<u32>(count), [&](u32 element) {
        return element < layout.pack_length ? value_at(destination, element, owner) : 0;
      });
    }
    const Piece piece = column.piece(layout);
    const Offset row = batch[kOutput] + layout.destinations.at(destination)[OutputWalk::kOffset] +
                       column.row[Column::kOutput];
    if (layout.partial) {
      args.results.write_partial(reduction, split, row, piece, totals);
    } else if (totals.count != 0 || reduction.writes_all()) {
      auto* slots = args.results.output + row;
      totals.write(reduction, slots, layout.output_step, piece,
                   totals.read_old(reduction, slots, layout.output_step, piece));
    }
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const auto [rest, strip] = divide(thread.block, layout.strips);
    const auto [batch, split] = divide(rest, layout.splits);
    const auto [copy, position] = divide(thread.index, layout.width);
    const ScatterTable block{{}, args, layout, shared.table, layout.batches.at(batch)};
    const Column column = Column::of(layout, strip, position);
    block.clear(thread);
    thread.barrier();
    if (column.active && copy < layout.copies) {
      const Offset first = split * args.span;
      block.apply_updates(thread.index, column, first + copy,
                          lesser<Offset>(first + args.span, args.update_count));
    }
    thread.barrier();

    for (u32 item = thread.index; item < layout.destination_count * layout.width;
         item += kThreads) {
      const auto [destination, owner] = divide(item, layout.width);
      const Column owned = Column::of(layout, strip, owner);
      if (owned.active) block.write(split, destination, owner, owned);
    }
  }
};

}  // namespace kiln
