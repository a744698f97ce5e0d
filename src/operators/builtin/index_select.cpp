#include "operators/builtin/builtin.h"
#include "operators/builtin/checks.h"
#include "operators/builtin/indexing.h"
#include "support/error.h"

namespace hipkiln {
namespace {

void complete_problem(Description& problem) {
  complete_indexing(problem);
  const IndexingOperands operands(problem);
  const Shape& index = problem.tensor(operands.index).sizes;
  if (index.size() > 1) refuse("index has shape {}, but must have rank 0 or 1", text_of(index));
  const std::size_t axis = indexed_axis(problem);
  expect_indexable(problem, axis);

  Shape shape = problem.tensor(operands.table).sizes;
  if (!shape.empty()) {
    shape[axis] = element_count(index);
  } else if (element_count(index) != 1) {
    refuse("{} has rank 0, so it takes one index, not {}", problem.name(operands.table),
           element_count(index));
  }
  expect_shape(problem, operands.picked, shape, operands.table);
}

void plan(const Description& problem, Schedule& schedule) {
  Indexing indexing = indexing_of(problem, schedule);
  const Tensor& table = indexing.table;
  const std::size_t axis = indexed_axis(problem);
  indexing.axes = axes_over(indexing.picked.sizes, {{Indexing::kPicked, indexing.picked.strides},
                                                    {Indexing::kTable, table.strides}});
  indexing.axes[axis].strides[Indexing::kIndex] = indexing.index.strides.front();
  indexing.axes[axis].strides[Indexing::kTable] = 0;
  indexing.components = {
      {table.sizes[axis], {{Indexing::Component::kStride, table.strides[axis]}}}};
  plan_indexing(problem, schedule, indexing);
}

ProblemClass classify(const Description& problem) {
  return class_by_indices(problem, {0, indexed_axis(problem)});
}

Operator make(std::string name, OperatorKind kind) {
  return {indexing_signature(std::move(name), kind, {"dim"}, Negative::error), complete_problem,
          plan, indexing_tunables(kind), classify};
}

}  // namespace

Operator index_select_operator() { return make("index_select", OperatorKind::forward); }
Operator index_select_backward_operator() {
  return make("index_select.backward", OperatorKind::backward);
}
Operator index_reduce_operator() { return make("index_reduce", OperatorKind::scatter); }

}  // namespace hipkiln
