#include "reference/expectation.h"

#include <cmath>

#include "support/text.h"

namespace hipkiln::reference {

ExpectedOutput::ExpectedOutput(const Tensor& tensor, Operand::Role role)
    : tensor(tensor),
      moved_(role == Operand::Role::data ? element_count(tensor.sizes) : 0),
      sums_(role == Operand::Role::data ? 0 : element_count(tensor.sizes)) {}

std::uint64_t ExpectedOutput::bytes_for(const Tensor& tensor, Operand::Role role) {
  return element_count(tensor.sizes) *
         (role == Operand::Role::data ? sizeof(std::uint64_t) : sizeof(Sum));
}

void ExpectedOutput::set(const Shape& position, std::uint64_t bits) {
  moved_[Array(tensor, nullptr).number(position)] = bits;
}

void ExpectedOutput::add(const Shape& position, long double term) {
  Sum& sum = sums_[Array(tensor, nullptr).number(position)];
  sum.total += term;
  sum.magnitude += static_cast<double>(std::abs(term));
  sum.coarse &= std::trunc(8 * term) == 8 * term;
  ++sum.terms;
}

bool ExpectedOutput::Sum::admits(long double result, DType dtype) const {
  if (std::isnan(total) || std::isnan(result)) return std::isnan(total) && std::isnan(result);
  if (result == total) return true;
  if (terms <= 1) return false;

  // Small coarse terms add up exactly in any order, so that one lost term of a million shows.
  const bool exact = coarse && magnitude < 0x1p21;
  const long double epsilon = unit_in_last_place(sum_type_of(dtype), 1);
  const long double summation = exact ? 0 : terms * epsilon * magnitude;
  const long double reach = std::abs(total) + summation;
  if (std::isinf(result)) {
    const long double overflow = dtype == DType::f16 ? 65520 : 0x1.fep127L;
    return std::signbit(result) == std::signbit(total) && reach >= overflow;
  }
  return std::isfinite(total) &&
         std::abs(result - total) <= summation + unit_in_last_place(dtype, reach) / 2;
}

std::optional<std::string> ExpectedOutput::mismatch(char* data) const {
  const Array result(tensor, data);
  std::optional<std::string> first;
  std::size_t number = 0;
  each_position(tensor.sizes, [&](const Shape& position) {
    const std::size_t i = number++;
    if (first) return;
    if (sums_.empty() && result.bits(position) != moved_[i]) {
      first = fmt::format("[{}] has the bits {:#x}, not {:#x}", join(position, ","),
                          result.bits(position), moved_[i]);
    } else if (!sums_.empty() && !sums_[i].admits(result.real(position), tensor.dtype)) {
      first = fmt::format("[{}] is {}, not {}", join(position, ","),
                          static_cast<double>(result.real(position)),
                          static_cast<double>(sums_[i].total));
    }
  });
  return first;
}

std::optional<std::string> Expectation::mismatch(const Description& problem,
                                                 const Pointers& results) const {
  for (std::size_t operand = 0; operand < kMaxOperands; ++operand) {
    if (!outputs[operand]) continue;
    if (const auto wrong = outputs[operand]->mismatch(results[operand])) {
      return std::string(problem.name(operand)) + *wrong;
    }
  }
  return std::nullopt;
}

}  // namespace hipkiln::reference
