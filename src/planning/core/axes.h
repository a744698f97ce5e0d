#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "kernel_sources/core/operands.h"
#include "problem/tensor.h"

namespace hipkiln {

using Count = std::int64_t;

constexpr Count ceil_div(Count number, Count by) { return (number + by - 1) / by; }
constexpr Count round_up(Count number, Count to) { return ceil_div(number, to) * to; }

// The length of the fewest equal parts that are at most this long.
constexpr Count even_part(Count whole, Count most) {
  return ceil_div(whole, ceil_div(whole, most));
}

constexpr Count power_of_two_from(Count number) {
  return static_cast<Count>(std::bit_ceil(static_cast<std::uint64_t>(number)));
}
constexpr Count power_of_two_to(Count number) {
  return static_cast<Count>(std::bit_floor(static_cast<std::uint64_t>(number)));
}
constexpr Count bits_in(Count number) {
  return static_cast<Count>(std::bit_width(static_cast<std::uint64_t>(number)));
}

// One loop of a kernel, with the stride that each of its operands takes along it.
struct Axis {
  struct Stride {
    std::size_t operand;  // From kernel_sources/core/operands.h.
    Count stride;
  };

  // Operands that are not named stand still.
  Axis(Count size = 1, std::initializer_list<Stride> moving = {}) : size(size) {
    for (const auto& [operand, stride] : moving) strides.at(operand) = stride;
  }

  Count size;
  std::array<Count, 5> strides{};
};

// A nest of loops. Once ordered, the fastest comes first.
using Axes = std::vector<Axis>;

struct OperandStrides {
  std::size_t operand;
  Shape strides;  // None if it stands still.
};

Axes axes_over(const Shape& shape, std::initializer_list<OperandStrides> operands);

// Drops unit axes, orders the rest by these operands' strides, and merges what all operands allow.
// Problems that differ only in how they spell a layout come out alike, and so share a binary.
Axes canonical(Axes axes, std::initializer_list<std::size_t> order);

// Merges what all operands allow, and keeps the order.
Axes merged(Axes axes);

Count count_of(const Axes& axes);

// Removes and returns the first axis; a unit axis if there is none.
Axis take_fastest(Axes& axes);

// The position of the operand's least stride that is not zero; axes.size() if it has none.
std::size_t fastest_axis_of(const Axes& axes, std::size_t operand);

// That stride; the largest Count if it has none.
Count least_stride_of(const Axes& axes, std::size_t operand);

}  // namespace hipkiln
