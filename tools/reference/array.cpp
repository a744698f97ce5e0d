#include "reference/array.h"

#include <algorithm>
#include <cmath>

namespace hipkiln::reference {
namespace {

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
  const std::int64_t spare = is_unsigned(tensor.dtype) ? 0 : 64 - 8 * width_;
  return static_cast<std::int64_t>(bits(position) << spare) >> spare;
}

long double Array::real(const Shape& position) const {
  return decode_float(bits(position), tensor.dtype);
}

long double unit_in_last_place(DType dtype, long double magnitude) {
  const FloatFormat& format = format_of(dtype);
  return std::ldexp(
      1.0L, std::max(std::ilogb(magnitude), format.least_exponent()) - format.fraction_bits);
}

}  // namespace hipkiln::reference
