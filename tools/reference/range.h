#pragma once

#include <algorithm>
#include <cmath>

namespace hipkiln::reference {

// The values that a right result may have. Both ends are NaN if it must be one.
template <class Real>
struct Range {
  static Range exactly(Real value) { return {value, value}; }
  static Range unknown() { return {-INFINITY, INFINITY}; }  // It may be a NaN too.

  [[nodiscard]] bool is_nan() const { return std::isnan(low); }
  [[nodiscard]] bool is_exact() const { return low == high || is_nan(); }
  [[nodiscard]] bool is_unknown() const { return low == -INFINITY && high == INFINITY; }
  [[nodiscard]] bool holds(Real value) const {
    if (is_unknown()) return true;
    return is_nan() ? std::isnan(value) : low <= value && value <= high;
  }

  Real low = 0;
  Real high = 0;
};

}  // namespace hipkiln::reference
