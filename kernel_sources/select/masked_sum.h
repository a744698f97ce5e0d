// Sums a gradient over the axes that were broadcast, counting only the elements whose mask equals
// `wanted`. The same pass can write the others to `rest`, the gradient of Where's other operand.
// Without a mask, it adds up the partial sums that its own splits have left.
//
// Every axis is either kept or summed, the row (core/pack.h) included, and an item is one pack. A
// block takes a panel of `across` kept items, and gives each `along` threads. These share the
// summed items, and then add their totals in a tree. Long sums are split among blocks, `span` items
// each.
//
// Layout: a row with each operand's step along it; walks over the other kept and summed axes, with
// their items; panels; if `partial`, the splits' sums lie split_pitch apart.
#pragma once

#include "kernel_sources/select/sums.h"

namespace kiln {

template <class Input, class Output, class Layout>
struct MaskedSum : SumWalk {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kPackLength = Layout::kPackLength;
  static constexpr u32 kUnroll = Layout::kUnroll;
  using Bits = typename Input::Bits;
  using Total = Sums<typename Input::Sum, kPackLength>;

  struct Arguments {
    const u8* mask;
    const Bits* grad;
    Bits* rest;
    void* output;
  };
  struct Shared {
    typename Total::Scratch scratch;
  };

  struct Item {
    Offsets<kOperands> row;
    Piece piece;
    Pack<u8, kPackLength> mask;
    Pack<Bits, kPackLength> grad;
  };

  static KILN_DEVICE Item locate(const Layout& layout, Offset kept, Offset summed) {
    const auto [row, pack] = divide(layout.row_summed ? summed : kept, layout.packs);
    Item item{};
    item.row = layout.kept.at(layout.row_summed ? kept : row);
    item.row.advance(1, layout.summed.at(layout.row_summed ? row : summed));
    // Packs follow an offset and not an address, on which the sum's bits must not depend.
    const Offset rest = item.row[kRest];
    const Offset grad = item.row[kGrad];
    item.piece = piece_at(layout, layout.row_length, pack, layout.has_rest ? rest : grad);
    return item;
  }

  static KILN_DEVICE bool is_whole(const Layout& layout, const Item& item) {
    const auto aligns = [&](Operand operand, Offset step) {
      return step != 1 || (item.row[operand] + item.piece.first) % kPackLength == 0;
    };
    return !layout.ragged || (item.piece.count == kPackLength && aligns(kGrad, layout.grad_step) &&
                              aligns(kMask, layout.mask_step));
  }

  // A choice between whole packs would go through scratch memory on AMD.
  static KILN_DEVICE Pack<Bits, kPackLength> grad_where(const Item& item, bool mask) {
    Pack<Bits, kPackLength> pack{};
    KILN_UNROLL
    for (u32 i = 0; i < kPackLength; ++i) {
      pack.put(i, (item.mask.get(i) != 0) == mask ? item.grad.get(i) : 0);
    }
    return pack;
  }

  static KILN_DEVICE void add(const Arguments& args, const Layout& layout, const Item& item,
                              Total& total) {
    if (!layout.has_mask) return total.template add<Input>(item.grad);
    total.template add<Input>(grad_where(item, layout.wanted));
    if (layout.has_rest) {
      store(args.rest + item.row[kRest], layout.rest_step, item.piece,
            grad_where(item, !layout.wanted));
    }
  }

  static KILN_DEVICE Total sum_share(const Arguments& args, const Layout& layout, Offset kept,
                                     Offset first, Offset end) {
    Total total{};
    for (; first < end; first += kUnroll * layout.along) {
      Item items[kUnroll];
      bool all_whole = kPackLength > 1 && are_aligned(args.grad, args.mask);
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        items[i] = locate(layout, kept, first + i * layout.along);
        all_whole &= is_whole(layout, items[i]);
      }
      load_together<Layout>(all_whole, [&](auto whole) {
        KILN_UNROLL
        for (u32 i = 0; i < kUnroll; ++i) {
          if (first + i * layout.along >= end) continue;
          Item& item = items[i];
          item.grad =
              load<kPackLength>(args.grad + item.row[kGrad], layout.grad_step, item.piece, whole);
          if (layout.has_mask) {
            item.mask =
                load<kPackLength>(args.mask + item.row[kMask], layout.mask_step, item.piece, whole);
          }
        }
      });
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        if (first + i * layout.along < end) add(args, layout, items[i], total);
      }
    }
    return total;
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    // Neighbouring threads take neighbouring packs of the row.
    const auto [slow, fast] =
        divide(thread.index, layout.row_summed ? layout.along : layout.across);
    const u32 member = layout.row_summed ? fast : slow;
    const auto [split, panel] = divide(thread.block, layout.panels);
    const Offset kept = panel * layout.across + (layout.row_summed ? slow : fast);
    const Offset first = split * layout.span;
    const bool active = kept < layout.kept_items;

    Total total = sum_share(args, layout, kept, first + member,
                            active ? lesser<Offset>(first + layout.span, layout.summed_items) : 0);
    Sums<typename Input::Sum, 1> row_total{};
    if (layout.row_summed) {
      KILN_UNROLL
      for (const auto sum : total.of) row_total.of[0] += sum;
      row_total.add_across(shared.scratch, thread, member, layout.along, 1);
    } else {
      total.add_across(shared.scratch, thread, member, layout.along, layout.across);
    }
    if (!active || member != 0) return;

    const Item item = locate(layout, kept, 0);
    const Offset row = item.row[kSum] + split * layout.split_pitch;
    if (layout.row_summed) {
      row_total.template write<Output>(layout.partial, args.output, row, 1, {0, 1, false});
    } else {
      total.template write<Output>(layout.partial, args.output, row, layout.sum_step, item.piece);
    }
  }
};

}  // namespace kiln
