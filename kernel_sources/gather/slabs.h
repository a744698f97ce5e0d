// Does what gather.h does, where a table is too large for the cache and its rows are picked more
// than once.
//
// The table is cut into slabs that fit the cache, and the grid goes over all updates for one slab
// after another. A block reads the tuples of kThreads updates, lists those that pick from its slab,
// and copies their rows. So each row comes from memory about once.
//
// Layout: a row, which is dense in the input, and output_step; walks over updates, and over batches
// and strips of `packs` packs each; the slabs of a batch, and slab_span, the offsets in each; the
// indices (core/indices.h).
#pragma once

#include "kernel_sources/core/indices.h"
#include "kernel_sources/core/pack.h"

namespace kiln {

template <class Element, class Layout>
struct GatherSlabs : GatherWalk {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kPackLength = Layout::kPackLength;
  static constexpr u32 kUnroll = 2;
  static constexpr Offset kNowhere = ~Offset{0};

  struct Arguments {
    IndexArguments indices;
    const Element* input;
    Element* output;
    Bound update_count;
  };

  // The offsets of a row. That of a bad tuple comes from nowhere, and is zeroed with the first
  // slab.
  struct Move {
    Offset from;
    Offset to;
  };
  struct Shared {
    Move moves[kThreads];  // In any order.
    u32 move_count;
  };

  struct Item {
    Move move;
    Piece piece;
    Pack<Element, kPackLength> pack;
  };

  // Returns the first pack of the block's strip.
  static KILN_DEVICE Offset list_moves(const Arguments& args, const Layout& layout, Shared& shared,
                                       Thread thread) {
    const auto [pass, chunk] = divide(thread.block, (args.update_count + kThreads - 1) / kThreads);
    const auto [batch_number, slab] = divide(pass, layout.slabs);
    const Offset number = chunk * kThreads + thread.index;
    const Offsets<kOperands> batch = layout.batches.at(batch_number);
    const Offsets<kOperands> update =
        layout.updates.at(lesser<Offset>(number, args.update_count - 1));
    IndexReader<Layout> indices(args.indices, layout);
    const Pick pick = indices.locate(batch[kIndex] + update[kIndex]);
    if (thread.index == 0) shared.move_count = 0;
    thread.barrier();

    const bool ours =
        pick.valid ? pick.offset - slab * layout.slab_span < layout.slab_span : slab == 0;
    if (ours && number < args.update_count) {
      shared.moves[fetch_add(&shared.move_count, 1)] = {
          pick.valid ? batch[kInput] + pick.offset : kNowhere, batch[kOutput] + update[kOutput]};
    }
    if (slab == 0) indices.report();
    thread.barrier();
    return batch[kFirstPack];
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const Offset first_pack = list_moves(args, layout, shared, thread);
    const Offset count = shared.move_count * layout.packs;
    for (Offset first = thread.index; first < count; first += kUnroll * kThreads) {
      Item items[kUnroll]{};
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        const auto [move, pack] =
            divide(lesser<Offset>(first + i * kThreads, count - 1), layout.packs);
        items[i].move = shared.moves[move];
        items[i].piece =
            piece_of(layout, layout.row_length, first_pack + pack, args.output + items[i].move.to);
      }
      const bool whole = kPackLength > 1 && !layout.ragged && are_aligned(args.input);
      load_together<Layout>(whole, [&](auto whole) {
        KILN_UNROLL
        for (Item& item : items) {
          if (item.move.from == kNowhere) continue;
          item.pack = load<kPackLength>(args.input + item.move.from, 1, item.piece, whole);
        }
      });
      KILN_UNROLL
      for (u32 i = 0; i < kUnroll; ++i) {
        if (first + i * kThreads >= count) continue;
        store<kPackLength, kUnreadSoon>(args.output + items[i].move.to, layout.output_step,
                                        items[i].piece, items[i].pack);
      }
    }
  }
};

}  // namespace kiln
