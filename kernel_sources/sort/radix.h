// Sorts a long list by one digit of its keys, in three passes over tiles of `span` updates:
//
//   kCountDigits  a block counts each digit in its tile
//   kSumCounts    a block sums the counts of a section of tiles, leaving each those before it
//   kPlaceDigits  a block moves its tile to where the counts put it
//
// Layout: see cursors.h; pass; from_indices in the first pass, which also makes the list;
// digit_bits; span; `section`, the tiles in a section. Sections of one need no second pass.
#pragma once

#include "kernel_sources/sort/cursors.h"

namespace kiln {

template <class Layout>
struct RadixSort {
  static constexpr u32 kThreads = kSortThreads;
  static constexpr u32 kDepth = Layout::kDepth;  // A thread's updates.
  static constexpr u32 kBatch = 16;              // Counts that are read at once.

  struct Arguments {
    IndexArguments indices;
    u64* updates;
    u64* sorted;
    void* tile_counts;  // Both have a row of kSortDigits counts for each tile or section.
    void* section_counts;
    u64 shift;
    Bound update_count;
    Bound tiles;
    Bound sections;
  };
  struct Shared {
    Cursors cursors;
    DigitSums sums;
    u16 order[kDepth * kThreads];  // The tile's updates, by digit.
    u16 tile_starts[kSortDigits];
    Offset moves[kSortDigits];  // From a place in the tile's order to one in the list's.
  };

  const Arguments& args;
  const Layout& layout;
  Shared& shared;
  Thread thread;

  KILN_DEVICE UpdateList updates() const { return {args.updates, layout.wide != 0}; }
  KILN_DEVICE NumberList list(void* data) const { return {data, layout.wide != 0}; }
  KILN_DEVICE bool speaks_for_digit() const { return thread.index >> layout.digit_bits == 0; }
  KILN_DEVICE Offset first() const { return thread.block * layout.span; }
  KILN_DEVICE u32 length() const {
    return lesser<Offset>(args.update_count - first(), layout.span);
  }
  KILN_DEVICE u32 digit_of(Update update) const {
    return update.key >> args.shift & ((1U << layout.digit_bits) - 1);
  }

  // Where in the tile this thread's update number `i` lies; past its end if it has none.
  KILN_DEVICE u32 place_of(u32 i) const {
    const u32 stretch = layout.span / kSortWaves;
    return i * kWave < stretch ? thread.index / kWave * stretch + i * kWave + thread.index % kWave
                               : ~0U;
  }

  KILN_DEVICE void read_digits(u32 (&digits)[kDepth]) const {
    IndexReader<Layout> indices(args.indices, layout);
    Update held[kDepth];
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      const Offset position = first() + lesser(place_of(i), length() - 1);
      held[i] = layout.from_indices ? read_update(layout, indices, position) : updates()[position];
    }
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      const bool exists = place_of(i) < length();
      digits[i] = exists ? digit_of(held[i]) : kNoDigit;
      if (exists && layout.from_indices) updates().set(first() + place_of(i), held[i]);
    }
    indices.report();
  }

  KILN_DEVICE void count_digits() const {
    u32 digits[kDepth];
    read_digits(digits);
    u32* cursors = shared.cursors.clear(thread);
    KILN_UNROLL
    for (const u32 digit : digits) {
      if (digit != kNoDigit) fetch_add(&cursors[digit], 1);
    }
    thread.barrier();
    if (!speaks_for_digit()) return;
    list(args.tile_counts)
        .set(thread.block * kSortDigits + thread.index, shared.cursors.accumulate(thread.index));
  }

  // Calls visit(row, count) for this thread's digit in each row from `begin` to `end`.
  template <class Visit>
  KILN_DEVICE void each_count(void* table, Offset begin, Offset end, Visit visit) const {
    // Several batches at once would not fit AMD's scalar registers.
    KILN_NO_UNROLL
    for (; begin < end; begin += kBatch) {
      Offset counts[kBatch];
      KILN_UNROLL
      for (u32 i = 0; i < kBatch; ++i)
        counts[i] = list(table)[lesser(begin + i, end - 1) * kSortDigits + thread.index];
      KILN_UNROLL
      for (u32 i = 0; i < kBatch; ++i) {
        if (begin + i < end) visit(begin + i, counts[i]);
      }
    }
  }

  KILN_DEVICE void sum_counts() const {
    if (!speaks_for_digit()) return;
    const Offset begin = thread.block * layout.section;
    Offset total = 0;
    each_count(args.tile_counts, begin, lesser<Offset>(begin + layout.section, args.tiles),
               [&](Offset tile, Offset count) {
                 list(args.tile_counts).set(tile * kSortDigits + thread.index, total);
                 total += count;
               });
    list(args.section_counts).set(thread.block * kSortDigits + thread.index, total);
  }

  // A tile's updates of a digit go after all smaller digits, and after earlier tiles' of the same.
  KILN_DEVICE void find_moves() const {
    const u32 digit = thread.index;
    Offset total = 0;
    Offset earlier = 0;
    u32 own = 0;
    if (speaks_for_digit()) {
      if (layout.section > 1) earlier = list(args.tile_counts)[thread.block * kSortDigits + digit];
      const Offset own_section = divide(thread.block, layout.section).quotient;
      each_count(args.section_counts, 0, args.sections, [&](Offset section, Offset count) {
        total += count;
        earlier += section < own_section ? count : 0;
      });
      own = shared.cursors.accumulate(digit);
    }
    const Offset start = shared.sums.below(thread, total) + earlier;
    const Offset tile_start = shared.sums.below(thread, own);
    if (!speaks_for_digit()) return;
    shared.tile_starts[digit] = tile_start;
    shared.moves[digit] = start - tile_start;
  }

  // The tile is ordered in shared memory first, because scattered stores are several times slower.
  KILN_DEVICE void place_digits() const {
    u32 digits[kDepth];
    u32 ordinals[kDepth];
    read_digits(digits);
    u32* cursors = shared.cursors.clear(thread);
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i)
      ordinals[i] = Cursors::take(thread, cursors, digits[i], layout.digit_bits);
    thread.barrier();
    find_moves();
    thread.barrier();
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      if (digits[i] == kNoDigit) continue;
      shared.order[shared.tile_starts[digits[i]] + cursors[digits[i]] + ordinals[i]] = place_of(i);
    }
    thread.barrier();

    Update held[kDepth];
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      held[i] =
          updates()[first() + shared.order[lesser(i * kThreads + thread.index, length() - 1)]];
    }
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      const u32 place = i * kThreads + thread.index;
      if (place < length())
        UpdateList{args.sorted, layout.wide != 0}.set(shared.moves[digit_of(held[i])] + place,
                                                      held[i]);
    }
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    const RadixSort sort{args, layout, shared, thread};
    if (layout.pass == kCountDigits) sort.count_digits();
    if (layout.pass == kSumCounts) sort.sum_counts();
    if (layout.pass == kPlaceDigits) sort.place_digits();
  }
};

}  // namespace kiln
