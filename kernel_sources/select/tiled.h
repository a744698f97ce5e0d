// Select for operands whose fastest axes differ. A block computes one square tile of a plane.
// An operand that lies along the other axis is moved along that axis, in whole packs, and turned
// in shared memory.
//
// Layout: the plane's width and height; a tile's side, kSide at most, and the tiles across and
// down; the walk over planes, of which near_planes lie closer than a plane's lines; for each
// operand, whether it exists, whether it turns, its step along its own lines and their pitch.
#pragma once

#include "kernel_sources/select/select.h"

namespace kiln {

template <class Element, class Layout>
struct SelectTiled : SelectWalk {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kSide = Layout::kSide;
  static constexpr u32 kPackLength = Layout::kPackLength;
  static constexpr u32 kLinePacks = kSide / kPackLength;
  static constexpr u32 kLinesAtOnce = kThreads / kLinePacks;
  static constexpr u32 kHeld = kSide / kLinesAtOnce;

  using Arguments = SelectArguments<Element>;
  struct Shared {
    alignas(kPackBytes) Element tile[kSide * kSide];
  };

  // One thread's share of a tile.
  template <class T>
  struct Held {
    Pack<T, kPackLength> packs[kHeld];
  };

  struct Lines {
    bool turns;
    Offset step;
    Offset pitch;
  };

  const Layout& layout;
  Shared& shared;
  Thread thread;
  Offset left;
  Offset top;

  KILN_DEVICE u32 line_of(u32 held) const {
    return thread.index / kLinePacks + held * kLinesAtOnce;
  }
  KILN_DEVICE u32 pack_in_line() const { return thread.index % kLinePacks; }

  // Calls visit(held, offset of its line, piece) for this thread's packs inside the plane.
  template <class Visit>
  KILN_DEVICE void each_pack(Lines lines, Visit visit) const {
    const Offset length = lines.turns ? layout.height : layout.width;
    const Offset count = lines.turns ? layout.width : layout.height;
    const Offset first = (lines.turns ? top : left) + pack_in_line() * kPackLength;
    if (pack_in_line() * kPackLength >= layout.side || (length % kSide != 0 && first >= length))
      return;
    const Piece piece{
        first,
        length % kPackLength == 0 ? kPackLength
                                  : static_cast<u32>(lesser<Offset>(length - first, kPackLength)),
        length % kPackLength != 0 && first >= kPackLength && first + 2 * kPackLength <= length};
    KILN_UNROLL
    for (u32 held = 0; held < kHeld; ++held) {
      const Offset line = (lines.turns ? left : top) + line_of(held);
      if (line_of(held) >= layout.side) continue;
      if (count % kSide == 0 || line < count) visit(held, line * lines.pitch, piece);
    }
  }

  template <class T>
  KILN_DEVICE Held<T> read(const T* plane, Lines lines) const {
    Held<T> tile{};
    each_pack(lines, [&](u32 held, Offset line, Piece piece) {
      tile.packs[held] = load<kPackLength>(plane + line, lines.step, piece);
    });
    return tile;
  }

  // Packs are permuted within each line, so that a column spreads over the memory banks.
  static KILN_DEVICE u32 slot(u32 line, u32 column) {
    return line * kSide + (column ^ line / kPackLength * kPackLength);
  }

  template <class T>
  KILN_DEVICE void turn(Held<T>& tile) const {
    T* staged = reinterpret_cast<T*>(shared.tile);
    KILN_UNROLL
    for (u32 held = 0; held < kHeld; ++held) {
      tile.packs[held].write(staged + slot(line_of(held), pack_in_line() * kPackLength));
    }
    thread.barrier();
    tile = {};
    KILN_UNROLL
    for (u32 held = 0; held < kHeld; ++held) {
      const T* column = staged + slot(pack_in_line() * kPackLength, line_of(held));
      KILN_UNROLL
      for (u32 i = 0; i < kPackLength; ++i) tile.packs[held].put(i, column[i * kSide]);
    }
    thread.barrier();
  }

  KILN_DEVICE void write(Element* plane, Lines lines, const Held<u8>& mask,
                         const Held<Element>& if_true, const Held<Element>& if_false) const {
    Held<Element> tile;
    KILN_UNROLL
    for (u32 held = 0; held < kHeld; ++held) {
      tile.packs[held] = choose(mask.packs[held], if_true.packs[held], if_false.packs[held]);
    }
    if (lines.turns) turn(tile);
    each_pack(lines, [&](u32 held, Offset line, Piece piece) {
      store(plane + line, lines.step, piece, tile.packs[held]);
    });
  }

  KILN_DEVICE void select(const Arguments& args, const Offsets<kOperands>& plane) const {
    auto input = read(args.input + plane[kInput],
                      {layout.input_turns != 0, layout.input_step, layout.input_pitch});
    auto mask = read(args.mask + plane[kMask],
                     {layout.mask_turns != 0, layout.mask_step, layout.mask_pitch});
    Held<Element> other;
    if (layout.has_other) {
      other = read(args.other + plane[kOther],
                   {layout.other_turns != 0, layout.other_step, layout.other_pitch});
    } else {
      KILN_UNROLL
      for (auto& pack : other.packs) pack = pack.filled(static_cast<Element>(args.fill));
    }
    if (layout.input_turns) turn(input);
    if (layout.mask_turns) turn(mask);
    if (layout.other_turns) turn(other);
    if (layout.has_chosen) {
      write(args.chosen + plane[kChosen],
            {layout.chosen_turns != 0, layout.chosen_step, layout.chosen_pitch}, mask, input,
            other);
    }
    if (layout.has_rejected) {
      write(args.rejected + plane[kRejected],
            {layout.rejected_turns != 0, layout.rejected_step, layout.rejected_pitch}, mask, other,
            input);
    }
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const auto [band, across] = divide(thread.block, layout.tiles_across);
    const auto [stack, near_plane] = divide(band, layout.near_planes);
    const auto [far_plane, down] = divide(stack, layout.tiles_down);
    const Offset plane = far_plane * layout.near_planes + near_plane;
    SelectTiled{{}, layout, shared, thread, across * layout.side, down * layout.side}.select(
        args, layout.planes.at(plane));
  }
};

}  // namespace kiln
