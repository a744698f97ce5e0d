#pragma once

#include "planning/core/indexing.h"

namespace hipkiln {

// A backward problem with its axes sorted into four kinds. In each batch, every update adds its
// slice of the gradient to the destination that its tuple names.
struct Scatter {
  using enum kiln::ScatterWalk::Operand;

  explicit Scatter(const Indexing& indexing);

  // The sums that fit in a block's shared memory.
  [[nodiscard]] Count shared_sums() const;

  // Slices and batches together, for the strategies that take single elements.
  [[nodiscard]] Axes rows() const;

  // Whether the output's fastest axis lies within a slice.
  [[nodiscard]] bool slices_run_fastest() const;

  Indexing indexing;  // Its components select a destination's number, not its offset.
  DType dtype;
  Axes updates;       // Along which only the index and the gradient move.
  Axes slices;        // Along which only the gradient and the output move.
  Axes batches;       // Along which all three move.
  Axes destinations;  // Along which only the output moves.
  Count update_count;
  Count destination_count;
};

// Destinations as kernels walk them, with the output as their only operand.
Axes output_walk(Axes destinations);

// Chooses a strategy from the problem alone.
void plan_scatter(Schedule& schedule, const Indexing& indexing);

}  // namespace hipkiln
