#include "planning/indexing.h"

#include "planning/gather.h"
#include "planning/scatter.h"
#include "planning/select.h"
#include "support/error.h"

namespace hipkiln {
namespace {

Tensor with_still_unit_axes(const Tensor& tensor) {
  if (tensor.sizes.empty()) return {tensor.dtype, {1}, {0}};
  return {tensor.dtype, tensor.sizes, strides_over(tensor, tensor.sizes)};
}

}  // namespace

IndexingOperands::IndexingOperands(const Description& problem)
    : backward(problem.op->operands.front().role == Role::index),
      index(backward ? 0 : 1),
      picked(backward ? 1 : 2),
      table(backward ? 2 : 0) {}

Indexing::Indexing(const Description& problem, const Schedule& schedule)
    : wraps(problem.negative == Negative::wrap), reports(problem.bounds == Bounds::report) {
  const IndexingOperands operands(problem);
  backward = operands.backward;
  index = with_still_unit_axes(problem.tensor(operands.index));
  picked = with_still_unit_axes(problem.tensor(operands.picked));
  table = with_still_unit_axes(problem.tensor(operands.table));
  index_address = schedule.address_of(operands.index);
  picked_address = schedule.address_of(operands.picked);
  table_address = schedule.address_of(operands.table);
}

void Indexing::describe(Layout& layout) const {
  layout.walk("components", components, 2)
      .flag("index64", index.dtype == DType::i64)
      .flag("wraps", wraps)
      .flag("reports", reports);
}

Axes Indexing::with_components(Axes outer) const {
  for (const Axis& component : components) {
    outer.push_back({component.size, {0, 0, component.strides[kTableStride]}});
  }
  return outer;
}

std::vector<Argument> Indexing::arguments(std::initializer_list<Argument> rest) const {
  std::vector<Argument> all{index_address, {Argument::kFault}, {Argument::kPlan}};
  for (const Argument& argument : rest) all.push_back(argument);
  return all;
}

std::size_t indexed_axis(const Description& problem) {
  const std::size_t table = IndexingOperands(problem).table;
  const auto rank = std::max<Count>(std::ssize(problem.tensor(table).sizes), 1);
  if (problem.dim < -rank || problem.dim >= rank) {
    refuse("dim {} is outside {} to {}, the axes of {}", problem.dim, -rank, rank - 1,
           problem.name(table));
  }
  return (problem.dim + rank) % rank;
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

void plan_indexing(Schedule& schedule, const Indexing& indexing) {
  const Tensor& table = indexing.table;
  if (element_count(indexing.picked.sizes) > 0) {
    (indexing.backward ? plan_scatter : plan_gather)(schedule, indexing);
  } else if (indexing.backward) {
    plan_zeros(schedule, table.dtype, table.sizes, {indexing.table_address, table.strides});
  }
}

}  // namespace hipkiln
