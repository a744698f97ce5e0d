#include <algorithm>

#include "ops/operators.h"
#include "planning/indexing.h"
#include "support/error.h"

namespace hipkiln {
namespace {

void complete(Description& problem) {
  const IndexingOperands operands(problem);
  const Shape& index = problem.tensor(operands.index).sizes;
  const Shape& table = problem.tensor(operands.table).sizes;
  const std::string_view table_name = problem.name(operands.table);
  const Count batch_dims = problem.dim;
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
  problem.expect_shape(operands.picked, shape, operands.table);
}

void plan(const Description& problem, Schedule& schedule) {
  Indexing indexing(problem, schedule);
  const Tensor& index = indexing.index;
  const Tensor& table = indexing.table;
  const Count batch_dims = problem.dim;
  const Count depth = index.sizes.back();

  // The picked tensor has the index's axes but the last, and then those that tuples leave whole.
  const auto add_axis = [&](Count size, Count index_stride, Count table_stride) {
    const Count picked_stride = indexing.picked.strides[indexing.axes.size()];
    indexing.axes.push_back({size, {index_stride, picked_stride, table_stride}});
  };
  for (Count axis = 0; axis + 1 < std::ssize(index.sizes); ++axis) {
    add_axis(index.sizes[axis], index.strides[axis], axis < batch_dims ? table.strides[axis] : 0);
  }
  for (Count axis = batch_dims + depth; axis < std::ssize(table.sizes); ++axis) {
    add_axis(table.sizes[axis], 0, table.strides[axis]);
  }
  for (Count i = 0; i < depth; ++i) {
    indexing.components.push_back(
        {table.sizes[batch_dims + i], {table.strides[batch_dims + i], i * index.strides.back()}});
  }
  plan_indexing(schedule, indexing);
}

}  // namespace

constexpr Operator kGatherND{.name = "gather_nd",
                             .operands = kForwardIndexing,
                             .attributes = Attributes::batch_dims,
                             .complete = complete,
                             .plan = plan};

constexpr Operator kGatherNDBackward{.name = "gather_nd.backward",
                                     .operands = kBackwardIndexing,
                                     .attributes = Attributes::batch_dims,
                                     .complete = complete,
                                     .plan = plan};

GatherND::operator Problem() const {
  return Description{&kGatherND, {input, index, output}, {}, batch_dims, negative, bounds}.wrap();
}

GatherNDBackward::operator Problem() const {
  return Description{
      &kGatherNDBackward, {index, grad_output, grad_input}, {}, batch_dims, negative, bounds}
      .wrap();
}

}  // namespace hipkiln
