#pragma once

#include <array>
#include <cstring>
#include <utility>

#include "problem/description.h"
#include "problem/dtype.h"
#include "problem/tensor.h"

namespace hipkiln::reference {

// Host memory for each operand of a completed problem.
using Pointers = std::array<char*, kMaxOperands>;

// A tensor's memory, from its first element to its last.
inline std::size_t stored_bytes(const Tensor& tensor) {
  return span_of(tensor) * width_of(tensor.dtype);
}

// The sizes with an expanded axis counted as the one element that it has in memory.
inline Shape stored_sizes(const Tensor& tensor) {
  Shape sizes = tensor.sizes;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (tensor.strides[axis] == 0 && sizes[axis] > 1) sizes[axis] = 1;
  }
  return sizes;
}

// Calls visit(position) for each position of a shape, in row-major order.
template <class Visit>
void each_position(const Shape& shape, Visit visit) {
  Shape position(shape.size());
  for (std::int64_t left = element_count(shape); left > 0; --left) {
    visit(std::as_const(position));
    for (std::size_t axis = shape.size(); axis-- > 0 && ++position[axis] == shape[axis];) {
      position[axis] = 0;
    }
  }
}

// A tensor in host memory. A position of a higher rank, or past an axis of size 1, broadcasts.
class Array {
 public:
  Array(const Tensor& tensor, char* data)
      : tensor(tensor), data_(data), width_(width_of(tensor.dtype)) {}

  [[nodiscard]] char* address(const Shape& position) const;

  // The position's number in row-major order.
  [[nodiscard]] std::size_t number(const Shape& position) const;

  [[nodiscard]] std::uint64_t bits(const Shape& position) const;
  [[nodiscard]] std::int64_t integer(const Shape& position) const;
  [[nodiscard]] long double real(const Shape& position) const;

  void set(const Shape& position, std::uint64_t bits) const {
    std::memcpy(address(position), &bits, width_);
  }

  const Tensor& tensor;

 private:
  char* data_;
  std::int64_t width_;
};

// The spacing of a float dtype's values at this magnitude.
long double unit_in_last_place(DType dtype, long double magnitude);

}  // namespace hipkiln::reference
