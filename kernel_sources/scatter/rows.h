// Scatter-sum of single elements. A block keeps the sums of some rows, or of one tile of a long
// row, in shared memory. Its waves read updates side by side and add them in turns.
//
// Layout: walks over rows, updates and destinations, with their counts; a block's block_rows,
// tile (of destinations) and span (of updates), and the tiles and splits that these make;
// whether neighbouring threads read, or write, across rows; packs (pack.h) along a tile;
// the indices (indices.h).
#pragma once

#include "kernel_sources/core/indices.h"
#include "kernel_sources/core/sums.h"
#include "kernel_sources/core/wave.h"

namespace kiln {

template <class Float, class Layout>
struct ScatterRows : ScatterWalk {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kPackLength = Layout::kPackLength;
  static constexpr u32 kDepth = Layout::kDepth;  // A lane's updates in one turn.
  static constexpr u32 kTurnUpdates = kDepth * kWave;
  static constexpr u32 kNoSlot = ~0U;
  using Bits = typename Float::Bits;
  using Sum = typename Float::Sum;

  struct Arguments {
    IndexArguments indices;
    const Bits* grad;
    void* output;
  };
  struct Shared {
    alignas(kPackBytes) Sum table[Layout::kSlots];
  };

  const Arguments& args;
  const Layout& layout;
  Sum* table;
  Thread thread;
  Offset first_row;
  Offset first_destination;
  Offset split;

  // Slots are permuted within eights, so that packs read them without bank conflicts.
  KILN_DEVICE u32 slot_of(u32 row, u32 destination) const {
    const u32 slot = row * layout.tile + destination;
    return slot ^ (slot / 32 % 8);
  }

  struct Update {
    u32 slot;
    Sum value;
  };

  KILN_DEVICE Update read(IndexReader<Layout>& indices, Offset number) const {
    const bool across = layout.reads_across_rows != 0;
    const auto [slow, fast] = divide(number, across ? layout.block_rows : layout.span);
    const Offset row = across ? fast : slow;
    const Offset update = split * layout.span + (across ? slow : fast);
    const bool exists = number < layout.block_rows * layout.span &&
                        first_row + row < layout.row_count && update < layout.update_count;
    Offsets<kOperands> at = layout.rows.at(exists ? first_row + row : 0);
    at.advance(1, layout.updates.at(exists ? update : 0));
    const Pick pick = indices.locate(at[kIndex]);
    const Offset destination = pick.offset - first_destination;
    const bool mine = exists && pick.valid && destination < layout.tile;
    return {mine ? slot_of(row, destination) : kNoSlot, Float::widen(args.grad[at[kGrad]])};
  }

  // Leaves one update for each slot, so that the wave can add them all at once.
  KILN_DEVICE void merge_repeats(Update& update) const {
    const LaneSet present = thread.ballot(update.slot != kNoSlot);
    if (lane_count(present) < 2) return;
    LaneSet peers = peers_of(thread, present, update.slot, layout.slot_bits);
    if (update.slot == kNoSlot) peers = 0;
    update.value = sum_of_peers(thread, peers, update.value);
    if ((peers & lanes_below(thread)) != 0) update.slot = kNoSlot;
  }

  KILN_DEVICE void add_updates() const {
    IndexReader<Layout> indices(args.indices, layout);
    const Offset count = layout.block_rows * layout.span;
    const u32 wave = thread.index / kWave;
    for (Offset done = 0; done < count; done += kDepth * kThreads) {
      const Offset first = done + wave * kTurnUpdates;
      Update updates[kDepth];
      if (first < count) {
        KILN_UNROLL
        for (u32 i = 0; i < kDepth; ++i) {
          updates[i] = read(indices, first + i * kWave + thread.index % kWave);
        }
        KILN_UNROLL
        for (Update& update : updates) merge_repeats(update);
      }
      for (u32 turn = 0; turn < kThreads / kWave && done + turn * kTurnUpdates < count; ++turn) {
        thread.barrier();
        if (turn != wave) continue;

        KILN_UNROLL
        for (const Update& update : updates) {
          if (update.slot != kNoSlot) table[update.slot] += update.value;

          thread.wave_barrier();
        }
      }
    }
    indices.report();
  }

  KILN_DEVICE void write_sums() const {
    const bool across = layout.writes_across_rows != 0;

    const Offset length = lesser<Offset>(layout.destination_count - first_destination, layout.tile);
    for (u32 item = thread.index; item < layout.block_rows * layout.packs; item += kThreads) {
      const auto [slow, fast] = divide(item, across ? layout.block_rows : layout.packs);
      const u32 row = across ? fast : slow;
      if (first_row + row >= layout.row_count) continue;
      const Offset output = layout.rows.at(first_row + row)[kOutput] + split * layout.split_pitch;
      // Packs have several elements only where destinations are consecutive in memory.
      const Piece piece = piece_of(layout, length, across ? slow : fast,
                                   static_cast<Bits*>(args.output) + (output + first_destination));
      Sums<Sum, kPackLength> sums{};
      if (piece.count == 0) continue;
      KILN_UNROLL
      for (u32 i = 0; i < kPackLength; ++i) {
        if (i < piece.count) sums.of[i] = table[slot_of(row, piece.first + i)];
      }
      sums.template write<Float>(
          layout.partial, args.output,
          output + layout.destinations.at(first_destination + piece.first)[OutputWalk::kOffset], 1,
          {0, piece.count, false});
    }
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const auto [rest, tile] = divide(thread.block, layout.tiles);
    const auto [band, split] = divide(rest, layout.splits);
    const ScatterRows block{
        {},   args, layout, shared.table, thread, band * layout.block_rows, tile * layout.tile,
        split};
    constexpr u32 kWords = kPackBytes / 4;
    for (u32 i = thread.index; i < sizeof(Shared) / kPackBytes; i += kThreads) {
      Pack<u32, kWords>{}.write(reinterpret_cast<u32*>(shared.table) + i * kWords);
    }
    block.add_updates();
    thread.barrier();
    block.write_sums();
  }
};

}  // namespace kiln
