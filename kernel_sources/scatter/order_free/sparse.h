// Scatters a few terms into each tile (tiling.h) of a large output. Each thread starts to read
// kDepth of the tile's items, and streams out any zeros without waiting for them. The hits then
// meet in a hash table in shared memory, where an order-free reduction (order_free.h) combines
// those of one element. The thread that entered an element writes its result.
//
// Layout: a tiling; an order-free reduction; the tile as a row (core/pack.h), which has no packs
// unless this kernel zeroes it; item_limit; cell_count, which is more than that and kCells at most.
#pragma once

#include "kernel_sources/core/hash.h"
#include "kernel_sources/scatter/order_free/cells.h"
#include "kernel_sources/scatter/order_free/tiling.h"

namespace kiln {

template <class Source, class Output, class Layout>
struct ScatterSparse {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kDepth = Layout::kDepth;
  static constexpr u32 kNoElement = ~0U;
  using Reduction = OrderFree<Source, Output, Layout>;
  using Cells = SharedCellsFor<Reduction, Layout::kCells, Layout>;
  using OwnTile = Tile<typename Source::Bits, Layout>;

  struct Arguments {
    IndexArguments indices;
    TermArguments<typename Source::Bits> terms;
    typename Output::Bits* output;
  };
  struct Shared {
    Cells cells;
    u32 elements[Layout::kCells];
  };

  struct Found {
    u32 cell;
    bool entered;
  };

  static KILN_DEVICE Found find(const Layout& layout, Shared& shared, u32 element) {
    for (u32 cell = scaled(mixed(element), layout.cell_count);;) {
      const u32 held = compare_swap(&shared.elements[cell], kNoElement, element);
      if (held == kNoElement || held == element) return {cell, held == kNoElement};
      cell = cell + 1 < layout.cell_count ? cell + 1 : 0;
    }
  }

  static KILN_DEVICE void zero(const Arguments& args, const Layout& layout, const OwnTile& tile,
                               Thread thread) {
    const auto* start = args.output + tile.offset_of(0);
    for (u32 pack = thread.index; pack < layout.packs; pack += kThreads) {
      const Piece piece = piece_of(layout, tile.element_count(), pack, start);
      if (piece.first >= tile.element_count()) break;
      store<Layout::kPackLength>(args.output + tile.offset_of(piece.first), 1,
                                 {0, piece.count, false}, {});
    }
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const Reduction reduction{{layout}};
    const OwnTile tile(args.terms, layout, thread.block);
    IndexReader<Layout> indices(args.indices, layout);
    typename OwnTile::Item items[kDepth]{};
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      if (i * kThreads >= layout.item_limit) continue;
      items[i] = tile.read(indices, i * kThreads + thread.index);
    }
    zero(args, layout, tile, thread);
    for (u32 cell = thread.index; cell < layout.cell_count; cell += kThreads) {
      shared.elements[cell] = kNoElement;
      shared.cells.clear(reduction, cell);
    }
    thread.barrier();

    typename Cells::Term terms[kDepth];
    bool entered[kDepth];
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      const Found found =
          items[i].hits ? find(layout, shared, items[i].element) : Found{kNoCell, false};
      terms[i] = {found.cell, reduction.value_of(items[i].term, items[i].update)};
      entered[i] = found.entered;
    }
    shared.cells.apply_all(reduction, thread, terms);
    thread.barrier();

    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      if (!entered[i]) continue;
      reduction.decode(shared.cells.read(reduction, terms[i].cell))
          .write(reduction, args.output + tile.offset_of(items[i].element));
    }
    indices.report();
  }
};

}  // namespace kiln
