#include "reference/reduced_output.h"

#include <algorithm>

namespace hipkiln::reference {
namespace {

std::int64_t integer_at(const Array& array, const Shape& position) {
  if (array.tensor.dtype == DType::boolean) return array.bits(position) != 0 ? 1 : 0;
  return array.integer(position);
}

std::int64_t combine(Reduce reduce, std::int64_t total, std::int64_t term) {
  if (reduce == Reduce::max) return std::max(total, term);
  if (reduce == Reduce::min) return std::min(total, term);
  const auto a = static_cast<std::uint64_t>(total);
  const auto b = static_cast<std::uint64_t>(term);
  return static_cast<std::int64_t>(reduce == Reduce::prod ? a * b : a + b);
}

std::uint64_t bits_of(std::int64_t value, DType dtype) {
  if (dtype == DType::boolean) return value != 0 ? 1 : 0;
  return static_cast<std::uint64_t>(value) & UINT64_MAX >> (64 - 8 * width_of(dtype));
}

}  // namespace

ReducedOutput::ReducedOutput(ExpectedOutput& output, const Array& input, Reduce reduce,
                             bool include_self)
    : output_(output),
      input_(input),
      reduce_(reduce),
      include_self_(include_self),
      slots_(element_count(input.tensor.sizes)) {
  each_position(input.tensor.sizes, [&](const Shape& at) { output.set(at, input.bits(at)); });
}

void ReducedOutput::apply(const Shape& destination, const Array& source, const Shape& position) {
  if (reduce_ == Reduce::assign) return output_.set(destination, source.bits(position));
  if (include_self_ && slots_[input_.number(destination)].terms == 0)
    take(destination, input_, destination);
  take(destination, source, position);
}

void ReducedOutput::take(const Shape& destination, const Array& source, const Shape& position) {
  Slot& slot = slots_[input_.number(destination)];
  if (is_float(source.tensor.dtype)) {
    output_.combine(destination, reduce_, source.real(position));
  } else {
    const std::int64_t term = integer_at(source, position);
    slot.total = slot.terms == 0 ? term : combine(reduce_, slot.total, term);
  }
  ++slot.terms;
}

void ReducedOutput::finish() {
  const DType dtype = input_.tensor.dtype;
  if (is_float(dtype)) {
    if (reduce_ == Reduce::mean) output_.turn_sums_into_means();
    return;
  }
  each_position(input_.tensor.sizes, [&](const Shape& at) {
    auto [total, terms] = slots_[input_.number(at)];
    if (terms == 0) return;
    if (reduce_ == Reduce::mean) total = total / terms - (total % terms < 0 ? 1 : 0);
    output_.set(at, bits_of(total, dtype));
  });
}

}  // namespace hipkiln::reference
