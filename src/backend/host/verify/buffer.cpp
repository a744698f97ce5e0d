#include "backend/host/verify/buffer.h"

#include <algorithm>
#include <numeric>

#include "support/text.h"

namespace hipkiln {

std::int64_t Buffer::bytes() const {
  std::int64_t last = 0;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] == 0) return 0;
    last += (sizes[axis] - 1) * strides[axis];
  }
  return (last + 1) * width;
}

std::optional<std::string> Buffer::element_at(const char* address) const {
  if (address < data || address >= data + bytes()) return std::nullopt;
  std::vector<std::size_t> axes(sizes.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, std::greater(), [&](std::size_t axis) { return strides[axis]; });
  std::vector<std::int64_t> indices(sizes.size());
  std::int64_t rest = (address - data) / width;
  for (const std::size_t axis : axes) {
    if (strides[axis] > 0) indices[axis] = std::min(rest / strides[axis], sizes[axis] - 1);
    rest -= indices[axis] * strides[axis];
  }
  if (rest != 0) return std::nullopt;
  return fmt::format("{}({})", name, join(indices, ", "));
}

}  // namespace hipkiln
