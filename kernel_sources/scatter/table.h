// Scatter-sum into a tiny table. Every thread has its own copy of its column in shared memory, so
// repeats never collide; the copies are added in order at the end.
//
// Layout: a slice (slice.h); walks over batches, entries and destinations; copies of the table in
// a block; splits of `span` entries, whose partial sums lie split_pitch apart; the indices.
#pragma once

#include "kernel_sources/core/indices.h"
#include "kernel_sources/core/sums.h"
#include "kernel_sources/scatter/slice.h"

namespace kiln {

template <class Float, class Layout>
struct ScatterTable {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kLanes = Layout::kLanes;
  static constexpr u32 kUnroll = Layout::kUnroll;
  using Bits = typename Float::Bits;
  using Sum = typename Float::Sum;
  enum Operand : u32 { kIndex, kGrad, kOutput };

  struct Arguments {
    IndexArguments indices;
    const Bits* grad;
    void* output;
  };
  struct Shared {
    Sum table[Layout::kSlots];
  };

  // Neighbouring owners have neighbouring slots, and so use different memory banks.
  static KILN_DEVICE u32 slot_of(const Layout& layout, u32 destination, u32 lane, u32 owner) {
    return (destination * layout.lanes + lane) * layout.copies * layout.width + owner;
  }

  static KILN_DEVICE void add_entries(const Arguments& args, const Layout& layout, Sum* table,
                                      u32 owner, const Offsets<3>& batch, const Column& column,
                                      Offset first, Offset end) {
    IndexReader<Layout> indices(args.indices, layout);
    const Piece piece = column.piece(layout);
    const Bits* grad = args.grad + (batch[kGrad] + column.row[Column::kGrad]);
    for (; first < end; first += kUnroll * layout.copies) {
      Target targets[kUnroll];
      Pack<Bits, kLanes> packs[kUnroll];
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        const auto entry = layout.entries.at(lesser<Offset>(first + i * layout.copies, end - 1));
        packs[i] = load<kLanes>(grad + entry[kGrad], layout.grad_step, piece);
      }
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        const auto entry = layout.entries.at(lesser<Offset>(first + i * layout.copies, end - 1));
        targets[i] = indices.locate(batch[kIndex] + entry[kIndex]);
      }
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        if (!targets[i].valid || first + i * layout.copies >= end) continue;

        KILN_UNROLL
        for (u32 lane = 0; lane < kLanes; ++lane) {
          if (lane >= layout.lanes) continue;
          table[slot_of(layout, targets[i].offset, lane, owner)] +=
              Float::widen(packs[i].get(lane));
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
    const Offsets<3> batch = layout.batches.at(batch_number);
    const Column column = Column::of(layout, strip, position);

    for (u32 i = thread.index; i < slot_of(layout, layout.destination_count, 0, 0); i += kThreads) {
      shared.table[i] = 0;
    }
    thread.barrier();
    if (column.active && copy < layout.copies) {
      const Offset first = split * layout.span;
      add_entries(args, layout, shared.table, thread.index, batch, column, first + copy,
                  lesser<Offset>(first + layout.span, layout.entry_count));
    }
    thread.barrier();

    for (u32 item = thread.index; item < layout.destination_count * layout.width;
         item += kThreads) {
      const auto [destination, owner] = divide(item, layout.width);
      const Column owned = Column::of(layout, strip, owner);
      if (!owned.active) continue;
      Sums<Sum, kLanes> total{};
      for (u32 i = 0; i < layout.copies; ++i) {
        KILN_UNROLL
        for (u32 lane = 0; lane < kLanes; ++lane) {
          if (lane >= layout.lanes) continue;
          total.of[lane] +=
              shared.table[slot_of(layout, destination, lane, i * layout.width + owner)];
        }
      }
      const Offset row = split * layout.split_pitch + batch[kOutput] +
                         layout.destinations.at(destination)[0] + owned.row[Column::kOutput];
      total.template write<Float>(layout.partial, args.output, row, layout.output_step,
                                  owned.piece(layout));
    }
  }
};

}  // namespace kiln
