// An array of keys, positions or offsets in the workspace. Its width comes from the layout and not
// from Offset, because a generic kernel may read what a specialized one wrote.
#pragma once

#include "prelude.h"

namespace kiln {

struct List {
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

  // The first position from `begin` to `end` of this sorted list whose value is `key` or more.
  KILN_DEVICE Offset lower_bound(Offset begin, Offset end, Offset key) const {
    while (begin < end) {
      const Offset middle = begin + (end - begin) / 2;
      if ((*this)[middle] < key) {
        begin = middle + 1;
      } else {
        end = middle;
      }
    }
    return begin;
  }
};

}  // namespace kiln
