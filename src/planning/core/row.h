#pragma once

#include "planning/core/kernel.h"

namespace hipkiln {

// The elements of this dtype in a full pack.
Count full_pack_length(DType dtype);

// The longest pack, up to this length, that keeps each of the operand's rows aligned if its first
// is.
Count aligned_length(const Axes& outer, std::size_t operand, Count pack_length);

// A kernel's fastest axis, cut into packs (kernel_sources/core/pack.h).
struct Row {
  struct Packing {
    DType dtype;
    Count most_length = full_pack_length(dtype);
    bool possible = true;
    std::vector<std::size_t> operands{};      // Those that move in packs.
    std::optional<std::size_t> realign_to{};  // An output whose address the packs may follow.
    bool may_be_ragged = true;
  };

  // `outer` holds every other axis along which the operands move.
  Row(const Axis& axis, const Axes& outer, const Packing& packing);

  [[nodiscard]] Count step(std::size_t operand) const { return axis.strides.at(operand); }
  void describe(Layout& layout) const;

  // Takes full packs that follow the output's address, wherever the row starts and ends.
  void realign_all();

  Axis axis;
  Count generic_pack_length;
  Count pack_length = 1;
  Count packs = 1;
  bool ragged = false;
  bool realign = false;
};

// The packs with which a thread moves 16 bytes, unless that leaves too few blocks.
Count usual_unroll(const Row& row, Count rows, DType dtype, Count least_grid = kFullGrid);

// Adds a kernel whose threads each move a few packs of these rows (kernel_sources/core/stream.h).
// Its last argument is the Stream.
void add_stream(Schedule& schedule, Kernel kernel, Layout layout, Row row, Count rows,
                Count unroll);

}  // namespace hipkiln
