// What a kernel, built in or an application's, does about an index out of range.
#pragma once

#include "kernel_sources/core/prelude.h"

namespace kiln {

struct BadIndexReporter {
  BadIndex* record;
  u64 plan;

  KILN_DEVICE void report(i64 value, i64 lowest, i64 highest) const {
    const bool first = claim(record);
    if (first) {
      record->plan = plan;
      record->value = value;
      record->lowest = lowest;
      record->highest = highest;
      publish(record);
    }
    if (record->stops != 0) stop_device(record, first);
  }
};

}  // namespace kiln
