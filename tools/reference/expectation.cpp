#include "reference/expectation.h"

#include <bit>
#include <cmath>

#include "support/text.h"

namespace hipkiln::reference {
namespace {

double epsilon_of(DType dtype) {
  return static_cast<double>(unit_in_last_place(sum_type_of(dtype), 1));
}

}  // namespace

ExpectedOutput::ExpectedOutput(const Tensor& tensor, Operand::Role role)
    : tensor(tensor),
      moved_(role == Operand::Role::gradient ? 0 : element_count(tensor.sizes)),
      sums_(role == Operand::Role::gradient ? element_count(tensor.sizes) : 0) {}

std::uint64_t ExpectedOutput::bytes_for(const Description& problem, std::size_t operand) {
  const bool moves = problem.operand(operand).role != Operand::Role::gradient;
  const bool sums = !moves || problem.kind() == OperatorKind::scatter;
  return element_count(problem.tensor(operand).sizes) *
         ((moves ? sizeof(std::uint64_t) : 0) + (sums ? sizeof(Sum) : 0));
}

void ExpectedOutput::set(const Shape& position, std::uint64_t bits) {
  moved_[Array(tensor, nullptr).number(position)] = bits;
}

void ExpectedOutput::add(const Shape& position, long double term) {
  Sum& sum = sums_[Array(tensor, nullptr).number(position)];
  const long double unrounded = sum.in_order + term;
  sum.in_order =
      tensor.dtype == DType::f64 ? static_cast<double>(unrounded) : static_cast<float>(unrounded);
  if (std::isfinite(sum.in_order))
    sum.slack += static_cast<double>(std::abs(sum.in_order - unrounded));
  sum.total = sum.terms == 0 && !moved_.empty() ? term : sum.total + term;  // A first -0 stays.
  sum.magnitude += static_cast<double>(std::abs(term));
  sum.coarse &= std::trunc(8 * term) == 8 * term;
  ++sum.terms;
}

void ExpectedOutput::combine(const Shape& position, Reduce reduce, long double term) {
  sums_.resize(moved_.size());
  Sum& sum = sums_[Array(tensor, nullptr).number(position)];
  if (reduce == Reduce::sum || reduce == Reduce::mean || sum.terms == 0) return add(position, term);
  if (reduce == Reduce::prod) {
    sum.total *= term;
    sum.coarse = false;
    sum.magnitude = static_cast<double>(std::abs(sum.total));
    sum.slack = ++sum.terms * sum.magnitude * epsilon_of(tensor.dtype) / 2;
    return;
  }
  const bool greater = term == sum.total ? std::signbit(sum.total) : term > sum.total;
  if (std::isnan(term) || (!std::isnan(sum.total) && greater == (reduce == Reduce::max))) {
    sum.total = term;
  }
}

// The division is one more rounding.
void ExpectedOutput::turn_sums_into_means() {
  for (Sum& sum : sums_) {
    if (sum.terms <= 1) continue;
    sum.total /= sum.terms;
    if (sum.is_exact() && sum.total == 0) continue;
    sum.magnitude =
        sum.is_exact() ? static_cast<double>(std::abs(sum.total)) : sum.magnitude / sum.terms;
    sum.slack /= sum.terms;
    sum.coarse = false;
  }
}

bool ExpectedOutput::Sum::admits(long double result, DType dtype) const {
  if (std::isnan(total) || std::isnan(result)) return std::isnan(total) && std::isnan(result);
  if (result == total) return true;
  if (terms <= 1) return false;

  const long double pairwise = std::bit_width(terms) * epsilon_of(dtype) * magnitude;
  const long double summation = is_exact() ? 0 : pairwise + 2 * slack;
  const long double reach = std::abs(total) + summation;
  if (std::isinf(result)) {
    const long double overflow = dtype == DType::f16 ? 65520 : 0x1.fep127L;
    return std::signbit(result) == std::signbit(total) && reach >= overflow;
  }
  return std::isfinite(total) &&
         std::abs(result - total) <= summation + unit_in_last_place(dtype, reach) / 2;
}

// A scatter's zero has the sign that its terms give it. A gradient may move a -0 or add it to +0.
bool ExpectedOutput::admits(const Sum& sum, long double result) const {
  const bool has_sign = !moved_.empty() && sum.total == 0 && (sum.terms == 1 || sum.is_exact());
  return sum.admits(result, tensor.dtype) &&
         (!has_sign || std::signbit(result) == std::signbit(sum.total));
}

std::optional<std::string> ExpectedOutput::mismatch(char* data) const {
  const Array result(tensor, data);
  std::optional<std::string> first;
  std::size_t number = 0;
  each_position(tensor.sizes, [&](const Shape& position) {
    const std::size_t i = number++;
    if (first) return;
    const bool moved = !moved_.empty() && (sums_.empty() || sums_[i].terms == 0);
    if (moved && result.bits(position) != moved_[i]) {
      first = fmt::format("[{}] has the bits {:#x}, not {:#x}", join(position, ","),
                          result.bits(position), moved_[i]);
    } else if (!moved && !admits(sums_[i], result.real(position))) {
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
