#pragma once

#include "planning/core/indexing.h"
#include "planning/scatter/reduction.h"

namespace hipkiln {

// A scatter with its axes sorted into four kinds. In each batch, every update applies its slice of
// the source to the destination that its tuple names.
struct Scattering {
  using enum kiln::ScatterWalk::Operand;

  Scattering(Indexing problem, const Reduction& reduction);

  // The same problem with this many updates, as far as choosing a strategy and its workspace goes.
  [[nodiscard]] Scattering with_updates(Count count) const;

  // The source's elements, and those of the output.
  [[nodiscard]] Count terms() const { return update_count * row_count; }
  [[nodiscard]] Count elements() const { return destination_count * row_count; }
  [[nodiscard]] Count output_bytes() const;

  // The destinations of a batch that are written, at most.
  [[nodiscard]] Count written_destinations() const;

  // Slices and batches together, for the strategies that take single elements.
  [[nodiscard]] Axes rows() const;

  // The elements of a slice that lie next to each other in the output.
  [[nodiscard]] Count stretch_length() const;

  Indexing indexing;  // Its components select a destination's number, not its offset.
  Reduction reduction;
  Axes updates;       // Along which only the index and the source move.
  Axes slices;        // Along which only the source and the output move.
  Axes batches;       // Along which all three move.
  Axes destinations;  // Along which only the output moves.
  Count update_count;
  Count destination_count;
  Count row_count;

  // The next power of two from update_count. Choices follow from this one, so that problems which
  // differ only in their number of indices share kernels.
  Count update_limit;
};

// Destinations as kernels walk them, with the output as their only operand.
Axes output_walk(Axes destinations);

// Chooses a strategy (strategies.h) from the problem alone.
void plan_scatter(Schedule& schedule, const Indexing& indexing, kiln::Reduce reduce,
                  kiln::Start start);

}  // namespace hipkiln
