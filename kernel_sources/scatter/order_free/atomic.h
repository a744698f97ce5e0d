// Scatters single elements, or narrow slices, into an output too large for shared memory. Every
// term goes to a cell in the workspace with an atomic, which an order-free reduction (order_free.h)
// makes repeatable. A term's key numbers its element of the output. That is also its cell, unless
// elements far outnumber terms: then the cells are a hash table. Each pass is a launch, in which a
// thread takes `repeat` items, kDepth at a time:
//
//   kClearCells    zeroes the cells, and any elements of the output that have none
//   kClaimCells    goes over the terms, if the reduction has claims
//   kApplyTerms    goes over them again
//   kWriteResults  decodes each cell into the output
//
// Atomics on one address wait for each other, so a block keeps local cells for the keys that it
// meets first. These include the frequent ones, which then reach the workspace once for each block.
//
// Layout: pass; an order-free reduction; walks over terms and over the output's elements; hashed;
// crowded if most claims come too late to matter; the elements to zero, as a row (core/pack.h); the
// indices (core/indices.h).
#pragma once

#include "kernel_sources/core/hash.h"
#include "kernel_sources/core/indices.h"
#include "kernel_sources/scatter/order_free/cells.h"

namespace kiln {

template <class Source, class Output, class Layout>
struct ScatterAtomic : KeyWalk {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kDepth = Layout::kDepth;
  static constexpr u32 kLocalCells = Layout::kLocalCells;
  static constexpr u32 kNoKey = 0;  // Keys count from 1, so that zeros are an empty table.
  using Reduction = OrderFree<Source, Output, Layout>;

  struct Arguments {
    IndexArguments indices;
    const typename Source::Bits* source;
    typename Output::Bits* output;
    u64* cells;  // A hash table's keys follow them.
    u64 cell_count;
    Bound item_count;  // Packs of the workspace to clear, terms, or cells.
  };
  struct Shared {
    SharedCellsFor<Reduction, kLocalCells, Layout> cells;
    u32 keys[kLocalCells];
  };

  struct Term {
    u32 key;
    typename Reduction::Value value;
  };

  const Arguments& args;
  const Layout& layout;
  Shared& local;
  Thread thread;
  Reduction reduction{{layout}};
  GlobalCells<Reduction> cells{reduction, args.cells, args.cell_count};

  KILN_DEVICE Offset item_of(u32 turn) const {
    return (thread.block * layout.repeat + turn) * kThreads + thread.index;
  }

  // Whether the place holds the key, perhaps from now on.
  static KILN_DEVICE bool takes(u32* place, u32 key) {
    const u32 held = compare_swap(place, kNoKey, key);
    return held == kNoKey || held == key;
  }

  // Neighbouring keys stay together in fours, whose cells share a sector of memory. A launch lasts
  // as long as its longest search, so the first tries go to places that have nothing in common.
  KILN_DEVICE u32 cell_of(u32 key) const {
    if (!layout.hashed) return key - 1;
    constexpr u32 kScatteredTries = 16;
    const bool entered = reduction.claims() && layout.pass == kApplyTerms;
    const u32 count = args.cell_count;
    u32* keys = cells.end();
    u32 hash = (key - 1) / 4;
    for (u32 tries = 0, cell = 0;; ++tries) {
      hash = mixed(hash + 1);
      cell = tries < kScatteredTries ? scaled(hash, count / 4) * 4 + (key + hash) % 4
                                     : (cell + 1) % count;
      if (entered ? keys[cell] == key : takes(&keys[cell], key)) return cell;
    }
  }

  static KILN_DEVICE u32 local_cell_of(u32 key) {
    return (key + key / kLocalCells + key / kLocalCells / kLocalCells) % kLocalCells;
  }

  KILN_DEVICE void claim(u32 key, u32 top) const {
    const u32 cell = cell_of(key);
    if (!layout.crowded || cells.top(cell) < top) cells.raise(cell, top);
  }

  KILN_DEVICE void claim_all(const Term (&terms)[kDepth]) const {
    KILN_UNROLL
    for (const Term& term : terms) {
      if (term.key == kNoKey) continue;
      const u32 own = local_cell_of(term.key);
      if (takes(&local.keys[own], term.key)) {
        local.cells.raise(own, reduction.claim(term.value));
      } else {
        claim(term.key, reduction.claim(term.value));
      }
    }
  }

  KILN_DEVICE void apply_all(const Term (&terms)[kDepth]) const {
    u32 tops[kDepth]{};
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      if (reduction.claims() && terms[i].key != kNoKey) tops[i] = cells.top(cell_of(terms[i].key));
    }
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      const u32 key = terms[i].key;
      if (key == kNoKey) continue;
      const auto addend = reduction.encode(terms[i].value, tops[i]);
      if (addend.marks == 0 && takes(&local.keys[local_cell_of(key)], key)) {
        local.cells.apply(reduction, local_cell_of(key), addend);
      } else {
        cells.apply(cell_of(key), addend);
      }
    }
  }

  KILN_DEVICE void hand_over_local_cells() const {
    KILN_UNROLL
    for (u32 i = 0; i < kLocalCells / kThreads; ++i) {
      const u32 own = i * kThreads + thread.index;
      const u32 key = local.keys[own];
      if (key == kNoKey) continue;
      layout.pass == kClaimCells ? claim(key, local.cells.top(own))
                                 : cells.merge(cell_of(key), local.cells.read(reduction, own));
    }
  }

  KILN_DEVICE void visit_terms() const {
    IndexReader<Layout> indices(args.indices, layout);
    const Offset count = args.item_count;
    for (u32 done = 0; done < layout.repeat; done += kDepth) {
      Term terms[kDepth];
      KILN_UNROLL
      for (u32 i = 0; i < kDepth; ++i) {
        const Offsets<kOperands> at = layout.terms.at(lesser(item_of(done + i), count - 1));
        const Pick pick = indices.locate(at[kIndex]);
        const u32 key = at[kKey] + pick.offset + 1;
        terms[i] = {pick.valid && item_of(done + i) < count ? key : kNoKey,
                    reduction.value_of(args.source[at[kSource]], at[kPosition])};
      }
      if (done == 0) {
        for (u32 own = thread.index; own < kLocalCells; own += kThreads) {
          local.keys[own] = kNoKey;
          local.cells.clear(reduction, own);
        }
        thread.barrier();
      }
      layout.pass == kClaimCells ? claim_all(terms) : apply_all(terms);
    }
    thread.barrier();
    hand_over_local_cells();
    if (layout.pass == kApplyTerms) indices.report();
  }

  KILN_DEVICE auto* element(Offset number) const {
    return args.output + layout.elements.at(number)[OutputWalk::kOffset];
  }

  KILN_DEVICE void clear_cells(u32 done) const {
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      const Offset pack = item_of(done + i);
      if (pack < args.item_count) Pack<u64, 2>{}.write(args.cells + 2 * u64{pack});
      if (pack >= layout.packs) continue;
      const Piece piece = piece_of(layout, layout.row_length, pack, args.output);
      store<Layout::kPackLength>(element(piece.first), 1, {0, piece.count, false}, {});
    }
  }

  KILN_DEVICE void write_results(u32 done) const {
    const auto cell_at = [&](u32 i) -> u32 {
      return lesser<Offset>(item_of(done + i), args.item_count - 1);
    };
    u32 keys[kDepth];
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i)
      keys[i] = layout.hashed ? cells.end()[cell_at(i)] : cell_at(i) + 1;

    // An empty place reads the first cell, which is in the cache.
    Cell<Reduction::kWords> held[kDepth];
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) held[i] = cells.read(keys[i] == kNoKey ? 0 : cell_at(i));
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      if (item_of(done + i) >= args.item_count || keys[i] == kNoKey) continue;
      reduction.decode(held[i]).write(reduction, element(keys[i] - 1));
    }
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const ScatterAtomic block{{}, args, layout, shared, thread};
    if (layout.pass == kClaimCells || layout.pass == kApplyTerms) return block.visit_terms();
    for (u32 done = 0; done < layout.repeat; done += kDepth) {
      layout.pass == kClearCells ? block.clear_cells(done) : block.write_results(done);
    }
  }
};

}  // namespace kiln
