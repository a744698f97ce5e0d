#pragma once

#include <limits>

#include "problem/formula/equation.h"
#include "reference/range.h"

// The operations of a formula in interval arithmetic. Most are exact, since IEEE defines their
// rounding. exp, log and tanh differ among math libraries, and what follows from them is a range.
namespace hipkiln::reference {

template <class Real>
Real apply(formula::Operation operation, Real a, Real b, Real c) {
  using enum formula::Operation;
  const auto extreme = [&](bool wants_greater) {
    if (std::isnan(a) || std::isnan(b)) return a + b;
    return (a == b ? std::signbit(b) : a > b) == wants_greater ? a : b;
  };
  // clang-format off
  switch (operation) {
    case negate:   return -a;
    case add:      return a + b;
    case subtract: return a - b;
    case multiply: return a * b;
    case divide:   return a / b;
    case less:     return a < b;
    case at_most:  return a <= b;
    case greater:  return a > b;
    case at_least: return a >= b;
    case equal:    return a == b;
    case unequal:  return a != b;
    case where:    return a != 0 ? b : c;
    case max:      return extreme(true);
    case min:      return extreme(false);
    case abs:      return std::abs(a);
    case exp:      return std::exp(a);
    case log:      return std::log(a);
    case sqrt:     return std::sqrt(a);
    case tanh:     return std::tanh(a);
    case number:
    case element:  break;
  }
  // clang-format on
  return a;
}

// Each operation is monotonic in each operand on either side of 0, but for equality.
template <class Real>
Range<Real> apply_to_ends(formula::Operation operation, Range<Real> a, Range<Real> b,
                          Range<Real> c) {
  using enum formula::Operation;
  if (a.is_unknown() || b.is_unknown() || c.is_unknown()) return Range<Real>::unknown();
  if ((operation == equal || operation == unequal) && a.low <= b.high && b.low <= a.high) {
    return {0, 1};
  }
  const auto ends = [](Range<Real> range) {
    return std::array{range.low, range.holds(0) ? 0 : range.low, range.high};
  };
  Range<Real> result{INFINITY, -INFINITY};
  for (const Real x : ends(a)) {
    for (const Real y : ends(b)) {
      for (const Real z : ends(c)) {
        const Real value = apply(operation, x, y, z);
        if (!std::isfinite(value)) return Range<Real>::unknown();
        result = {std::min(result.low, value), std::max(result.high, value)};
      }
    }
  }
  return result;
}

template <class Real>
Range<Real> apply(formula::Operation operation, Range<Real> a, Range<Real> b, Range<Real> c) {
  using enum formula::Operation;
  using Limits = std::numeric_limits<Real>;
  constexpr Real kLibraryError = 6 * Limits::epsilon();
  const Range<Real> result = a.is_exact() && b.is_exact() && c.is_exact()
                                 ? Range<Real>::exactly(apply(operation, a.low, b.low, c.low))
                                 : apply_to_ends(operation, a, b, c);
  if ((operation != exp && operation != log && operation != tanh) || !std::isfinite(result.low)) {
    return result;
  }
  return {result.low - std::abs(result.low) * kLibraryError - 4 * Limits::denorm_min(),
          result.high + std::abs(result.high) * kLibraryError + 4 * Limits::denorm_min()};
}

}  // namespace hipkiln::reference
