// Scatters many slices into a table of few destinations. A block takes one strip (slice.h) of a
// batch, and each of its teams keeps a private copy of that strip of the table in shared memory.
// The teams take updates in turn and add them to their own copies, so repeats never collide. At the
// end the copies are added in order. Many updates are split among blocks, `span` each.
//
// Layout: a slice; walks over batches, updates and destinations; copies in a block; splits, whose
// sums lie split_pitch apart if `partial`; the indices (core/indices.h).
#pragma once

#include "kernel_sources/core/indices.h"
#include "kernel_sources/core/sums.h"
#include "kernel_sources/scatter/slice.h"

namespace kiln {

template <class Float, class Layout>
struct ScatterTable : ScatterWalk {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kPackLength = Layout::kPackLength;
  static constexpr u32 kUnroll = Layout::kUnroll;
  using Bits = typename Float::Bits;
  using Sum = typename Float::Sum;

  struct Arguments {
    IndexArguments indices;
    const Bits* grad;
    void* output;
  };
  struct Shared {
    Sum table[Layout::kSlots];
  };

  // Neighbouring owners have neighbouring slots, and so use different memory banks.
  static KILN_DEVICE u32 slot_of(const Layout& layout, u32 destination, u32 element, u32 owner) {
    return (destination * layout.pack_length + element) * layout.copies * layout.width + owner;
  }

  static KILN_DEVICE void add_updates(const Arguments& args, const Layout& layout, Sum* table,
                                      u32 owner, const Offsets<kOperands>& batch,
                                      const Column& column, Offset first, Offset end) {
    IndexReader<Layout> indices(args.indices, layout);
    const Piece piece = column.piece(layout);
    const Bits* grad = args.grad + (batch[kGrad] + column.row[Column::kGrad]);
    for (; first < end; first += kUnroll * layout.copies) {
      Pick picks[kUnroll];
      Pack<Bits, kPackLength> packs[kUnroll];
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        const auto update = layout.updates.at(lesser<Offset>(first + i * layout.copies, end - 1));
        packs[i] = load<kPackLength>(grad + update[kGrad], layout.grad_step, piece);
      }
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        const auto update = layout.updates.at(lesser<Offset>(first + i * layout.copies, end - 1));
        picks[i] = indices.locate(batch[kIndex] + update[kIndex]);
      }
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        if (!picks[i].valid || first + i * layout.copies >= end) continue;

        KILN_UNROLL
        for (u32 element = 0; element < kPackLength; ++element) {
          if (element >= layout.pack_length) continue;
          table[slot_of(layout, picks[i].offset, element, owner)] +=
              Float::widen(packs[i].get(element));
        }
      }
    }
    indices.report();
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const auto [rest, strip] = divide(thread.block, layout.strips);
    const auto [batch_number, split] = divide(rest, layout.splits);
    const auto [copy, position] = divide(thread.index, layout.width);
    const Offsets<kOperands> batch = layout.batches.at(batch_number);
    const Column column = Column::of(layout, strip, position);

    for (u32 i = thread.index; i < slot_of(layout, layout.destination_count, 0, 0); i += kThreads) {
      shared.table[i] = 0;
    }
    thread.barrier();
    if (column.active && copy < layout.copies) {
      const Offset first = split * layout.span;
      add_updates(args, layout, shared.table, thread.index, batch, column, first + copy,
                  lesser<Offset>(first + layout.span, layout.update_count));
    }
    thread.barrier();

    for (u32 item = thread.index; item < layout.destination_count * layout.width;
         item += kThreads) {
      const auto [destination, owner] = divide(item, layout.width);
      const Column owned = Column::of(layout, strip, owner);
      if (!owned.active) continue;
      Sums<Sum, kPackLength> total{};
      for (u32 i = 0; i < layout.copies; ++i) {
        KILN_UNROLL
        for (u32 element = 0; element < kPackLength; ++element) {
          if (element >= layout.pack_length) continue;
          total.of[element] +=
              shared.table[slot_of(layout, destination, element, i * layout.width + owner)];
        }
      }
      const Offset row = split * layout.split_pitch + batch[kOutput] +
                         layout.destinations.at(destination)[OutputWalk::kOffset] +
                         owned.row[Column::kOutput];
      total.template write<Float>(layout.partial, args.output, row, layout.output_step,
                                  owned.piece(layout));
    }
  }
};

}  // namespace kiln
