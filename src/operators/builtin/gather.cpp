#include "operators/builtin/builtin.h"
#include "operators/builtin/checks.h"
#include "operators/builtin/indexing.h"
#include "planning/select/select.h"
#include "problem/dtype.h"
#include "support/error.h"

namespace hipkiln {
namespace {

Shape at_least_rank_1(const Shape& shape) { return shape.empty() ? Shape{1} : shape; }

void check_index_fits(const Description& problem, const IndexingOperands& operands) {
  const std::size_t indexed = indexed_axis(problem);
  const Shape index = at_least_rank_1(problem.tensor(operands.index).sizes);
  const Shape table = at_least_rank_1(problem.tensor(operands.table).sizes);
  if (element_count(index) == 0) return;  // As in PyTorch, which then checks no shape.
  if (index.size() != table.size()) {
    refuse("index has rank {}, but {} has rank {}", index.size(), problem.name(operands.table),
           table.size());
  }
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    if (axis != indexed && index[axis] > table[axis]) {
      refuse("index has size {} on axis {}, but {} has only {}", index[axis], axis,
             problem.name(operands.table), table[axis]);
    }
  }
  expect_indexable(problem, indexed);
}

void complete_problem(Description& problem) {
  complete_indexing(problem);
  const IndexingOperands operands(problem);
  check_index_fits(problem, operands);
  expect_shape(problem, operands.picked, problem.tensor(operands.index).sizes, operands.table);
}

// Zeroes the gradient where the index, being smaller than the input, does not reach.
void plan_margins(Schedule& schedule, const Indexing& indexing, std::size_t indexed) {
  const Tensor& table = indexing.table;
  Shape margin = table.sizes;
  for (std::size_t axis = 0; axis < margin.size(); ++axis) {
    if (axis == indexed) continue;
    const Count reached = indexing.index.sizes[axis];
    Argument start = indexing.table_address;
    start.value += reached * table.strides[axis] * width_of(table.dtype);
    margin[axis] -= reached;
    plan_zeros(schedule, table.dtype, margin, {start, table.strides});
    margin[axis] = reached;
  }
}

void plan(const Description& problem, Schedule& schedule) {
  Indexing indexing = indexing_of(problem, schedule);
  const Tensor& table = indexing.table;
  const std::size_t axis = indexed_axis(problem);
  if (element_count(indexing.index.sizes) > 0) {
    indexing.axes = axes_over(indexing.index.sizes, {{Indexing::kIndex, indexing.index.strides},
                                                     {Indexing::kPicked, indexing.picked.strides},
                                                     {Indexing::kTable, table.strides}});
    indexing.axes[axis].strides[Indexing::kTable] = 0;
    indexing.components = {
        {table.sizes[axis], {{Indexing::Component::kStride, table.strides[axis]}}}};
    if (problem.kind() == OperatorKind::backward) plan_margins(schedule, indexing, axis);
  }
  plan_indexing(problem, schedule, indexing);
}

ProblemClass classify(const Description& problem) {
  return class_by_indices(problem, {indexed_axis(problem), indexed_axis(problem)});
}

Operator make(std::string name, OperatorKind kind) {
  return {indexing_signature(std::move(name), kind, {"dim"}, Negative::error), complete_problem,
          plan, indexing_tunables(kind), classify};
}

}  // namespace

Operator gather_operator() { return make("gather", OperatorKind::forward); }
Operator gather_backward_operator() { return make("gather.backward", OperatorKind::backward); }
Operator scatter_operator() { return make("scatter", OperatorKind::scatter); }

}  // namespace hipkiln
