#include "reference/random_data.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "reference/extents.h"

namespace hipkiln::reference {
namespace {

using Random = std::mt19937_64;

double fraction(Random& random) { return std::ldexp(static_cast<double>(random() >> 11), -53); }

std::int64_t draw_index(Indices kind, std::int64_t extent, Random& random) {
  if (kind == Indices::same) return extent / 2;
  if (kind == Indices::zipf) {
    return std::min(extent, static_cast<std::int64_t>(std::pow(extent + 1, fraction(random)))) - 1;
  }
  if (kind == Indices::some_bad && random() % 8 == 0) {
    const std::array<std::int64_t, 7> edges{
        extent, -1, -extent - 1, INT32_MAX, INT32_MIN, std::int64_t{1} << 32, INT64_MIN};
    return edges[random() % edges.size()];
  }
  return static_cast<std::int64_t>(random() % extent);
}

double draw_gradient(Gradients kind, Random& random) {
  if (kind == Gradients::coarse) return (static_cast<int>(random() % 33) - 16) / 8.0;
  return std::ldexp(fraction(random) - 0.5, static_cast<int>(random() % 16) - 12);
}

std::uint64_t draw_integer_term(DType dtype, Reduce reduce, Random& random) {
  if (dtype == DType::boolean) return random() % 2 == 0 ? 0 : 1U << random() % 8;
  if (random() % 32 != 0)
    return random() | (reduce == Reduce::prod ? 1 : 0);  // Odd ones never make 0.
  const std::uint64_t sign = std::uint64_t{1} << (8 * width_of(dtype) - 1);
  return std::array{sign, sign - 1, std::uint64_t{0}}.at(random() % 3);
}

// An element of a scatter's input or source. About one in `count` is a special value.
std::uint64_t draw_term(DType dtype, Reduce reduce, Gradients kind, std::int64_t count,
                        Random& random) {
  if (reduce == Reduce::assign) return random();
  if (!is_float(dtype)) return draw_integer_term(dtype, reduce, random);

  if (random() % count == 0) {  // The NaN has a payload to keep.
    const std::uint64_t infinity = encode(INFINITY, dtype);
    const std::uint64_t sign = encode(-0.0, dtype);
    return std::array{sign, infinity, sign | infinity, infinity | 5}.at(random() % 4);
  }
  if (reduce != Reduce::prod) return encode(draw_gradient(kind, random), dtype);
  return encode((random() % 2 == 0 ? 1 : -1) * std::exp2((fraction(random) - 0.5) / 16), dtype);
}

Shape draw_starts(Indices kind, std::int64_t size, std::int64_t extent, std::int64_t length,
                  Random& random) {
  Shape starts(size + 1);
  for (std::int64_t i = 0; i < length; ++i) {
    const std::int64_t index = draw_index(kind, extent, random);
    if (index >= 0 && index < size) ++starts[index + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

void fill_formula_input(const RandomData& data, const Description& problem, std::size_t operand,
                        const Array& array, Random& random) {
  const formula::BoundFormula formula(problem);
  const std::size_t number = input_of(formula, operand);
  const auto* input = &formula.inputs[number];
  const std::int64_t extent = least_extent(formula, number);
  const bool wraps = problem.get<Negative>("negative") == Negative::wrap;
  Shape list;
  if (input->is_sorted() && input->position == operand) {
    list = draw_starts(data.indices, formula.size_of_sorted(*input), extent, input->tensor.sizes[0],
                       random);
  } else if (input->is_sorted()) {
    list.resize(input->tensor.sizes[0]);
    std::iota(list.begin(), list.end(), 0);
    std::shuffle(list.begin(), list.end(), random);
  }
  const DType dtype = array.tensor.dtype;
  const auto draw = [&](const Shape& position) -> std::uint64_t {
    if (input->is_sorted()) return list[position[0]];
    if (is_float(dtype)) return encode(draw_gradient(data.gradients, random), dtype);
    if (extent == 0) return random() % 7 - 3;
    const std::int64_t index = draw_index(data.indices, extent, random);
    return wraps && index >= 0 && random() % 2 == 0 ? index - extent : index;
  };
  each_position(stored_sizes(array.tensor),
                [&](const Shape& position) { array.set(position, draw(position)); });
}

}  // namespace

void RandomData::fill(const Description& problem, std::size_t operand, char* data) const {
  const Array array(problem.tensor(operand), data);
  Random random(seed * kMaxOperands + operand);
  if (problem.kind() == OperatorKind::formula) {
    return fill_formula_input(*this, problem, operand, array, random);
  }
  const Operand::Role role = problem.operand(operand).role;
  const bool backward = problem.kind() == OperatorKind::backward;
  const Shape extents = role == Operand::Role::index ? extents_of(problem, array.tensor) : Shape();

  const auto draw = [&](const Shape& position) -> std::uint64_t {
    if (role == Operand::Role::mask) return random() % 2 == 0 ? 0 : 1U << random() % 8;
    if (role == Operand::Role::index) {
      const std::int64_t extent = extents[extents.size() == 1 ? 0 : position.back()];
      const std::int64_t index = draw_index(indices, extent, random);
      const bool from_end =
          problem.get<Negative>("negative") == Negative::wrap && index >= 0 && random() % 2 == 0;
      return from_end ? index - extent : index;
    }
    if (problem.kind() == OperatorKind::scatter) {
      // Long runs must mostly stay finite.
      const std::int64_t count = 8 + (operand == 0 ? 0 : element_count(array.tensor.sizes));
      return draw_term(array.tensor.dtype, problem.get<Reduce>("reduce"), gradients, count, random);
    }
    return backward ? encode(draw_gradient(gradients, random), array.tensor.dtype) : random();
  };
  each_position(stored_sizes(array.tensor),
                [&](const Shape& position) { array.set(position, draw(position)); });
}

}  // namespace hipkiln::reference
