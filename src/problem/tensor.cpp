#include "problem/tensor.h"

#include <algorithm>
#include <numeric>

#include "problem/dtype.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

// Empty if the sizes are negative or past the limit.
std::optional<Shape> contiguous_strides(const Shape& sizes) {
  Shape strides(sizes.size());
  std::int64_t stride = 1;
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    strides[axis] = stride;
    if (sizes[axis] < 0 || sizes[axis] > kMaxElements / stride) return std::nullopt;
    stride *= std::max<std::int64_t>(sizes[axis], 1);
  }
  return strides;
}

void check_span(const Tensor& tensor) {
  std::int64_t room = kMaxSpanBytes / width_of(tensor.dtype) - 1;
  for (std::size_t axis = 0; axis < tensor.sizes.size(); ++axis) {
    const std::int64_t steps = tensor.sizes[axis] - 1;
    if (steps <= 0) continue;
    if (tensor.strides[axis] > room / steps) {
      refuse("sizes {} with strides {} overflow the limit of 2^60 bytes from first to last element",
             text_of(tensor.sizes), join(tensor.strides, ","));
    }
    room -= steps * tensor.strides[axis];
  }
}

Shape parse_numbers(std::string_view text, char separator, std::string_view what) {
  Shape numbers;
  for (const std::string_view part : split(text, separator)) {
    const auto number = parse_number<std::int64_t>(part);
    if (number) {
      numbers.push_back(*number);
    } else if (!part.empty() && part.find_first_not_of("0123456789") == std::string_view::npos) {
      refuse("the number {} overflows 64 bits", quote(part));
    } else {
      refuse("{} {} are not integers joined by '{}'", what, quote(text), separator);
    }
  }
  return numbers;
}

}  // namespace

void complete(Tensor& tensor) {
  const auto negative = [](std::int64_t number) { return number < 0; };
  const std::size_t rank = tensor.sizes.size();
  if (rank > kMaxRank) refuse("rank {} is over the limit of {}", rank, kMaxRank);
  if (std::any_of(tensor.sizes.begin(), tensor.sizes.end(), negative)) {
    refuse("sizes {} may not be negative", text_of(tensor.sizes));
  }
  std::optional<Shape> contiguous = contiguous_strides(tensor.sizes);
  if (!contiguous) refuse("sizes {} overflow the limit of 2^48 elements", text_of(tensor.sizes));
  if (tensor.strides.empty()) tensor.strides = std::move(*contiguous);
  if (tensor.strides.size() != rank) {
    refuse("{} sizes need {} strides, not {}", rank, rank, tensor.strides.size());
  }
  if (std::any_of(tensor.strides.begin(), tensor.strides.end(), negative)) {
    refuse("strides {} may not be negative", join(tensor.strides, ","));
  }
  check_span(tensor);
}

std::int64_t element_count(const Shape& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies<>());
}

std::int64_t span_of(const Tensor& tensor) {
  if (element_count(tensor.sizes) == 0) return 0;
  std::int64_t span = 1;
  for (std::size_t axis = 0; axis < tensor.sizes.size(); ++axis) {
    span += (tensor.sizes[axis] - 1) * tensor.strides[axis];
  }
  return span;
}

bool strides_nest(const Tensor& tensor) {
  if (element_count(tensor.sizes) == 0) return true;
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  axes.reserve(tensor.sizes.size());
  for (std::size_t axis = 0; axis < tensor.sizes.size(); ++axis) {
    if (tensor.sizes[axis] > 1) axes.emplace_back(tensor.strides[axis], tensor.sizes[axis]);
  }
  std::sort(axes.begin(), axes.end());
  std::int64_t span = 1;
  for (const auto& [stride, size] : axes) {
    if (stride < span) return false;
    span += (size - 1) * stride;
  }
  return true;
}

bool same_layout(const Tensor& a, const Tensor& b) {
  const Shape& shape = a.sizes.size() > b.sizes.size() ? a.sizes : b.sizes;
  return a.dtype == b.dtype && element_count(a.sizes) == element_count(b.sizes) &&
         broadcast(a.sizes, b.sizes) == shape && strides_over(a, shape) == strides_over(b, shape);
}

std::optional<Shape> broadcast(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast(b, a);
  Shape shape = a;
  for (std::size_t axis = 0; axis < b.size(); ++axis) {
    std::int64_t& size = shape[a.size() - b.size() + axis];
    if (size == 1) size = b[axis];
    if (b[axis] != size && b[axis] != 1) return std::nullopt;
  }
  return shape;
}

Shape strides_over(const Tensor& tensor, const Shape& shape) {
  Shape strides(shape.size());
  const std::size_t missing = shape.size() - tensor.sizes.size();
  for (std::size_t axis = 0; axis < tensor.sizes.size(); ++axis) {
    if (tensor.sizes[axis] != 1) strides[missing + axis] = tensor.strides[axis];
  }
  return strides;
}

Tensor parse_tensor(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  if (parts.size() > 3) refuse("{} is not dtype[:sizes[:strides]]", quote(text));
  Tensor tensor{.dtype = parse_dtype(parts[0])};
  if (parts.size() > 1) tensor.sizes = parse_numbers(parts[1], 'x', "sizes");
  if (parts.size() > 2) tensor.strides = parse_numbers(parts[2], ',', "strides");
  return tensor;
}

std::string text_of(const Tensor& tensor) {
  std::string text(name_of(tensor.dtype));
  if (!tensor.sizes.empty()) text += ":" + join(tensor.sizes, "x");
  if (!tensor.strides.empty() && tensor.strides != contiguous_strides(tensor.sizes)) {
    text += ":" + join(tensor.strides, ",");
  }
  return text;
}

std::string text_of(const Shape& shape) { return shape.empty() ? "(rank 0)" : join(shape, "x"); }

}  // namespace hipkiln
