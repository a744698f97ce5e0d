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

}  // namespace

Signature indexing_signature(std::string name, Direction direction, Attribute axis,
                             Negative default_negative) {
  const Operand index{"index", Operand::Role::index};
  return {.name = std::move(name),
          .operands =
              direction == Direction::forward
                  ? std::vector<Operand>{{"input"}, index, output_operand()}
                  : std::vector<Operand>{index,
                                         {"grad_output"},
                                         gradient_operand("grad_input", Operand::IfAbsent::refuse)},
          .attributes = {std::move(axis), choice("negative", {"error", "wrap"}, default_negative),
                         choice("bounds", {"report", "ignore"}, Bounds::report)}};
}

IndexingOperands::IndexingOperands(const Description& problem)
    : backward(problem.operand(0).role == Operand::Role::index),
      index(backward ? 0 : 1),
      picked(backward ? 1 : 2),
      table(backward ? 2 : 0) {}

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
  return {.index = with_still_unit_axes(problem.tensor(operands.index)),
          .picked = with_still_unit_axes(problem.tensor(operands.picked)),
          .table = with_still_unit_axes(problem.tensor(operands.table)),
          .index_address = schedule.address_of(operands.index),
          .picked_address = schedule.address_of(operands.picked),
          .table_address = schedule.address_of(operands.table),
          .wraps = problem.get<Negative>("negative") == Negative::wrap,
          .reports = problem.get<Bounds>("bounds") == Bounds::report};
}

void plan_indexing(const Description& problem, Schedule& schedule, const Indexing& indexing) {
  const bool backward = IndexingOperands(problem).backward;
  const Tensor& table = indexing.table;
  schedule.negative_indices_wrap = indexing.wraps;
  if (element_count(indexing.picked.sizes) > 0) {
    (backward ? plan_scatter : plan_gather)(schedule, indexing);
  } else if (backward) {
    plan_zeros(schedule, table.dtype, table.sizes, {indexing.table_address, table.strides});
  }
}

}  // namespace hipkiln
