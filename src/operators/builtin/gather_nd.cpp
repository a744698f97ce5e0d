#include <algorithm>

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
  const Shape& table = problem.tensor(operands.table).sizes;
  const std::string_view table_name = problem.name(operands.table);
  const Count batch_dims = problem.get("batch_dims");
  if (batch_dims < 0 || batch_dims >= std::min(std::ssize(index), std::ssize(table))) {
    refuse("batch_dims {} must be at least 0, and less than the ranks of index ({}) and {} ({})",
           batch_dims, index.size(), table_name, table.size());
  }
  for (Count axis = 0; axis < batch_dims; ++axis) {
    if (index[axis] != table[axis]) {
      refuse("batch axis {} has size {} in index, but {} in {}", axis, index[axis], table[axis],
             table_name);
    }
  }
  const Count depth = index.back();
  if (depth < 1 || depth > std::ssize(table) - batch_dims) {
    refuse("index has tuples of {} numbers, but {} takes from 1 to {}", depth, table_name,
           std::ssize(table) - batch_dims);
  }
  for (Count i = 0; i < depth; ++i) expect_indexable(problem, batch_dims + i);

  Shape shape(index.begin(), index.end() - 1);
  shape.insert(shape.end(), table.begin() + batch_dims + depth, table.end());
  expect_shape(problem, operands.picked, shape, operands.table);
}

void plan(const Description& problem, Schedule& schedule) {
  Indexing indexing = indexing_of(problem, schedule);
  const Tensor& index = indexing.index;
  const Tensor& table = indexing.table;
  const Count batch_dims = problem.get("batch_dims");
  const Count depth = index.sizes.back();

  // The picked tensor has the index's axes but the last, and then those that tuples leave whole.
  const auto add_axis = [&](Count size, Count index_stride, Count table_stride) {
    const Count picked_stride = indexing.picked.strides[indexing.axes.size()];
    indexing.axes.push_back({size,
                             {{Indexing::kIndex, index_stride},
                              {Indexing::kPicked, picked_stride},
                              {Indexing::kTable, table_stride}}});
  };
  for (Count axis = 0; axis + 1 < std::ssize(index.sizes); ++axis) {
    add_axis(index.sizes[axis], index.strides[axis], axis < batch_dims ? table.strides[axis] : 0);
  }
  for (Count axis = batch_dims + depth; axis < std::ssize(table.sizes); ++axis) {
    add_axis(table.sizes[axis], 0, table.strides[axis]);
  }
  for (Count i = 0; i < depth; ++i) {
    indexing.components.push_back({table.sizes[batch_dims + i],
                                   {{Indexing::Component::kStride, table.strides[batch_dims + i]},
                                    {Indexing::Component::kInTuple, i * index.strides.back()}}});
  }
  plan_indexing(problem, schedule, indexing);
}

ProblemClass classify(const Description& problem) {
  const auto first = problem.get<std::size_t>("batch_dims");
  const std::size_t rank = problem.tensor(IndexingOperands(problem).index).sizes.size();
  return class_by_indices(problem, {first, first, rank - 1 - first});
}

Operator make(std::string name, OperatorKind kind) {
  return {indexing_signature(std::move(name), kind, {.name = "batch_dims", .default_value = 0},
                             Negative::wrap),
          complete_problem, plan, indexing_tunables(kind), classify};
}

}  // namespace

Operator gather_nd_operator() { return make("gather_nd", OperatorKind::forward); }
Operator gather_nd_backward_operator() {
  return make("gather_nd.backward", OperatorKind::backward);
}
Operator scatter_nd_operator() { return make("scatter_nd", OperatorKind::scatter); }

}  // namespace hipkiln
