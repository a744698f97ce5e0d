// Select (select.h) for operands whose fastest axes differ. The two axes span a plane, and a block
// computes one tile of it. Each operand moves in packs along its own fastest axis, across the plane
// or down it. Those that run down are turned in shared memory, so that a thread holds the same
// elements of them all. A tile is square, unless the plane is narrow.
//
// A mask may run along a third axis, of `thickness` planes. A block then takes its tile in a layer
// of `depth` of them. The specialized form, whose kMaskDepth is that, reads its mask for all at
// once.
//
// Layout: the plane's width and height; a tile's, as powers of two, whose area is kArea at most;
// the tiles across and down; the walk over planes, of which near_planes lie closer than a plane's
// lines; depth, thickness and its layers; for each operand, whether it exists and turns, its step
// along its lines, and their pitch.
#pragma once

#include "kernel_sources/select/select.h"

namespace kiln {

template <class Element, class Layout>
struct SelectTiled : SelectWalk {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kMaskDepth = Layout::kMaskDepth;
  enum Way : u32 { kAcross, kDown };

  template <Way way>
  static constexpr u32 kPackLength = way == kAcross ? Layout::kAcrossLength : Layout::kDownLength;

  struct Arguments {
    SelectTensors<Element> tensors;
  };
  struct Shared {
    alignas(kPackBytes) Element tile[Layout::kArea];
  };

  // One thread's share of a tile.
  template <class T, Way way>
  struct Share {
    static constexpr u32 kCount = Layout::kArea / kThreads / kPackLength<way>;
    Pack<T, kPackLength<way>> packs[kCount];
  };

  template <class T>
  struct Loaded {
    Share<T, kAcross> across;
    Share<T, kDown> down;
  };

  // For each element of a thread's share, a byte for each plane of the layer.
  struct DeepMask {
    u64 of[Share<u8, kAcross>::kCount][kPackLength<kAcross>];
  };

  // How an operand lies in the plane.
  struct Lines {
    bool turns;
    Offset step;
    Offset pitch;
  };

  // Where a pack starts in the tile.
  struct Spot {
    u32 line;
    u32 column;
  };

  const Layout& layout;
  Shared& shared;
  Thread thread;
  Offset left;
  Offset top;

  static constexpr KILN_DEVICE Way crossed(Way way) { return way == kAcross ? kDown : kAcross; }

  KILN_DEVICE u32 side(Way way) const {
    return 1U << (way == kAcross ? layout.width_bits : layout.height_bits);
  }

  // A line takes at least one pack, which in the generic form may be longer than the tile's side.
  template <Way way>
  KILN_DEVICE u32 line_bits() const {
    constexpr u32 kLength = kPackLength<way>;
    constexpr u32 kLeast = (kLength > 1) + (kLength > 2) + (kLength > 4) + (kLength > 8);
    const u32 bits = way == kAcross ? layout.width_bits : layout.height_bits;
    return bits < kLeast ? kLeast : bits;
  }

  // A thread's packs lie at the spot of its first, plus the spots of thread 0's.
  template <Way way>
  KILN_DEVICE Spot spot_of(u32 pack) const {
    const u32 first = pack * kPackLength<way>;
    return {first >> line_bits<way>(), first & ((1U << line_bits<way>()) - 1)};
  }

  // Calls visit(number in the share, spot) for this thread's packs in the tile.
  template <Way way, class Visit>
  KILN_DEVICE void each_spot(Visit visit) const {
    const Spot own = spot_of<way>(thread.index);
    const bool full = side(kAcross) * side(kDown) == Layout::kArea;
    KILN_UNROLL
    for (u32 i = 0; i < Share<Element, way>::kCount; ++i) {
      const Spot further = spot_of<way>(i * kThreads);
      const Spot spot{own.line + further.line, own.column + further.column};
      if (full || spot.line < side(crossed(way))) visit(i, spot);
    }
  }

  // Calls visit(number in the share, address, piece from there) for those inside the plane.
  template <Way way, class T, class Visit>
  KILN_DEVICE void each_pack(T* plane, Lines lines, Visit visit) const {
    constexpr u32 kLength = kPackLength<way>;
    const Offset length = way == kAcross ? layout.width : layout.height;
    const Offset count = way == kAcross ? layout.height : layout.width;
    const Offset first_column = way == kAcross ? left : top;
    const Offset first_line = way == kAcross ? top : left;
    const Spot own = spot_of<way>(thread.index);
    T* start =
        plane + ((first_line + own.line) * lines.pitch + (first_column + own.column) * lines.step);
    each_spot<way>([&](u32 i, Spot spot) {
      const Offset column = first_column + spot.column;
      if ((length & (side(way) - 1)) != 0 && column >= length) return;
      if ((count & (side(crossed(way)) - 1)) != 0 && first_line + spot.line >= count) return;
      const Spot further = spot_of<way>(i * kThreads);
      const u32 elements =
          length % kLength == 0 ? kLength : lesser<Offset>(length - column, kLength);
      const bool interior =
          length % kLength != 0 && column >= kLength && column + 2 * kLength <= length;
      visit(i, start + (further.line * lines.pitch + further.column * lines.step),
            Piece{0, elements, interior});
    });
  }

  template <Way way, class T>
  KILN_DEVICE void read(const T* plane, Lines lines, bool whole, Share<T, way>& share) const {
    each_pack<way>(plane, lines, [&](u32 i, const T* address, Piece piece) {
      share.packs[i] = load<kPackLength<way>>(address, lines.step, piece, whole);
    });
  }

  template <class T>
  KILN_DEVICE void read(const T* plane, Lines lines, bool whole, Loaded<T>& loaded) const {
    lines.turns ? read(plane, lines, whole, loaded.down) : read(plane, lines, whole, loaded.across);
  }

  KILN_DEVICE DeepMask read_deep(const u8* plane, u32 depth) const {
    DeepMask mask{};
    const Lines lines{false, layout.mask_step, layout.mask_pitch};
    each_pack<kAcross>(plane, lines, [&](u32 i, const u8* address, Piece piece) {
      KILN_UNROLL
      for (u32 k = 0; k < kPackLength<kAcross>; ++k) {
        if (k >= piece.count) continue;
        const auto bytes = load<kMaskDepth>(address + k * lines.step, 1, {0, depth, false});
        mask.of[i][k] = bytes.word[0] | u64{bytes.word[bytes.kWords - 1]} << 32;
      }
    });
    return mask;
  }

  static KILN_DEVICE Share<u8, kAcross> plane_of(const DeepMask& mask, u32 plane) {
    Share<u8, kAcross> share{};
    KILN_UNROLL
    for (u32 i = 0; i < share.kCount; ++i) {
      KILN_UNROLL
      for (u32 k = 0; k < kPackLength<kAcross>; ++k)
        share.packs[i].put(k, mask.of[i][k] >> 8 * plane);
    }
    return share;
  }

  template <Way way>
  KILN_DEVICE void write(Element* plane, Lines lines, const Share<Element, way>& share) const {
    each_pack<way>(plane, lines, [&](u32 i, Element* address, Piece piece) {
      store(address, lines.step, piece, share.packs[i]);
    });
  }

  // A tile is staged line by line. Its packs are permuted within each 128 bytes, so that lanes
  // which read the same column of different lines use different memory banks.
  template <class T, Way from>
  KILN_DEVICE u32 slot(u32 line, u32 column) const {
    constexpr u32 kWindow = 128 / sizeof(T);
    constexpr u32 kUnit = kPackLength<from> * sizeof(T) < 4 ? 4 / sizeof(T) : kPackLength<from>;
    const u32 plain = (line << line_bits<from>()) + column;
    const bool far_apart = kPackLength<crossed(from)> << line_bits<from>() >= kWindow;
    const u32 reader = far_apart ? line / kPackLength<crossed(from)> : plain / kWindow;
    return plain ^ (reader * kUnit % kWindow);
  }

  template <class T, Way from>
  KILN_DEVICE auto turned(const Share<T, from>& share) const {
    constexpr Way kTo = crossed(from);
    T* staged = reinterpret_cast<T*>(shared.tile);
    each_spot<from>([&](u32 i, Spot spot) {
      share.packs[i].write(staged + slot<T, from>(spot.line, spot.column));
    });
    thread.barrier();
    Share<T, kTo> result{};
    each_spot<kTo>([&](u32 i, Spot spot) {
      KILN_UNROLL
      for (u32 k = 0; k < kPackLength<kTo>; ++k) {
        result.packs[i].put(k, staged[slot<T, from>(spot.column + k, spot.line)]);
      }
    });
    thread.barrier();
    return result;
  }

  KILN_DEVICE void select(Element* plane, Lines lines, const Loaded<u8>& mask,
                          const Loaded<Element>& if_true, const Loaded<Element>& if_false) const {
    Share<Element, kAcross> share;
    KILN_UNROLL
    for (u32 i = 0; i < share.kCount; ++i) {
      share.packs[i] =
          choose(mask.across.packs[i], if_true.across.packs[i], if_false.across.packs[i]);
    }
    lines.turns ? write(plane, lines, turned(share)) : write(plane, lines, share);
  }

  KILN_DEVICE void compute(const SelectTensors<Element>& all, const Offsets<kOperands>& plane,
                           Loaded<u8> mask) const {
    Loaded<Element> input{};
    Loaded<Element> other{};
    const bool full =
        layout.width % kPackLength<kAcross> == 0 && layout.height % kPackLength<kDown> == 0;
    const bool single = kPackLength<kAcross> == 1 && kPackLength<kDown> == 1;
    load_together<Layout>(full && (single || all.inputs_align()), [&](auto whole) {
      if (layout.has_input) {
        read(all.input + plane[kInput],
             {layout.input_turns != 0, layout.input_step, layout.input_pitch}, whole, input);
      }
      if (layout.has_input && kMaskDepth == 1) {
        read(all.mask + plane[kMask], {layout.mask_turns != 0, layout.mask_step, layout.mask_pitch},
             whole, mask);
      }
      if (layout.has_other) {
        read(all.other + plane[kOther],
             {layout.other_turns != 0, layout.other_step, layout.other_pitch}, whole, other);
      }
    });
    if (!layout.has_other) {
      KILN_UNROLL
      for (auto& pack : other.across.packs) pack = pack.filled(static_cast<Element>(all.fill));
    }
    if (layout.input_turns) input.across = turned(input.down);
    if (layout.mask_turns) mask.across = turned(mask.down);
    if (layout.other_turns) other.across = turned(other.down);
    if (layout.has_chosen) {
      select(all.chosen + plane[kChosen],
             {layout.chosen_turns != 0, layout.chosen_step, layout.chosen_pitch}, mask, input,
             other);
    }
    if (layout.has_rejected) {
      select(all.rejected + plane[kRejected],
             {layout.rejected_turns != 0, layout.rejected_step, layout.rejected_pitch}, mask, other,
             input);
    }
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const auto [band, across] = divide(thread.block, layout.tiles_across);
    const auto [stack, near_plane] = divide(band, layout.near_planes);
    const auto [far_plane, down] = divide(stack, layout.tiles_down);
    const SelectTiled block{
        {}, layout, shared, thread, across << layout.width_bits, down << layout.height_bits};
    const auto [rest, layer] = divide(far_plane * layout.near_planes + near_plane, layout.layers);
    const Offset first = rest * layout.thickness + layer * layout.depth;
    const u32 depth = lesser<Offset>(layout.thickness - layer * layout.depth, layout.depth);
    DeepMask deep{};
    if (kMaskDepth > 1)
      deep = block.read_deep(args.tensors.mask + layout.planes.at(first)[kMask], depth);
    KILN_NO_UNROLL
    for (u32 plane = 0; plane < depth; ++plane) {
      block.compute(args.tensors, layout.planes.at(first + plane), {plane_of(deep, plane), {}});
    }
  }
};

}  // namespace kiln
