// The arrays that a sort writes. The width of their numbers comes from the layout and not from
// Offset, because a generic kernel may read what a specialized one wrote.
#pragma once

#include "kernel_sources/core/prelude.h"

namespace kiln {

struct NumberList {
  void* data;
  bool wide;
  Offset step = 1;

  KILN_DEVICE Offset operator[](Offset i) const {
    return wide ? static_cast<const u64*>(data)[i * step] : static_cast<const u32*>(data)[i * step];
  }

  KILN_DEVICE void set(Offset i, Offset value) const {
    if (wide) {
      static_cast<u64*>(data)[i * step] = value;
    } else {
      static_cast<u32*>(data)[i * step] = static_cast<u32>(value);
    }
  }
};

// One element of an index: the destination that it names, and its own position in the index.
struct Update {
  Offset key;
  Offset number;
};

// A narrow update is one word, since sorting costs about as much as it makes scattered stores.
struct UpdateList {
  u64* words;
  bool wide;

  KILN_DEVICE Update operator[](Offset i) const {
    if (wide) return {static_cast<Offset>(words[2 * i]), static_cast<Offset>(words[2 * i + 1])};
    const u64 word = words[i];
    return {static_cast<u32>(word), static_cast<u32>(word >> 32)};
  }

  KILN_DEVICE void set(Offset i, Update update) const {
    if (wide) {
      words[2 * i] = update.key;
      words[2 * i + 1] = update.number;
    } else {
      words[i] = update.key | u64{update.number} << 32;
    }
  }

  // The first position from `begin` to `end` of this sorted list whose key is `key` or more.
  KILN_DEVICE Offset lower_bound(Offset begin, Offset end, Offset key) const {
    while (end - begin >= 4) {  // Three loads at once take no longer than one.
      const Offset quarter = (end - begin) / 4;
      u32 below = 0;
      KILN_UNROLL
      for (u32 i = 1; i < 4; ++i) below += (*this)[begin + i * quarter].key < key;
      if (below < 3) end = begin + (below + 1) * quarter;
      if (below > 0) begin += below * quarter + 1;
    }
    while (begin < end) {
      const Offset middle = begin + (end - begin) / 2;
      if ((*this)[middle].key < key) {
        begin = middle + 1;
      } else {
        end = middle;
      }
    }
    return begin;
  }
};

}  // namespace kiln
