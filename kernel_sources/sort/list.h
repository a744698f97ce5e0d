// Arrays in the workspace. The width of their numbers comes from the layout and not from Offset,
// because a generic kernel may read what a specialized one wrote.
#pragma once

#include "kernel_sources/core/prelude.h"

namespace kiln {

struct NumberList {
  void* data;
  bool wide;

  KILN_DEVICE Offset operator[](Offset i) const {
    return wide ? static_cast<const u64*>(data)[i] : static_cast<const u32*>(data)[i];
  }

  KILN_DEVICE void set(Offset i, Offset value) const {
    if (wide) {
      static_cast<u64*>(data)[i] = value;
    } else {
      static_cast<u32*>(data)[i] = static_cast<u32>(value);
    }
  }
};

// One slice to be applied: its destination's number, and its own offset.
struct Update {
  Offset key;
  Offset source;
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
      words[2 * i + 1] = update.source;
    } else {
      words[i] = update.key | u64{update.source} << 32;
    }
  }

  // The first position from `begin` to `end` of this sorted list whose key is `key` or more.
  KILN_DEVICE Offset lower_bound(Offset begin, Offset end, Offset key) const {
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
