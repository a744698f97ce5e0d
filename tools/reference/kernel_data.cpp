#include "reference/kernel_data.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "reference/extents.h"
#include "support/text.h"

namespace hipkiln::reference {
namespace {

// A result that is small because its terms cancel has the error of its larger neighbours.
long double typical_magnitude(const Array& array) {
  long double total = 0;
  each_position(array.tensor.sizes, [&](const Shape& at) {
    if (std::isfinite(array.real(at))) total += std::abs(array.real(at));
  });
  return total / std::max<std::int64_t>(element_count(array.tensor.sizes), 1);
}

}  // namespace

void fill_plausibly(const Description& problem, std::size_t operand, std::uint64_t seed,
                    char* data) {
  const Array array(problem.tensor(operand), data);
  const DType dtype = array.tensor.dtype;
  const std::int64_t limit = least_size(problem);
  std::mt19937_64 random(seed * kMaxOperands + operand);
  std::uniform_real_distribution<double> real(-1, 1);
  const auto draw = [&]() -> std::uint64_t {
    if (is_float(dtype)) return encode(real(random), dtype);
    if (dtype == DType::boolean) return random() % 2;
    return width_of(dtype) >= 4 ? random() % limit : random();
  };
  each_position(stored_sizes(array.tensor), [&](const Shape& at) { array.set(at, draw()); });
}

std::optional<std::string> disagreement(const Tensor& tensor, char* data, char* expected,
                                        std::optional<double> given_tolerance) {
  const Array found(tensor, data);
  const Array wanted(tensor, expected);
  const bool real = is_float(tensor.dtype);
  const long double typical = real ? typical_magnitude(wanted) : 0;
  const long double usual = real ? std::max(1e-4L, 2 * unit_in_last_place(tensor.dtype, 1)) : 0;
  const long double tolerance = given_tolerance ? *given_tolerance : usual;
  const auto agree = [&](const Shape& at) {
    if (found.bits(at) == wanted.bits(at)) return true;
    if (!real) return false;
    const long double a = found.real(at);
    const long double b = wanted.real(at);
    if (!std::isfinite(a) || !std::isfinite(b)) return std::isnan(a) && std::isnan(b);
    return std::abs(a - b) <=
           tolerance * (std::abs(b) + typical) + unit_in_last_place(tensor.dtype, 0);
  };
  const auto text_at = [&](const Array& array, const Shape& at) {
    return text_of(real ? Scalar(static_cast<double>(array.real(at))) : Scalar(array.integer(at)));
  };
  std::optional<std::string> first;
  each_position(tensor.sizes, [&](const Shape& at) {
    if (first || agree(at)) return;
    first =
        fmt::format("[{}] is {}, not {}", join(at, ","), text_at(found, at), text_at(wanted, at));
  });
  return first;
}

}  // namespace hipkiln::reference
