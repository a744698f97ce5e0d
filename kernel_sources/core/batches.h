#pragma once

#include "kernel_sources/core/layout.h"

namespace kiln {

// Calls visit(i, load(i)) for each i from `begin` to `end`, with `batch` loads in flight.
template <u32 batch, class Load, class Visit>
KILN_DEVICE void visit_in_batches(Offset begin, Offset end, Load load, Visit visit) {
  // Several batches at once would not fit AMD's scalar registers.
  KILN_NO_UNROLL
  for (; begin < end; begin += batch) {
    decltype(load(begin)) loaded[batch];
    KILN_UNROLL
    for (u32 i = 0; i < batch; ++i) loaded[i] = load(lesser<Offset>(begin + i, end - 1));
    KILN_UNROLL
    for (u32 i = 0; i < batch; ++i) {
      if (begin + i < end) visit(begin + i, loaded[i]);
    }
  }
}

}  // namespace kiln
