// A long list is sorted by one digit of its keys at a time, lowest first. A pass takes tiles of
// `depth` updates a thread, in up to three launches:
//
//   count.h   a block counts each digit in its tile
//   scan.h    a block sums one digit's counts over the tiles. Few tiles need no such launch.
//   place.h   a block moves its tile to where the counts put it
//
// The first pass reads the index itself, and also counts the tiles that are out of order. If there
// is none, its first launch has written the result, and all others end at once.
//
// Layout: keys (keys.h); is_first, in the first pass; depth; wide (list.h).
#pragma once

#include "kernel_sources/sort/keys.h"
#include "kernel_sources/sort/list.h"

namespace kiln {

// A count for each tile and digit. One more digit, past the last, marks the tiles out of order.
struct DigitTable {
  void* counts;
  void* totals;  // Of each digit, if there is a scan.
  u32* was_sorted;
  Bound digit_bits;
  Bound tiles;
  Bound tile_pitch;
  Bound digit_pitch;

  KILN_DEVICE bool is_scanned() const { return totals != nullptr; }
  KILN_DEVICE u32 digits() const { return 1U << digit_bits; }
  KILN_DEVICE Offset at(Offset tile, u32 digit) const {
    return tile * tile_pitch + digit * digit_pitch;
  }
};

struct RadixArguments {
  IndexArguments indices;
  DigitTable table;
  u64* updates;  // What the pass before has left.
  u64* sorted;
  Bound shift;
  Bound key_count;
  Bound update_count;
};

// The updates of one block.
template <class Layout>
class RadixTile {
 public:
  static constexpr u32 kDepth = Layout::kDepth;

  KILN_DEVICE RadixTile(const RadixArguments& args, const Layout& layout, Thread thread)
      : keys(args.indices, layout, args.key_count),
        first(thread.block * layout.depth * kSortThreads),
        length(lesser<Offset>(args.update_count - first, layout.depth * kSortThreads)),
        args_(args),
        layout_(layout),
        lane_(thread.index % kWave),
        wave_(thread.index / kWave) {}

  // Where this thread's update `i` lies in the tile; `length` or more if it has none. A wave has a
  // stretch of its own.
  KILN_DEVICE u32 place_of(u32 i) const {
    return i < layout_.depth ? (wave_ * static_cast<u32>(layout_.depth) + i) * kWave + lane_ : ~0U;
  }

  KILN_DEVICE void read(Update (&updates)[kDepth]) {
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      const Offset position = first + lesser(place_of(i), length - 1);
      updates[i] = layout_.is_first ? Update{keys.key_of(position), position}
                                    : UpdateList{args_.updates, layout_.wide != 0}[position];
    }
  }

  KILN_DEVICE u32 digit_of(Offset key) const {
    return key >> args_.shift & (args_.table.digits() - 1);
  }

  KeyReader<Layout> keys;
  const Offset first;
  const u32 length;

 private:
  const RadixArguments& args_;
  const Layout& layout_;
  u32 lane_;
  u32 wave_;
};

}  // namespace kiln
