#pragma once

#include "planning/core/kernel.h"

namespace hipkiln {

// What IndexSelect, Gather and GatherND have in common. Each element of the picked tensor belongs
// to the table's element at its own offset plus the offset that an index tuple selects. A gather
// copies the table to the picked tensor; a scatter goes the other way.
struct Indexing {
  using enum kiln::IndexingWalk::Operand;
  using Component = kiln::ComponentWalk;

  void describe(Layout& layout) const;

  // These axes, and those along which a tuple moves through the table.
  [[nodiscard]] Axes with_components(Axes outer) const;

  // The arguments that an indexing kernel starts with, followed by `rest`.
  [[nodiscard]] std::vector<NamedArgument> arguments(
      std::initializer_list<NamedArgument> rest) const;

  Tensor index;  // In all three, an axis of size 1 has stride 0.
  Tensor picked;
  Tensor table;
  Argument index_address;
  Argument picked_address;
  Argument table_address;
  bool wraps;
  bool reports;

  // Each operator fills in these two.
  Axes axes{};        // Of the picked tensor, with the strides of all three.
  Axes components{};  // One for each number of a tuple, with its extent and Component strides.
};

}  // namespace hipkiln
