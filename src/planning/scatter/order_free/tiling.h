#pragma once

#include "planning/scatter/order_free/numbering.h"

namespace hipkiln {

// Which part of the output, and which updates, one block takes
// (kernel_sources/scatter/order_free/tiling.h).
struct Tiling {
  explicit Tiling(const Scattering& scatter);

  [[nodiscard]] Count strips() const { return ceil_div(inner_count, inner); }
  [[nodiscard]] Count tiles() const { return ceil_div(scatter.destination_count, tile); }
  [[nodiscard]] Count blocks() const {
    return ceil_div(outer_count, outer) * splits * strips() * tiles();
  }
  [[nodiscard]] Count elements() const { return outer * tile * inner; }
  [[nodiscard]] Count items() const { return outer * inner * stack_pitch(); }
  [[nodiscard]] Count near() const;
  [[nodiscard]] Count stack_pitch() const;

  // `output` is the walk over the output's elements.
  void describe(Layout& layout, const Axes& output) const;
  [[nodiscard]] std::vector<NamedArgument> arguments() const;

  const Scattering& scatter;
  Numbering numbering;
  Count inner_count;
  Count outer_count;

  // A strategy chooses these. A tile of several outer rows has all of their elements and updates.
  Count outer = 1;
  Count tile = 1;
  Count inner = 1;
  Count splits = 1;
};

}  // namespace hipkiln
