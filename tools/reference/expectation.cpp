#include "reference/expectation.h"

#include <bit>
#include <cmath>

#include "support/text.h"

namespace hipkiln::reference {
namespace {

double epsilon_of(DType dtype) {
  return static_cast<double>(unit_in_last_place(sum_type_of(dtype), 1));
}

long double rounded_to(DType dtype, long double value) {
  if (!std::isfinite(value) || value == 0) return value;
  const long double unit = unit_in_last_place(dtype, std::abs(value));
  const long double rounded = std::nearbyint(value / unit) * unit;
  const int overflow = dtype == DType::f16 ? 16 : dtype == DType::f64 ? 1024 : 128;
  return std::ilogb(rounded) < overflow ? rounded : value * INFINITY;
}

}  // namespace

ExpectedOutput::ExpectedOutput(const Description& problem, std::size_t operand)
    : tensor(problem.tensor(operand)) {
  const std::size_t count = element_count(tensor.sizes);
  if (problem.kind() == OperatorKind::formula) {
    ranges_.resize(count);
  } else if (problem.operand(operand).role == Operand::Role::gradient) {
    sums_.resize(count);
  } else {
    moved_.resize(count);
  }
}

std::uint64_t ExpectedOutput::bytes_for(const Description& problem, std::size_t operand) {
  if (problem.kind() == OperatorKind::formula) {  // The interpreter's totals take twice as much.
    return element_count(problem.tensor(operand).sizes) * 3 * sizeof(Range<long double>);
  }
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

void ExpectedOutput::allow(const Shape& position, Range<long double> range) {
  ranges_[Array(tensor, nullptr).number(position)] = {rounded_to(tensor.dtype, range.low),
                                                      rounded_to(tensor.dtype, range.high)};
}

std::optional<std::string> ExpectedOutput::mismatch(const Array& result,
                                                    const Shape& position) const {
  const std::size_t i = result.number(position);
  if (!moved_.empty() && (sums_.empty() || sums_[i].terms == 0)) {
    if (result.bits(position) == moved_[i]) return std::nullopt;
    return fmt::format("has the bits {:#x}, not {:#x}", result.bits(position), moved_[i]);
  }
  const long double found = result.real(position);
  if (ranges_.empty() ? admits(sums_[i], found) : ranges_[i].holds(found)) return std::nullopt;
  const long double wanted =
      ranges_.empty() ? sums_[i].total : (ranges_[i].low + ranges_[i].high) / 2;
  return fmt::format("is {}, not {}", static_cast<double>(found), static_cast<double>(wanted));
}

std::optional<std::string> ExpectedOutput::mismatch(char* data) const {
  const Array result(tensor, data);
  std::optional<std::string> first;
  each_position(tensor.sizes, [&](const Shape& position) {
    if (first) return;
    if (const auto wrong = mismatch(result, position)) {
      first = fmt::format("[{}] {}", join(position, ","), *wrong);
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
