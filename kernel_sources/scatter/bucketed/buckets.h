// What sections.h leaves in the workspace for bucketed.h.
//
// A hash deals the keys to `buckets`, a power of two, and the updates are cut into at most
// kBlockThreads sections. A section's list holds an entry for each update, bucket by bucket. But
// where more than kMostRepeats have one key, one entry stands for their total, which is a part in
// the workspace. So however frequent a key is, its bucket gets few entries for it.
//
// Layout: buckets; section, the updates of one.
#pragma once

#include "kernel_sources/core/hash.h"
#include "kernel_sources/core/layout.h"

namespace kiln {

constexpr u32 kMostRepeats = 2;

// Words are in the order of their keys, and then of their numbers.
struct Entry {
  static constexpr u32 kCountBits = 12;
  static_assert(kMostEntries < 1U << kCountBits &&
                kBlockThreads * kMostEntries <= 1U << (32 - kCountBits));

  u64 word;

  static KILN_DEVICE Entry of(u32 key, u32 number, u32 count = 1) {
    return {u64{key} << 32 | number << kCountBits | count};
  }
  static KILN_DEVICE Entry none() { return {0}; }

  KILN_DEVICE u32 key() const { return word >> 32; }

  // The number and the count together, from which Entry{tag} gives both.
  KILN_DEVICE u32 tag() const { return static_cast<u32>(word); }

  // Of an update if the count is 1. Otherwise the entry stands for part number() / 2.
  KILN_DEVICE u32 number() const { return tag() >> kCountBits; }
  KILN_DEVICE u32 count() const { return word % (1U << kCountBits); }
};

// Where a bucket's entries lie in a section's list.
struct alignas(4) Stretch {
  u16 start;
  u16 length;
};

template <class Partial>
struct Sections {
  Entry* lists;
  Stretch* stretches;  // For each section and bucket.
  typename Partial::Bits* parts;
};

// A key's place in its bucket. No two keys of a bucket have the same.
template <class Layout>
KILN_DEVICE u32 place_in_bucket(const Layout& layout, u32 key) {
  return divide(key, layout.buckets).quotient;
}

template <class Layout>
KILN_DEVICE u32 bucket_of(const Layout& layout, u32 key) {
  return (key + mixed(place_in_bucket(layout, key))) & static_cast<u32>(layout.buckets - 1);
}

}  // namespace kiln
