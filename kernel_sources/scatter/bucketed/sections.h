// Makes the list of one section (buckets.h). Each strip (segments/slice.h) has a block of its own,
// which groups the section's updates by key and reduces the long runs (segments/runs.h)
// into parts. Of a run that is assigned only the last update counts, so that needs no part.
//
// Those blocks are few, so further ones zero the output meanwhile, if it starts as zeros.
//
// Layout: buckets; keys (sort/keys.h); runs, whose destinations are a section's parts; the walk
// from an update's number to its slice; slice_size; zero_count, the elements to be zeroed.
#pragma once

#include "kernel_sources/scatter/bucketed/grouping.h"
#include "kernel_sources/segments/runs.h"
#include "kernel_sources/segments/slice_terms.h"
#include "kernel_sources/sort/keys.h"

namespace kiln {

template <class Source, class Layout>
struct ListSection {
  static constexpr u32 kThreads = kBlockThreads;
  static constexpr u32 kDepth = Layout::kDepth;
  using Partial = typename Source::Partial;
  using Reducer = RunReducer<Source, Partial, Layout>;

  struct Arguments {
    IndexArguments indices;
    Sections<Partial> sections;
    const typename Source::Bits* source;
    typename Source::Bits* zeros;
    Bound key_count;
    Bound update_count;
    Bound listing_blocks;
  };
  struct Shared {
    union {
      Grouping<Layout::kBinsEach> buckets;
      typename Reducer::Shared runs;
    };
    Entry sorted[kDepth * kThreads];
    u16 parts[kDepth * kThreads];  // To which each of those goes.
    u32 has_parts;
  };

  const Arguments& args;
  const Layout& layout;
  Shared& shared;
  Thread thread;
  Offset section;
  u32 first = section * layout.section;  // The number of its first update.

  KILN_DEVICE void read(Entry (&own)[kDepth]) const {
    KeyReader<Layout> keys(args.indices, layout, args.key_count);
    KILN_UNROLL
    for (u32 i = 0; i < kDepth; ++i) {
      const u32 number = first + i * kThreads + thread.index;
      const Offset key = keys.key_of(lesser<Offset>(number, args.update_count - 1));
      const bool exists = i * kThreads < layout.section && number < args.update_count;
      own[i] = exists && key != args.key_count ? Entry::of(key, number) : Entry::none();
    }
    keys.report();
  }

  // A bucket's start needs 16 bits, and the upper 16 count what is listed there. Entries that are
  // not listed leave a gap after it.
  KILN_DEVICE void list(Entry entry) const {
    const u32 word = fetch_add(&shared.buckets.starts[bucket_of(layout, entry.key())], 1U << 16);
    args.sections.lists[first + static_cast<u16>(word) + (word >> 16)] = entry;
  }

  // Returns what is to be listed for this position of the sorted entries, if anything.
  KILN_DEVICE Entry condense(u32 position, u32 length) const {
    const Entry entry = shared.sorted[position];
    const auto is_alike = [&](u32 other) {
      return other < length && shared.sorted[other].key() == entry.key();
    };
    const bool is_last = !is_alike(position + 1);
    if (layout.reduce == kAssign) return is_last ? entry : Entry::none();

    const u32 start =
        position + 1 - first_without(1U, [&](u32 back) { return is_alike(position - back); });
    const bool is_long = is_alike(start + kMostRepeats);
    // No two long runs start within the same pair of positions.
    shared.parts[position] = is_long ? start / 2 : layout.destination_count;
    if (!is_long) return entry;
    shared.has_parts = 1;
    return is_last ? Entry::of(entry.key(), first + start, position + 1 - start) : Entry::none();
  }

  KILN_DEVICE void write_stretches() const {
    for (u32 bucket = thread.index; bucket < layout.buckets; bucket += kThreads) {
      const u32 word = shared.buckets.starts[bucket];
      args.sections.stretches[section * layout.buckets + bucket] = {static_cast<u16>(word),
                                                                    static_cast<u16>(word >> 16)};
    }
  }

  KILN_DEVICE void reduce_parts(Offset strip, u32 length) const {
    const Reducer reducer(layout, shared.runs, thread,
                          args.sections.parts + u64{first / 2} * layout.slice_size, strip);
    const auto terms =
        slice_terms(layout, args.source + reducer.column.row[Column::kSource], layout.source_step,
                    [&](Offset number) { return layout.sources.at(number)[OutputWalk::kOffset]; });
    reducer.write(reducer.reduce(terms, 0, length, Reducer::kNoKey, [&](Offset i) {
      return Update{shared.parts[i], shared.sorted[i].number()};
    }));
  }

  static KILN_DEVICE void zero(const Arguments& args, const Layout& layout, Thread thread) {
    constexpr u32 kLength = kPackBytes / sizeof(*args.zeros);
    const Offset first_pack = (thread.block - args.listing_blocks) * kZeroedPacks + thread.index;
    KILN_UNROLL
    for (u32 pack = 0; pack < kZeroedPacks; pack += kThreads) {
      const u64 first = u64{first_pack + pack} * kLength;
      if (first >= layout.zero_count) return;
      const u32 count = lesser<u64>(layout.zero_count - first, kLength);
      store<kLength>(args.zeros + first, 1, {0, count, false}, {});
    }
  }

  static KILN_DEVICE void run(const Arguments& args, const Layout& layout, Shared& shared,
                              Thread thread) {
    if (layout.zero_count != 0 && thread.block >= args.listing_blocks)
      return zero(args, layout, thread);
    const auto [section, strip] = divide(thread.block, layout.strips);
    const ListSection block{args, layout, shared, thread, section};
    Entry own[kDepth];
    block.read(own);
    if (thread.index == 0) shared.has_parts = 0;
    const u32 length = shared.buckets.sort(
        thread, own, [&](u32 key) { return bucket_of(layout, key); }, shared.sorted);
    for (u32 position = thread.index; position < length; position += kThreads) {
      const Entry entry = block.condense(position, length);
      if (strip == 0 && entry.count() != 0) block.list(entry);
    }
    thread.barrier();
    if (strip == 0) block.write_stretches();
    if (layout.reduce == kAssign || shared.has_parts == 0) return;
    thread.barrier();
    block.reduce_parts(strip, length);
  }
};

}  // namespace kiln
