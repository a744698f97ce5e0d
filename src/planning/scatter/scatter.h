#pragma once

#include "planning/core/indexing.h"
#include "planning/segments/segments.h"

namespace hipkiln {

// A segmented reduction whose destinations are named by index tuples.
struct Scattering : Segments {
  Scattering(Indexing problem, const Reduction& reduction);

  // The same problem with this many updates, as far as choosing a strategy and its workspace goes.
  [[nodiscard]] Scattering with_updates(Count count) const;

  // The source's elements, and those of the output.
  [[nodiscard]] Count terms() const { return update_count * row_count; }
  [[nodiscard]] Count elements() const { return destination_count * row_count; }
  [[nodiscard]] Count source_bytes() const;
  [[nodiscard]] Count output_bytes() const;

  // Slices and batches together, for the strategies that take single elements.
  [[nodiscard]] Axes rows() const;

  Indexing indexing;  // Its components select a destination's number, not its offset.
  Count row_count;
};

// Zeroes the whole output, for a strategy that writes only the slots that get terms.
void plan_zeros(Schedule& schedule, const Scattering& scatter);

// Chooses a strategy (strategies.h) from the problem alone.
void plan_scatter(Schedule& schedule, const Indexing& indexing, kiln::Reduce reduce,
                  kiln::Start start);

}  // namespace hipkiln
