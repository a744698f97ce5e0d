#pragma once

#include <algorithm>

#include "planning/segments/reduction.h"

namespace hipkiln {

// A segmented reduction of rows, with its axes sorted into four kinds. In each batch, every update
// applies its slice of the source to one destination. Where those come from is not its concern.
struct Segments {
  using enum kiln::ScatterWalk::Operand;

  // The destinations of a batch that are written, at most.
  [[nodiscard]] Count written_destinations() const {
    return reduction.writes_all() ? destination_count : std::min(destination_count, update_limit);
  }

  // The elements of a slice that lie next to each other in the output.
  [[nodiscard]] Count stretch_length() const {
    const Count others =
        std::min(least_stride_of(batches, kOutput), least_stride_of(destinations, kOutput));
    return least_stride_of(slices, kOutput) < others ? slices.front().size : 1;
  }

  // An OutputWalk from an update's number to its slice of the source.
  [[nodiscard]] Axes sources() const {
    Axes walk;
    for (const Axis& axis : updates) {
      walk.push_back({axis.size, {{kiln::OutputWalk::kOffset, axis.strides[kSource]}}});
    }
    return merged(std::move(walk));
  }

  Reduction reduction;
  Axes updates{};       // Along which only the index and the source move.
  Axes slices{};        // Along which only the source and the output move.
  Axes batches{};       // Along which all three move.
  Axes destinations{};  // Along which only the output moves.
  Count update_count = 0;
  Count destination_count = 0;

  // The next power of two from update_count. Choices follow from this one, so that problems which
  // differ only in their number of indices share kernels.
  Count update_limit = 0;
};

// Destinations as kernels walk them, with the output as their only operand.
inline Axes output_walk(Axes destinations) {
  for (Axis& axis : destinations) {
    axis = {axis.size, {{kiln::OutputWalk::kOffset, axis.strides[Segments::kOutput]}}};
  }
  return destinations;
}

}  // namespace hipkiln
