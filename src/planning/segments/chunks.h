#pragma once

#include "planning/segments/segments.h"
#include "planning/sort/sort.h"

namespace hipkiln {

struct ChunkTensors {
  Argument source;
  Argument output;
  bool has_stretches;  // Whether a slice's elements are neighbours in the output, or it has one.
  bool is_zeroed;      // Whether the output already holds the zeros that the reduction starts from.
};

// Reduces one batch in equal chunks of its sorted list (kernel_sources/segments/chunks.h). An
// update's number in the list is its position in segments.updates.
void plan_chunks(Schedule& schedule, const Segments& segments, const SortedList& list,
                 const ChunkTensors& tensors);

}  // namespace hipkiln
