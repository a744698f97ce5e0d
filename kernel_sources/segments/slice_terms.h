// The reader of terms (runs.h) that lie in memory, as one slice (slice.h) for each update.
#pragma once

#include "kernel_sources/segments/slice.h"
#include "kernel_sources/sort/list.h"

namespace kiln {

// offset_of(number) is where an update's slice lies.
template <class Term, class Layout, class OffsetOf>
struct SliceTerms {
  using Loaded = Pack<Term, Layout::kPackLength>;

  const Layout& layout;
  const Term* column;  // This thread's part of the slice at offset 0.
  Offset step;
  OffsetOf offset_of;
  const u32* counts;  // How many terms each update stands for; null for one each.

  template <u32 length, class PieceOf, class IsWanted>
  KILN_DEVICE void load_all(const Update (&updates)[length], PieceOf piece_of, IsWanted is_wanted,
                            Loaded (&loaded)[length]) const {
    if (!kAnyAlignment && layout.ragged && length > 1) {  // A misaligned load waits for its data.
      KILN_UNROLL
      for (const Update& update : updates) {
        prefetch(column + offset_of(update.number) + piece_of(update.key).first * step);
      }
    }
    load_together<Layout>(!layout.ragged && Loaded::reaches(column), [&](auto whole) {
      KILN_UNROLL
      for (u32 i = 0; i < length; ++i) {
        if (!is_wanted(i)) continue;
        loaded[i] = load<Layout::kPackLength>(column + offset_of(updates[i].number), step,
                                              piece_of(updates[i].key), whole);
      }
    });
  }

  static KILN_DEVICE Term term(const Loaded& loaded, u32 element) { return loaded.get(element); }

  KILN_DEVICE u32 count(const Update& update) const {
    return layout.counted && counts != nullptr ? counts[update.number] : 1;
  }
};

template <class Term, class Layout, class OffsetOf>
KILN_DEVICE SliceTerms<Term, Layout, OffsetOf> slice_terms(const Layout& layout, const Term* column,
                                                           Offset step, OffsetOf offset_of,
                                                           const u32* counts = nullptr) {
  return {layout, column, step, offset_of, counts};
}

}  // namespace kiln
