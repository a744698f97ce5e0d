#pragma once

#include <cstdint>
#include <hipkiln/problem.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace hipkiln {

using Shape = std::vector<std::int64_t>;

constexpr std::size_t kMaxRank = 16;

// Far past any device's memory, and low enough that planning cannot overflow.
constexpr std::int64_t kMaxElements = std::int64_t{1} << 48;
constexpr std::int64_t kMaxSpanBytes = std::int64_t{1} << 60;

// Checks the rank, sizes and strides against the limits, and fills in contiguous strides.
// The functions below take tensors that have been through it.
void complete(Tensor& tensor);

std::int64_t element_count(const Shape& sizes);

// Elements from the first to the last, inclusive; 0 if there are none.
std::int64_t span_of(const Tensor& tensor);

// Whether each of the sorted strides clears the span before it, so that no two elements meet.
bool strides_nest(const Tensor& tensor);

// Whether the two differ at most in axes of size 1.
bool same_layout(const Tensor& a, const Tensor& b);

// Empty if the shapes do not broadcast together.
std::optional<Shape> broadcast(const Shape& a, const Shape& b);

// The tensor's strides over a shape that it broadcasts to.
Shape strides_over(const Tensor& tensor, const Shape& shape);

Tensor parse_tensor(std::string_view text);
std::string text_of(const Tensor& tensor);
std::string text_of(const Shape& shape);

}  // namespace hipkiln
