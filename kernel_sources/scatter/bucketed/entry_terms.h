// The reader of terms (segments/runs.h) for entries (buckets.h), which stand for slices of the
// source or for parts. Each update has its entry's tag for a number.
#pragma once

#include "kernel_sources/scatter/bucketed/buckets.h"
#include "kernel_sources/segments/reduction.h"
#include "kernel_sources/sort/list.h"

namespace kiln {

template <class Source, class Layout>
struct EntryTerms {
  static constexpr u32 kPackLength = Layout::kPackLength;
  using Partial = typename Source::Partial;
  using Slice = Pack<typename Source::Bits, kPackLength>;
  using Part = Pack<typename Partial::Bits, kPackLength>;

  // Both kinds share their registers.
  struct Loaded {
    u32 word[Part::kWords];
    bool is_part;

    // Both kinds write every word, or AMD's compiler would keep them in scratch memory.
    template <class Kind>
    KILN_DEVICE void hold(const Kind& pack) {
      KILN_UNROLL
      for (u32 i = 0; i < Part::kWords; ++i)
        word[i] = i < Kind::kWords ? pack.word[i % Kind::kWords] : 0;
    }

    template <class Kind>
    KILN_DEVICE Kind as() const {
      Kind pack;
      KILN_UNROLL
      for (u32 i = 0; i < Kind::kWords; ++i) pack.word[i] = word[i];
      return pack;
    }
  };

  const Layout& layout;
  const typename Source::Bits* source;  // This thread's share of the first slice,
  const typename Partial::Bits* parts;  // and of the first part.

  template <u32 length, class PieceOf, class IsWanted>
  KILN_DEVICE void load_all(const Update (&updates)[length], PieceOf piece_of, IsWanted is_wanted,
                            Loaded (&loaded)[length]) const {
    load_together<Layout>(
        !layout.ragged && Slice::reaches(source) && Part::reaches(parts), [&](auto whole) {
          KILN_UNROLL
          for (u32 i = 0; i < length; ++i) {
            if (!is_wanted(i)) continue;
            const Offset number = Entry{updates[i].number}.number();
            const Piece piece = piece_of(updates[i].key);
            loaded[i].is_part = count(updates[i]) > 1;
            if (loaded[i].is_part) {
              loaded[i].hold(
                  load<kPackLength>(parts + number / 2 * layout.slice_size, 1, piece, whole));
            } else {
              loaded[i].hold(
                  load<kPackLength>(source + layout.sources.at(number)[OutputWalk::kOffset],
                                    layout.source_step, piece, whole));
            }
          }
        });
  }

  KILN_DEVICE auto term(const Loaded& loaded, u32 element) const {
    if (loaded.is_part) return loaded.template as<Part>().get(element);
    const Reduction<Source, Partial, Layout> reduction{layout};
    return Partial::round(reduction.value_of(loaded.template as<Slice>().get(element)));
  }

  static KILN_DEVICE u32 count(const Update& update) { return Entry{update.number}.count(); }
};

}  // namespace kiln
