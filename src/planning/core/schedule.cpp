#include "planning/core/schedule.h"

#include <algorithm>

#include "problem/dtype.h"
#include "support/error.h"

namespace hipkiln {

void Parameter::expect_to_hold(const Scalar& value) const try {
  encode(value, dtype);
} catch (const Error& error) {
  refuse("{}: its parameter cannot hold it: {}", what, error.what());
}

std::uint64_t ScalarArgument::bits_of(const Scalar& value) const {
  for (const Parameter& parameter : parameters) parameter.expect_to_hold(value);
  return encode(value, dtype);
}

Schedule::Schedule(const Description& problem, Choices choices) : choices(std::move(choices)) {
  std::size_t slot = 0;
  for (const std::size_t operand : problem.present()) {
    slots_.at(operand) = slot++;
    const Tensor& tensor = problem.tensor(operand);
    allow_offsets_to(std::max(span_of(tensor), element_count(tensor.sizes)));
  }
}

void Schedule::allow_offsets_to(Count end) {
  // Half the range, so that a kernel may count a little past an end.
  constexpr Count kNarrowLimit = Count{1} << 31;
  wide_ |= end >= kNarrowLimit;
}

void Schedule::release_next_step() {
  if (!steps_.empty()) steps_.back().arguments.back().value = 1;  // kiln::Launch::releases_next
}

void Schedule::mark_as_copy(std::size_t from, std::size_t to) {
  for (Step& step : steps_) step.copy = {slots_.at(from), slots_.at(to)};
}

Argument Schedule::reserve(Count bytes) {
  if (choices.verifies)
    return reserve(fmt::format("workspace{}", parts_.size()), {DType::u8, {bytes}, {1}});
  return {Argument::kWorkspace,
          std::exchange(workspace_size_, workspace_size_ + round_up(bytes, kiln::kPackBytes))};
}

Argument Schedule::reserve(const std::string& name, const Tensor& tensor) {
  constexpr Count kGap = 256;
  const Count bytes = span_of(tensor) * width_of(tensor.dtype);
  if (!choices.verifies) return reserve(bytes);
  parts_.push_back({name, tensor, workspace_size_});
  workspace_size_ += round_up(bytes, kiln::kPackBytes) + kGap;
  return {Argument::kWorkspace, parts_.back().offset};
}

Argument Schedule::pass(ScalarArgument scalar) {
  scalars_.push_back(std::move(scalar));
  return {Argument::kFirstScalar + scalars_.size() - 1};
}

}  // namespace hipkiln
