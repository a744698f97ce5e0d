#include "ops/operators.h"
#include "planning/indexing.h"
#include "support/error.h"

namespace hipkiln {
namespace {

void complete(Description& problem) {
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
  problem.expect_shape(operands.picked, shape, operands.table);
}

void plan(const Description& problem, Schedule& schedule) {
  Indexing indexing(problem, schedule);
  const Tensor& table = indexing.table;
  const std::size_t axis = indexed_axis(problem);
  indexing.axes = axes_over(indexing.picked.sizes, {{}, indexing.picked.strides, table.strides});
  indexing.axes[axis].strides[Indexing::kIndex] = indexing.index.strides.front();
  indexing.axes[axis].strides[Indexing::kTable] = 0;
  indexing.components = {{table.sizes[axis], {table.strides[axis]}}};
  plan_indexing(schedule, indexing);
}

}  // namespace

constexpr Operator kIndexSelect{.name = "index_select",
                                .operands = kForwardIndexing,
                                .attributes = Attributes::dim,
                                .complete = complete,
                                .plan = plan};

constexpr Operator kIndexSelectBackward{.name = "index_select.backward",
                                        .operands = kBackwardIndexing,
                                        .attributes = Attributes::dim,
                                        .complete = complete,
                                        .plan = plan};

IndexSelect::operator Problem() const {
  return Description{&kIndexSelect, {input, index, output}, {}, dim, negative, bounds}.wrap();
}

IndexSelectBackward::operator Problem() const {
  return Description{
      &kIndexSelectBackward, {index, grad_output, grad_input}, {}, dim, negative, bounds}
      .wrap();
}

}  // namespace hipkiln
