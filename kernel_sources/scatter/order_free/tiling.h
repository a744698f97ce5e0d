// Gives a block a tile of a scatter's output, and reads the terms that could fall in it. The output
// is seen as [outer][destinations][inner], in the order of memory, and a row is one pair of outer
// and inner. A tile is some whole outer rows, or a stretch of the destinations of a strip of inner
// ones. Its items are every update of each of its rows, or of a split's share of the updates.
//
// Layout: walks over rows, updates and the output's elements; the sizes of the output and of a
// tile, with the strips and tiles that cover it; splits; the indices (core/indices.h). Items follow
// the source's memory: `near` rows come before the next update, and if the tile has more, they
// follow after stack_pitch updates.
#pragma once

#include "kernel_sources/core/indices.h"

namespace kiln {

template <class Term>
struct TermArguments {
  const Term* source;
  Bound outer_count;
  Bound update_count;
  Bound span;  // The updates of a split.
};

// A stretch of one axis.
struct Range {
  Offset first;
  u32 count;

  static KILN_DEVICE Range part(Offset number, Offset length, Offset whole) {
    const Offset first = number * length;
    return {first, static_cast<u32>(length == 1 ? 1 : lesser(whole - first, length))};
  }
};

template <class Term, class Layout>
class Tile : ScatterWalk {
 public:
  struct Item {
    bool hits;
    u32 element;  // Its number in the tile.
    u32 update;
    Term term;
  };

  // Blocks that read the same updates run together, and so find them in the cache.
  KILN_DEVICE Tile(const TermArguments<Term>& args, const Layout& layout, Offset block)
      : source_(args.source), layout_(layout) {
    const auto [column, tile] = divide(block, layout.tiles);
    const auto [sheet, strip] = divide(column, layout.strips);
    const auto [band, own_split] = divide(sheet, layout.splits);
    split = own_split;
    outer_ = Range::part(band, layout.tile_outer, args.outer_count);
    destinations_ = Range::part(tile, layout.tile, layout.destination_count);
    inner_ = Range::part(strip, layout.tile_inner, layout.inner_count);
    if (split * args.span < args.update_count) {
      updates_ = Range::part(split, args.span, args.update_count);
    }
  }

  KILN_DEVICE u32 item_count() const {
    return stacked() ? layout_.tile_outer * layout_.tile_inner * layout_.stack_pitch
                     : layout_.near * updates_.count;
  }

  // Items past the end read the first one, which spares the loads a branch.
  KILN_DEVICE Item read(IndexReader<Layout>& indices, u32 item) const {
    const Division step = divide(item, layout_.near);
    Division stack{0, step.quotient};
    if (stacked()) stack = divide(step.quotient, layout_.stack_pitch);
    const Offset update = stack.remainder;
    const Offset row = stack.quotient * layout_.near + step.remainder;
    Division place{0, row};
    if (layout_.tile_outer > 1) place = divide(row, layout_.tile_inner);
    const auto [outer, inner] = place;
    const bool exists = update < updates_.count && outer < outer_.count && inner < inner_.count;

    Offsets<kOperands> at =
        layout_.rows.at(outer_.first * layout_.inner_count + inner_.first + (exists ? row : 0));
    at.advance(1, layout_.updates.at(updates_.first + (exists ? update : 0)));
    const Pick pick = indices.locate(at[kIndex]);
    const Offset destination = pick.offset - destinations_.first;
    return {exists && pick.valid && (layout_.tiles == 1 || destination < layout_.tile),
            static_cast<u32>((outer * layout_.tile + destination) * layout_.tile_inner + inner),
            static_cast<u32>(updates_.first + update), source_[at[kSource]]};
  }

  // Of a tile that spans the inner rows, whose elements are therefore consecutive.
  KILN_DEVICE u32 element_count() const { return lines() * layout_.tile_inner; }

  // A tile at the edge of the output lacks some of its elements.
  KILN_DEVICE bool has(u32 element) const {
    const auto [line, inner] = divide(element, layout_.tile_inner);
    return layout_.strips == 1 ? element < element_count() : line < lines() && inner < inner_.count;
  }

  KILN_DEVICE Offset offset_of(u32 element) const {
    const auto [line, inner] = divide(element, layout_.tile_inner);
    const Offset first_line = outer_.first * layout_.destination_count + destinations_.first;
    const Offset number = first_line * layout_.inner_count + inner_.first +
                          (layout_.strips == 1 ? element : line * layout_.inner_count + inner);
    return layout_.elements.at(number)[OutputWalk::kOffset];
  }

  Offset split;

 private:
  KILN_DEVICE bool stacked() const {
    return layout_.near < layout_.tile_outer * layout_.tile_inner;
  }
  KILN_DEVICE u32 lines() const { return (outer_.count - 1) * layout_.tile + destinations_.count; }

  const Term* source_;
  const Layout& layout_;
  Range outer_;
  Range destinations_;
  Range inner_;
  Range updates_{};
};

}  // namespace kiln
