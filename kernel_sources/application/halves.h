// f16 and bf16. They are stored in 16 bits, and all their arithmetic is float's.
#pragma once

#include "kernel_sources/core/floats.h"

namespace kiln {

template <class Format>
struct Half {
  Half() = default;
  KILN_DEVICE Half(float value) : bits(Format::round(value)) {}
  KILN_DEVICE operator float() const { return Format::widen(bits); }

  KILN_DEVICE Half& operator+=(float value) { return *this = *this + value; }
  KILN_DEVICE Half& operator-=(float value) { return *this = *this - value; }
  KILN_DEVICE Half& operator*=(float value) { return *this = *this * value; }
  KILN_DEVICE Half& operator/=(float value) { return *this = *this / value; }

  u16 bits;
};

}  // namespace kiln

using f16 = kiln::Half<kiln::F16>;
using bf16 = kiln::Half<kiln::BF16>;
