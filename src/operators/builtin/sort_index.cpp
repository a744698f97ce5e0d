#include "operators/builtin/builtin.h"
#include "operators/builtin/checks.h"
#include "operators/builtin/indexing.h"
#include "planning/sort/sort.h"
#include "problem/dtype.h"
#include "support/error.h"

namespace hipkiln {
namespace {

enum : std::size_t { kIndex, kStarts, kOrder };

void complete_problem(Description& problem) {
  const Shape sizes = problem.tensor(kIndex).sizes;
  const Count size = problem.get("size");
  if (sizes.size() != 1) refuse("index has shape {}, but must have rank 1", text_of(sizes));
  if (size < 0 || size >= kMaxElements)
    refuse("size {} is outside 0 to {}", size, kMaxElements - 1);
  for (const auto& [operand, length] : {std::pair{kStarts, size + 1}, {kOrder, sizes[0]}}) {
    if (!problem.tensors[operand]) problem.tensors[operand] = Tensor{DType::i32, {length}, {1}};
    expect_shape(problem, operand, {length}, operand);
    if (problem.tensor(operand).dtype == DType::i32 && sizes[0] > INT32_MAX) {
      refuse("{} cannot count {} indices in i32; give it as i64", problem.name(operand), sizes[0]);
    }
  }
  expect_dtypes(problem);
}

void plan(const Description& problem, Schedule& schedule) {
  const Tensor& index = problem.tensor(kIndex);
  const IndexTuples tuples = tuples_of(problem, index.dtype, schedule.address_of(kIndex));
  plan_sorted_index(
      schedule, SortKeys::of_list(tuples, index.sizes[0], index.strides[0], problem.get("size")),
      {NumberList::of(schedule, problem, kStarts), NumberList::of(schedule, problem, kOrder)});
}

ProblemClass classify(const Description& problem) {
  Description any_size = problem;
  any_size.attributes[problem.attribute_position("size")].reset();
  ProblemClass result =
      ProblemClass::without_axes(std::move(any_size), [](auto...) { return true; });
  result.add_count(problem.tensor(kIndex).sizes[0]);
  result.add_count(problem.get("size"));
  return result;
}

}  // namespace

Operator sort_index_operator() {
  const auto result = [](const char* name) {
    return Operand{name, Operand::Role::index, Operand::Access::write, Operand::IfAbsent::derive};
  };
  std::vector<Attribute> attributes{{"size"}};
  add_index_rules(attributes, Negative::error);
  return {{.name = "sort_index",
           .kind = OperatorKind::sort,
           .operands = {{"index", Operand::Role::index}, result("starts"), result("order")},
           .attributes = std::move(attributes)},
          complete_problem,
          plan,
          tunables_named("sort_depth"),
          classify};
}

}  // namespace hipkiln
