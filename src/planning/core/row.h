#pragma once

#include "planning/core/kernel.h"

namespace hipkiln {

// The elements of this dtype in a full pack.
Count full_pack_length(DType dtype);

// A kernel's fastest axis, cut into packs (kernel_sources/core/pack.h).
struct Row {
  struct Packing {
    DType dtype;
    Count most_length = full_pack_length(dtype);
    bool possible = true;
    std::vector<std::size_t> operands{};      // Those that move in packs.
    std::optional<std::size_t> realign_to{};  // An output whose address the packs may follow.
  };

  // `outer` holds every other axis along which the operands move.
  Row(const Axis& axis, const Axes& outer, const Packing& packing);

  [[nodiscard]] Count step(std::size_t operand) const { return axis.strides.at(operand); }
  void describe(Layout& layout) const;

  Axis axis;
  Count generic_pack_length;
  Count pack_length = 1;
  Count packs = 1;
  bool ragged = false;
  bool realign = false;
};

// Describes a kernel whose threads each move a few packs of `rows`, and returns its blocks.
Count describe_stream(Layout& layout, const Row& row, const Axes& rows, DType dtype);

}  // namespace hipkiln
