#include "reference/array.h"

#include <algorithm>
#include <cmath>

namespace hipkiln::reference {
namespace {

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;

  [[nodiscard]] int bias() const { return (1 << (exponent_bits - 1)) - 1; }
};

FloatFormat format_of(DType dtype) {
  constexpr std::array<FloatFormat, 4> kFormats{{{5, 10}, {8, 7}, {8, 23}, {11, 52}}};
  return kFormats.at(static_cast<std::size_t>(dtype));
}

std::int64_t coordinate(const Shape& sizes, const Shape& position, std::size_t axis) {
  return sizes[axis] == 1 ? 0 : position[position.size() - sizes.size() + axis];
}

}  // namespace

char* Array::address(const Shape& position) const {
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < tensor.sizes.size(); ++axis) {
    offset += coordinate(tensor.sizes, position, axis) * tensor.strides[axis];
  }
  return data_ + offset * width_;
}

std::size_t Array::number(const Shape& position) const {
  std::size_t number = 0;
  for (std::size_t axis = 0; axis < tensor.sizes.size(); ++axis) {
    number = number * tensor.sizes[axis] + coordinate(tensor.sizes, position, axis);
  }
  return number;
}

std::uint64_t Array::bits(const Shape& position) const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, address(position), width_);
  return bits;
}

std::int64_t Array::integer(const Shape& position) const {
  const std::int64_t spare = 64 - 8 * width_;
  return static_cast<std::int64_t>(bits(position) << spare) >> spare;
}

long double Array::real(const Shape& position) const {
  const FloatFormat format = format_of(tensor.dtype);
  const std::uint64_t all = bits(position);
  const std::uint64_t one = std::uint64_t{1} << format.fraction_bits;
  const std::uint64_t fraction = all % one;
  const auto exponent = static_cast<int>(all / one % (1U << format.exponent_bits));
  const long double sign = all / one >> format.exponent_bits == 0 ? 1 : -1;
  if (exponent == 2 * format.bias() + 1) return fraction == 0 ? sign * INFINITY : NAN;
  return sign * std::ldexp(static_cast<long double>(exponent == 0 ? fraction : one + fraction),
                           std::max(exponent, 1) - format.bias() - format.fraction_bits);
}

long double unit_in_last_place(DType dtype, long double magnitude) {
  const FloatFormat format = format_of(dtype);
  return std::ldexp(1.0L,
                    std::max(std::ilogb(magnitude), 1 - format.bias()) - format.fraction_bits);
}

}  // namespace hipkiln::reference
