#pragma once

#include <span>

#include "planning/core/kernel.h"

namespace hipkiln {

// An index tensor as kernel_sources/core/indices.h reads it.
struct IndexTuples {
  using Component = kiln::ComponentWalk;

  void describe(Layout& layout) const;

  // The arguments that an indexing kernel starts with, followed by `rest`.
  [[nodiscard]] std::vector<NamedArgument> arguments(std::span<const NamedArgument> rest) const;
  [[nodiscard]] std::vector<NamedArgument> arguments(
      std::initializer_list<NamedArgument> rest) const {
    return arguments(std::span(rest.begin(), rest.size()));
  }

  DType index_dtype;
  Argument index_address;
  bool wraps;
  bool reports;
  Axes components{};  // One for each number of a tuple, with its extent and Component strides.
};

// What IndexSelect, Gather and GatherND have in common. Each element of the picked tensor belongs
// to the table's element at its own offset plus the offset that an index tuple selects. A gather
// copies the table to the picked tensor; a scatter goes the other way.
struct Indexing : IndexTuples {
  using enum kiln::IndexingWalk::Operand;

  // These axes, and those along which a tuple moves through the table.
  [[nodiscard]] Axes with_components(Axes outer) const;

  Tensor index;  // In all three, an axis of size 1 has stride 0.
  Tensor picked;
  Tensor table;
  Argument picked_address;
  Argument table_address;

  // Of the picked tensor, with the strides of all three. Each operator fills in these, and the
  // components.
  Axes axes{};
};

}  // namespace hipkiln
