#pragma once

#include "planning/core/split_output.h"
#include "planning/segments/reduction.h"

namespace hipkiln {

// Adds a kernel whose last argument is its Results (kernel_sources/scatter/merge.h), and the step
// that merges them if it is split.
void add_splittable(Schedule& schedule, Kernel kernel, Layout layout, const Reduction& reduction,
                    const SplitOutput& splits, Argument output);

}  // namespace hipkiln
