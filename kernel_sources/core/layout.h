// The parts of a Layout. A specialized kernel gets numbers as constants and walks as FixedWalk; a
// generic kernel gets Offset, Divisor and Walk values as an argument. Templates read both alike.
#pragma once

#include "kernel_sources/core/operands.h"
#include "kernel_sources/core/prelude.h"

namespace kiln {

template <class T>
KILN_DEVICE T lesser(T a, T b) {
  return a < b ? a : b;
}

// Divides numbers under 2^63 with a multiplication and a shift.
struct Divisor {
  u64 value;
  u64 multiplier;
  u64 shift;

  KILN_DEVICE operator u64() const { return value; }
};

// A count that only bounds a loop or a grid. It is an argument even of a specialized kernel, so
// that problems which differ in nothing else share one.
struct Bound {
  u64 word;

  KILN_DEVICE operator Offset() const { return static_cast<Offset>(word); }
};

struct Division {
  Offset quotient;
  Offset remainder;
};

KILN_DEVICE Division divide(Offset number, Offset by) { return {number / by, number % by}; }

KILN_DEVICE Division divide(Offset number, const Divisor& by) {
  const Offset quotient = (multiply_high(number, by.multiplier) + number) >> by.shift;
  return {quotient, static_cast<Offset>(number - quotient * by.value)};
}

// One offset for each operand of a walk, in elements.
template <u32 operands>
struct Offsets {
  Offset of[operands];

  KILN_DEVICE Offset operator[](u32 operand) const { return of[operand]; }

  KILN_DEVICE void advance(Offset steps, const Offsets& strides) {
    KILN_UNROLL
    for (u32 i = 0; i < operands; ++i) of[i] += steps * strides.of[i];
  }
};

// A walk maps a position in a nest of axes, fastest first, to each operand's offset. That does not
// take the size of the last axis, which is therefore 0 in most walks.
template <u32 operands>
struct Walk {
  u64 axis_count;
  struct {
    Divisor size;
    Offsets<operands> strides;
  } axes[kMaxAxes];

  template <class Visit>
  KILN_DEVICE void each_axis(Visit visit) const {
    KILN_NO_UNROLL
    for (u32 axis = 0; axis < axis_count; ++axis) visit(axes[axis].size.value, axes[axis].strides);
  }

  KILN_DEVICE Offsets<operands> at(Offset position) const {
    Offsets<operands> offsets{};
    u32 axis = 0;
    KILN_NO_UNROLL
    for (; axis + 1 < axis_count; ++axis) {
      const Division step = divide(position, axes[axis].size);
      offsets.advance(step.remainder, axes[axis].strides);
      position = step.quotient;
    }
    offsets.advance(position, axes[axis].strides);  // Strides past the last axis are zero.
    return offsets;
  }
};

template <Offset size, Offset... strides>
struct Axis {
  static constexpr Offset kSize = size;
  static KILN_DEVICE Offsets<sizeof...(strides)> all_strides() { return {{strides...}}; }
};

template <u32 operands, class... Axes>
struct FixedWalk {
  template <class Visit>
  static KILN_DEVICE void each_axis([[maybe_unused]] Visit visit) {
    (visit(Axes::kSize, Axes::all_strides()), ...);
  }

  static KILN_DEVICE Offsets<operands> at(Offset position) {
    Offsets<operands> offsets{};
    u32 remaining = sizeof...(Axes);
    each_axis([&](Offset size, const Offsets<operands>& strides) {
      const Division step = --remaining == 0 ? Division{0, position} : divide(position, size);
      offsets.advance(step.remainder, strides);
      position = step.quotient;
    });
    return offsets;
  }
};

}  // namespace kiln
