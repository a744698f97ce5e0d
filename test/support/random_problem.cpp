#include "test/support/random_problem.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "problem/description.h"
#include "problem/dtype.h"
#include "problem/tensor.h"

namespace hipkiln::test {
namespace {

class ProblemGenerator {
 public:
  explicit ProblemGenerator(std::uint64_t seed) : random_(seed) {}

  Problem any() {
    if (chance(20)) return scatter(true);
    backward_ = chance(60);
    dtype_ = static_cast<DType>(below(backward_ ? 4 : 10));
    const std::array operators{&ProblemGenerator::where, &ProblemGenerator::masked_fill,
                               &ProblemGenerator::index_select, &ProblemGenerator::gather,
                               &ProblemGenerator::gather_nd};
    return (this->*operators.at(below(operators.size())))();
  }

  Problem scatter(bool forward) {
    scatters_ = forward;
    backward_ = !forward;
    dtype_ = static_cast<DType>(below(backward_ || chance(30) ? 4 : 10));
    const std::array operators{&ProblemGenerator::index_select, &ProblemGenerator::gather,
                               &ProblemGenerator::gather_nd};
    return (this->*operators.at(below(operators.size())))();
  }

 private:
  static constexpr std::int64_t kMostElements = 24000;

  std::int64_t below(std::uint64_t limit) { return static_cast<std::int64_t>(random_() % limit); }
  bool chance(int percent) { return below(100) < percent; }

  std::int64_t size(std::int64_t room) {
    constexpr std::array<std::int64_t, 16> kSizes{1,  1,  2,  3,   4,   5,    8,    16,
                                                  17, 40, 64, 130, 259, 1030, 2500, 9000};
    const std::int64_t drawn = chance(2) ? 0 : kSizes.at(below(kSizes.size()));
    return drawn <= room ? drawn : 1 + below(room);
  }

  Shape shape(std::int64_t rank, std::int64_t room = kMostElements) {
    Shape sizes(rank);
    for (std::int64_t& axis : sizes) {
      axis = size(room);
      room /= std::max<std::int64_t>(axis, 1);
    }
    std::shuffle(sizes.begin(), sizes.end(), random_);
    return sizes;
  }

  static std::int64_t room_beside(const Shape& sizes) {
    return std::max<std::int64_t>(kMostElements / std::max<std::int64_t>(element_count(sizes), 1),
                                  1);
  }

  // Axes in any order, perhaps with gaps.
  Tensor output(DType dtype, const Shape& sizes) {
    std::vector<std::size_t> order(sizes.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (chance(35)) std::shuffle(order.begin(), order.end(), random_);
    Shape strides(sizes.size());
    std::int64_t stride = chance(8) ? 2 : 1;
    for (const std::size_t axis : order) {
      strides[axis] = stride;
      stride = stride * std::max<std::int64_t>(sizes[axis], 1) + (chance(12) ? 1 + below(8) : 0);
    }
    return {dtype, sizes, strides};
  }

  Tensor input(DType dtype, const Shape& sizes) {
    Tensor tensor = output(dtype, sizes);
    for (std::int64_t& stride : tensor.strides) stride = chance(8) ? below(3) : stride;
    return tensor;
  }

  Shape narrowed(Shape sizes) {
    if (chance(50)) return sizes;
    sizes.erase(sizes.begin(), sizes.begin() + below(sizes.size() + 1) / 2);
    for (std::int64_t& axis : sizes) axis = chance(40) ? 1 : axis;
    return sizes;
  }

  Problem where() {
    const Shape sizes = shape(below(5));
    const Tensor condition = input(DType::boolean, narrowed(sizes));
    if (!backward_) {
      return Where{condition, input(dtype_, sizes), input(dtype_, narrowed(sizes)),
                   output(dtype_, sizes)};
    }
    WhereBackward problem{condition, input(dtype_, sizes), output(dtype_, narrowed(sizes)),
                          output(dtype_, narrowed(sizes))};
    if (chance(30)) (chance(50) ? problem.grad_input : problem.grad_other).reset();
    return problem;
  }

  Problem masked_fill() {
    const Shape sizes = shape(below(5));
    const Tensor mask = input(DType::boolean, narrowed(sizes));
    if (!backward_) return MaskedFill{input(dtype_, sizes), mask, output(dtype_, sizes), 1};
    return MaskedFillBackward{mask, input(dtype_, sizes), output(dtype_, narrowed(sizes))};
  }

  // The dtype that terms of `dtype_` are summed into.
  DType sum_dtype() {
    return width_of(dtype_) == 2 && is_float(dtype_) && chance(25) ? DType::f32 : dtype_;
  }

  template <class Forward, class Backward, class Writing>
  Problem indexing(const Shape& table, const Shape& index_sizes, const Shape& picked,
                   std::int64_t dim) {
    const Tensor index = input(chance(50) ? DType::i32 : DType::i64, index_sizes);
    const auto negative = static_cast<Negative>(below(2));
    const auto bounds = static_cast<Bounds>(below(2));
    if (scatters_) {
      auto reduce = static_cast<Reduce>(below(6));
      if (dtype_ == DType::boolean && reduce == Reduce::mean) reduce = Reduce::sum;
      const Tensor written = output(reduce == Reduce::sum ? sum_dtype() : dtype_, table);
      return Writing{chance(70) ? written : input(written.dtype, table),
                     index,
                     input(dtype_, picked),
                     written,
                     dim,
                     reduce,
                     chance(50),
                     negative,
                     bounds};
    }
    if (backward_) {
      return Backward{index, input(dtype_, picked), output(sum_dtype(), table), dim, negative,
                      bounds};
    }
    return Forward{input(dtype_, table), index, output(dtype_, picked), dim, negative, bounds};
  }

  // The shapes of a table and of what is picked from it along `dim`.
  std::pair<Shape, Shape> along(std::int64_t dim, Shape table) {
    const std::int64_t room = room_beside(table);
    Shape picked = table;
    table.insert(table.begin() + dim, std::max<std::int64_t>(size(room), 1));
    picked.insert(picked.begin() + dim, size(room));
    return {table, picked};
  }

  Problem index_select() {
    const Shape others = shape(below(3), chance(50) ? 20 : 2000);
    const std::int64_t dim = below(others.size() + 1);
    const auto [table, picked] = along(dim, others);
    return indexing<IndexSelect, IndexSelectBackward, IndexReduce>(table, {picked[dim]}, picked,
                                                                   dim);
  }

  Problem gather() {
    const Shape others = shape(below(3), chance(50) ? 20 : 2000);
    const std::int64_t dim = below(others.size() + 1);
    auto [table, picked] = along(dim, others);
    for (std::int64_t& axis : table) axis += chance(15) ? 1 + below(3) : 0;
    return indexing<Gather, GatherBackward, Scatter>(table, picked, picked,
                                                     dim - std::ssize(table));
  }

  Problem gather_nd() {
    const auto joined = [](Shape first, const Shape& second) {
      first.insert(first.end(), second.begin(), second.end());
      return first;
    };
    const Shape batch = shape(below(3), 6);
    const Shape slice = shape(below(3), chance(50) ? 8 : 300);
    const std::int64_t room = room_beside(joined(batch, slice));
    const Shape outer = joined(batch, shape(below(3), room));
    Shape extents = shape(1 + below(3), room);
    std::replace(extents.begin(), extents.end(), 0, 1);
    return indexing<GatherND, GatherNDBackward, ScatterND>(joined(joined(batch, extents), slice),
                                                           joined(outer, {std::ssize(extents)}),
                                                           joined(outer, slice), std::ssize(batch));
  }

  std::mt19937_64 random_;
  bool backward_ = false;
  bool scatters_ = false;
  DType dtype_{};
};

}  // namespace

std::string random_problem(std::uint64_t seed) { return ProblemGenerator(seed).any().text(); }

std::string random_scatter(std::uint64_t seed) {
  return ProblemGenerator(seed).scatter(seed % 5 != 0).text();
}

}  // namespace hipkiln::test
