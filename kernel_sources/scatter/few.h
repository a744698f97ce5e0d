// Scatters up to kFewUpdates slices in one launch. A block takes one strip (segments/slice.h) of a
// tile of destinations. Its threads read all of the batch's indices, list the hits on the tile in
// shared memory, and sort that list. Its teams then reduce the runs (segments/runs.h).
//
// If this kernel writes every destination, a tile is a stretch of them, and its block zeroes those
// with no run. Otherwise `tile` is 0: a hash deals them out, so that their number costs nothing,
// and a lone update needs no list.
//
// Layout: runs; tile, and the tiles that cover the destinations; walks over batches and updates;
// update_limit, kUpdates at most; the indices (core/indices.h).
#pragma once

#include "kernel_sources/core/hash.h"
#include "kernel_sources/core/indices.h"
#include "kernel_sources/segments/runs.h"
#include "kernel_sources/segments/slice_terms.h"

namespace kiln {

template <bool is_long>
struct HitWord {
  using Type = u32;
};
template <>
struct HitWord<true> {
  using Type = u64;
};

template <class Source, class Output, class Layout>
struct ScatterFew : ScatterWalk {
  static constexpr u32 kThreads = kBlockThreads;
  using Reducer = RunReducer<Source, Output, Layout>;

  // A destination's place in its tile, times kFewUpdates, plus the update's number.
  using Hit = typename HitWord<Layout::kLongHits != 0>::Type;

  struct Arguments {
    IndexArguments indices;
    const typename Source::Bits* source;
    typename Output::Bits* output;
    Bound update_count;
  };
  struct Shared {
    typename Reducer::Shared runs;
    Hit hits[Layout::kUpdates];  // In any order.
    Hit sorted[Layout::kUpdates];
    u32 hit_count;
    u32 run_lengths[Layout::kTile];
  };

  static KILN_DEVICE void collect_hits(const Arguments& args, const Layout& layout, Shared& shared,
                                       Thread thread, Offset batch, Offset tile) {
    constexpr u32 kRounds = (Layout::kUpdates + kThreads - 1) / kThreads;
    IndexReader<Layout> indices(args.indices, layout);
    Pick picks[kRounds]{};
    KILN_UNROLL
    for (u32 i = 0; i < kRounds; ++i) {
      if (i * kThreads >= layout.update_limit) continue;
      const Offset update = lesser<Offset>(i * kThreads + thread.index, args.update_count - 1);
      picks[i] = indices.locate(batch + layout.updates.at(update)[kIndex]);
    }
    if (thread.index == 0) shared.hit_count = 0;
    for (u32 i = thread.index; i < layout.tile; i += kThreads) shared.run_lengths[i] = 0;
    thread.barrier();
    const bool dealt = layout.tile == 0;
    KILN_UNROLL
    for (u32 i = 0; i < kRounds; ++i) {
      const u32 update = i * kThreads + thread.index;
      const Offset place = picks[i].offset - tile * layout.tile;
      const bool hits = dealt ? scaled(mixed(place), layout.tiles) == tile : place < layout.tile;
      if (update >= args.update_count || !picks[i].valid || !hits) continue;
      shared.hits[fetch_add(&shared.hit_count, 1)] = static_cast<Hit>(place) * kFewUpdates + update;
      if (!dealt) fetch_add(&shared.run_lengths[place], 1);
    }
    indices.report();
  }

  // A hit's place is the number of hits that sort before it.
  static KILN_DEVICE void order_hits(Shared& shared, Thread thread) {
    const u32 count = shared.hit_count;
    for (u32 i = thread.index; i < count; i += kThreads) {
      const Hit hit = shared.hits[i];
      u32 place = 0;
      for (u32 other = 0; other < count; ++other) place += shared.hits[other] < hit;
      shared.sorted[place] = hit;
    }
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const auto [rest, strip] = divide(thread.block, layout.strips);
    const auto [batch_number, tile] = divide(rest, layout.tiles);
    const Offsets<kOperands> batch = layout.batches.at(batch_number);
    const Offset first_destination = tile * layout.tile;
    const Reducer reducer(layout, shared.runs, thread, args.output + batch[kOutput], strip);
    const auto terms = slice_terms(
        layout, args.source + (batch[kSource] + reducer.column.row[Column::kSource]),
        layout.source_step, [&](Offset number) { return layout.updates.at(number)[kSource]; });
    if (layout.update_limit == 1 && layout.tile == 0) {
      IndexReader<Layout> indices(args.indices, layout);
      const Pick pick = indices.locate(batch[kIndex]);
      reducer.write_lone(terms, {pick.valid ? pick.offset : layout.destination_count, 0});
      return indices.report();
    }

    collect_hits(args, layout, shared, thread, batch[kIndex], tile);
    thread.barrier();
    order_hits(shared, thread);
    thread.barrier();
    reducer.zero_empty(first_destination, strip,
                       [&](u32 run) { return shared.run_lengths[run] == 0; });
    const auto update_at = [&](Offset i) {
      const Hit hit = shared.sorted[i];
      return Update{first_destination + static_cast<Offset>(hit / kFewUpdates),
                    static_cast<Offset>(hit % kFewUpdates)};
    };
    if constexpr (Reduction<Source, Output, Layout>::kMayAssign) {
      if (layout.reduce == kAssign)
        return reducer.assign(terms, 0, shared.hit_count, Reducer::kNoKey, update_at);
    }
    reducer.write(reducer.reduce(terms, 0, shared.hit_count, Reducer::kNoKey, update_at));
  }
};

}  // namespace kiln
