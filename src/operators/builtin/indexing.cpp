#include "operators/builtin/indexing.h"

#include "operators/builtin/checks.h"
#include "planning/gather/gather.h"
#include "planning/scatter/scatter.h"
#include "planning/select/select.h"
#include "support/error.h"

namespace hipkiln {
namespace {

Tensor with_still_unit_axes(const Tensor& tensor) {
  if (tensor.sizes.empty()) return {tensor.dtype, {1}, {0}};
  return {tensor.dtype, tensor.sizes, strides_over(tensor, tensor.sizes)};
}

// The choices stand in the order of the enum.
template <class Enum>
Attribute choice(std::string name, std::vector<std::string> choices, Enum default_value) {
  return {std::move(name), Attribute::Kind::choice, std::move(choices),
          static_cast<std::int64_t>(default_value)};
}

constexpr std::size_t kScatterOutput = 3;

std::vector<Operand> operands_of(Direction direction) {
  const Operand index{"index", Operand::Role::index};
  if (direction == Direction::forward) return {{"input"}, index, output_operand()};
  if (direction == Direction::scatter) return {{"input"}, index, {"source"}, output_operand({0})};
  return {index, {"grad_output"}, gradient_operand("grad_input", Operand::IfAbsent::refuse)};
}

Direction direction_of(const Description& problem) {
  if (problem.operand(0).role == Operand::Role::index) return Direction::backward;
  return problem.tensors.size() > kScatterOutput ? Direction::scatter : Direction::forward;
}

// The scatter itself is in place, so that it gives the same bits whether the copy runs or not.
void plan_writes(const Description& problem, Schedule& schedule, const Indexing& indexing) {
  const std::size_t input = IndexingOperands(problem).table;
  const Tensor& table = problem.tensor(input);
  plan_select(schedule, {.dtype = table.dtype,
                         .shape = table.sizes,
                         .other = view_of(problem, schedule, input, table.sizes),
                         .chosen = view_of(problem, schedule, kScatterOutput, table.sizes)});
  schedule.mark_as_copy(input, kScatterOutput);
  if (element_count(indexing.picked.sizes) == 0) return;
  plan_scatter(schedule, indexing, problem.get<kiln::Reduce>("reduce"),
               problem.get<bool>("include_self") ? kiln::kFromSelf : kiln::kFromNothing);
}

}  // namespace

Signature indexing_signature(std::string name, Direction direction, Attribute axis,
                             Negative default_negative) {
  std::vector<Attribute> attributes{std::move(axis)};
  if (direction == Direction::scatter) {
    attributes.push_back(
        choice("reduce", {"assign", "sum", "prod", "mean", "max", "min"}, kiln::kAssign));
    attributes.push_back(choice("include_self", {"false", "true"}, true));
  }
  attributes.push_back(choice("negative", {"error", "wrap"}, default_negative));
  attributes.push_back(choice("bounds", {"report", "ignore"}, Bounds::report));
  return {std::move(name), operands_of(direction), std::move(attributes)};
}

IndexingOperands::IndexingOperands(const Description& problem)
    : direction(direction_of(problem)),
      index(direction == Direction::backward ? 0 : 1),
      picked(index + 1),
      table(direction == Direction::backward ? 2 : 0) {}

void complete_indexing(Description& problem) {
  const IndexingOperands operands(problem);
  if (operands.direction == Direction::forward) return expect_dtypes(problem);

  const bool scatters = operands.direction == Direction::scatter;
  const kiln::Reduce reduce = scatters ? problem.get<kiln::Reduce>("reduce") : kiln::kSum;
  const DType terms = problem.tensor(operands.picked).dtype;
  const bool widens = reduce == kiln::kSum && (terms == DType::f16 || terms == DType::bf16) &&
                      problem.tensor(operands.table).dtype == DType::f32;
  expect_dtypes(problem, widens ? std::optional(operands.picked) : std::nullopt);
  if (reduce == kiln::kMean && terms == DType::boolean) refuse("there is no mean of bool");
  if (scatters)
    expect_shape(problem, kScatterOutput, problem.tensor(operands.table).sizes, operands.table);
}

std::size_t indexed_axis(const Description& problem) {
  const std::size_t table = IndexingOperands(problem).table;
  const auto rank = std::max<Count>(std::ssize(problem.tensor(table).sizes), 1);
  const Count dim = problem.get("dim");
  if (dim < -rank || dim >= rank) {
    refuse("dim {} is outside {} to {}, the axes of {}", dim, -rank, rank - 1, problem.name(table));
  }
  return (dim + rank) % rank;
}

void expect_indexable(const Description& problem, std::size_t axis) {
  const IndexingOperands operands(problem);
  const Shape& sizes = problem.tensor(operands.table).sizes;
  const Count indices = element_count(problem.tensor(operands.index).sizes);
  if (indices > 0 && axis < sizes.size() && sizes[axis] == 0) {
    refuse("axis {} of {} has size 0, so none of the {} indices can be in range", axis,
           problem.name(operands.table), indices);
  }
}

Indexing indexing_of(const Description& problem, const Schedule& schedule) {
  const IndexingOperands operands(problem);
  const std::size_t table =
      operands.direction == Direction::scatter ? kScatterOutput : operands.table;
  return {.index = with_still_unit_axes(problem.tensor(operands.index)),
          .picked = with_still_unit_axes(problem.tensor(operands.picked)),
          .table = with_still_unit_axes(problem.tensor(table)),
          .index_address = schedule.address_of(operands.index),
          .picked_address = schedule.address_of(operands.picked),
          .table_address = schedule.address_of(table),
          .wraps = problem.get<Negative>("negative") == Negative::wrap,
          .reports = problem.get<Bounds>("bounds") == Bounds::report};
}

void plan_indexing(const Description& problem, Schedule& schedule, const Indexing& indexing) {
  const Direction direction = direction_of(problem);
  const Tensor& table = indexing.table;
  const bool picks = element_count(indexing.picked.sizes) > 0;
  if (direction == Direction::scatter) {
    plan_writes(problem, schedule, indexing);
  } else if (direction == Direction::forward) {
    if (picks) plan_gather(schedule, indexing);
  } else if (picks) {
    plan_scatter(schedule, indexing, kiln::kSum, kiln::kFromZeros);
  } else {
    plan_zeros(schedule, table.dtype, table.sizes, {indexing.table_address, table.strides});
  }
}

}  // namespace hipkiln
