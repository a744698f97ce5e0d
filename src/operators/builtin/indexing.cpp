#include "operators/builtin/indexing.h"

#include "operators/builtin/checks.h"
#include "planning/gather/gather.h"
#include "planning/scatter/strategies.h"
#include "planning/select/select.h"
#include "problem/dtype.h"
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

std::vector<Operand> operands_of(OperatorKind kind) {
  const Operand index{"index", Operand::Role::index};
  if (kind == OperatorKind::forward) return {{"input"}, index, output_operand()};
  if (kind == OperatorKind::scatter) return {{"input"}, index, {"source"}, output_operand({0})};
  return {index, {"grad_output"}, gradient_operand("grad_input", Operand::IfAbsent::refuse)};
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

void add_index_rules(std::vector<Attribute>& attributes, Negative default_negative) {
  attributes.push_back(choice("negative", {"error", "wrap"}, default_negative));
  attributes.push_back(choice("bounds", {"report", "ignore"}, Bounds::report));
}

IndexTuples tuples_of(const Description& problem, DType dtype, Argument address) {
  return {.index_dtype = dtype,
          .index_address = address,
          .wraps = problem.get<Negative>("negative") == Negative::wrap,
          .reports = problem.get<Bounds>("bounds") == Bounds::report};
}

Signature indexing_signature(std::string name, OperatorKind kind, Attribute axis,
                             Negative default_negative) {
  std::vector<Attribute> attributes{std::move(axis)};
  if (kind == OperatorKind::scatter) {
    attributes.push_back(
        choice("reduce", {"assign", "sum", "prod", "mean", "max", "min"}, kiln::kAssign));
    attributes.push_back(choice("include_self", {"false", "true"}, true));
  }
  add_index_rules(attributes, default_negative);
  return {std::move(name), kind, operands_of(kind), std::move(attributes)};
}

std::vector<Tunable> indexing_tunables(OperatorKind kind) {
  if (kind == OperatorKind::forward) return tunables_named("traversal strip unroll");
  std::vector<Tunable> tunables = tunables_named("strategy sort_depth");
  for (const Strategy& strategy : kStrategies) tunables.front().values.emplace_back(strategy.name);
  return tunables;
}

ProblemClass class_by_indices(const Description& problem, IndexAxes axes) {
  const IndexingOperands operands(problem);
  const auto is_count = [&](std::size_t operand, std::size_t axis) {
    const std::size_t first = operand == operands.index ? axes.index_axis : axes.picked_axis;
    return (operand == operands.index || operand == operands.picked) && axis >= first &&
           axis < first + axes.count;
  };
  Description plain = problem;
  plain.attributes.front() = static_cast<Count>(axes.picked_axis);  // A `dim` from the front.
  ProblemClass result = ProblemClass::without_axes(std::move(plain), is_count);
  const Shape& sizes = problem.tensor(operands.index).sizes;
  Shape counted;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (is_count(operands.index, axis)) counted.push_back(sizes[axis]);
  }
  result.add_count(element_count(counted));
  return result;
}

IndexingOperands::IndexingOperands(const Description& problem)
    : index(problem.kind() == OperatorKind::backward ? 0 : 1),
      picked(index + 1),
      table(problem.kind() == OperatorKind::backward ? 2 : 0) {}

void complete_indexing(Description& problem) {
  const IndexingOperands operands(problem);
  if (problem.kind() == OperatorKind::forward) return expect_dtypes(problem);

  const bool scatters = problem.kind() == OperatorKind::scatter;
  const kiln::Reduce reduce = scatters ? problem.get<kiln::Reduce>("reduce") : kiln::kSum;
  const DType terms = problem.tensor(operands.picked).dtype;
  const bool widens = reduce == kiln::kSum && (terms == DType::f16 || terms == DType::bf16) &&
                      problem.tensor(operands.table).dtype == DType::f32;
  expect_dtypes(problem, widens ? std::optional(operands.picked) : std::nullopt);
  if (reduce != kiln::kAssign && !has_arithmetic(terms)) {
    refuse("{} can only be assigned, and not reduced", name_of(terms));
  }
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
      problem.kind() == OperatorKind::scatter ? kScatterOutput : operands.table;
  const Tensor& index = problem.tensor(operands.index);
  return {tuples_of(problem, index.dtype, schedule.address_of(operands.index)),
          with_still_unit_axes(index),
          with_still_unit_axes(problem.tensor(operands.picked)),
          with_still_unit_axes(problem.tensor(table)),
          schedule.address_of(operands.picked),
          schedule.address_of(table)};
}

void plan_indexing(const Description& problem, Schedule& schedule, const Indexing& indexing) {
  const OperatorKind kind = problem.kind();
  const Tensor& table = indexing.table;
  const bool picks = element_count(indexing.picked.sizes) > 0;
  if (kind == OperatorKind::scatter) {
    plan_writes(problem, schedule, indexing);
  } else if (kind == OperatorKind::forward) {
    if (picks) plan_gather(schedule, indexing);
  } else if (picks) {
    plan_scatter(schedule, indexing, kiln::kSum, kiln::kFromZeros);
  } else {
    plan_zeros(schedule, table.dtype, table.sizes, {indexing.table_address, table.strides});
  }
}

}  // namespace hipkiln
