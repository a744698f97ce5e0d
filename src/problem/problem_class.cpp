#include "problem/problem_class.h"

#include <algorithm>
#include <bit>

namespace hipkiln {
namespace {

// Gives each count the size 2. An axis that followed another with no gap still does.
Tensor without_counts(const Tensor& tensor, const std::function<bool(std::size_t)>& is_count) {
  Tensor result = tensor;
  std::vector<std::size_t> moving;
  for (std::size_t axis = tensor.sizes.size(); axis-- > 0;) {
    if (is_count(axis)) result.sizes[axis] = 2;
    if (result.sizes[axis] <= 1) result.strides[axis] = 0;
    if (result.strides[axis] != 0) moving.push_back(axis);
  }
  std::ranges::stable_sort(moving, {}, [&](std::size_t axis) {
    return std::pair(tensor.strides[axis], tensor.sizes[axis]);
  });
  for (std::size_t i = 1; i < moving.size(); ++i) {
    const std::size_t axis = moving[i];
    const std::size_t inner = moving[i - 1];
    // Without elements, strides are unchecked and their products could overflow.
    if (tensor.sizes[inner] != tensor.strides[axis] / tensor.strides[inner] ||
        tensor.strides[axis] % tensor.strides[inner] != 0) {
      continue;
    }
    result.strides[axis] =
        std::min(result.strides[inner], kMaxSpanBytes / result.sizes[inner]) * result.sizes[inner];
  }
  return result;
}

}  // namespace

ProblemClass ProblemClass::without_axes(Description problem, const IsCount& is_count) {
  for (const std::size_t i : problem.present()) {
    problem.tensors[i] =
        without_counts(problem.tensor(i), [&](std::size_t axis) { return is_count(i, axis); });
  }
  return {text_without_scalars(std::move(problem))};
}

void ProblemClass::add_count(std::int64_t count) {
  const auto ceiling = static_cast<std::int64_t>(std::bit_ceil(
      static_cast<std::uint64_t>(std::clamp<std::int64_t>(count, 1, std::int64_t{1} << 62))));
  counts.push_back(count > 0 ? ceiling : count);
}

}  // namespace hipkiln
