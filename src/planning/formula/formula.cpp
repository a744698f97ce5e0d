// Gets a formula's indices into the form that its schedule reads, and picks that schedule.

#include "planning/formula/formula.h"

#include <algorithm>

#include "planning/formula/output.h"
#include "planning/formula/schedules.h"
#include "planning/select/select.h"

namespace hipkiln::formula {
namespace {

// An index that is the output's row by itself, and can be read as one list.
struct RowList {
  std::size_t index;
  Count step;
};

std::optional<RowList> find_row_list(const BoundFormula& formula, const Nest& nest) {
  if (!nest.is_indexed || nest.row_axes.size() != 1) return std::nullopt;
  const std::size_t index = formula.equation.output.subscripts[nest.row_axes[0]].position;
  const Tensor& tensor = formula.inputs[formula.equation.indices[index].input].tensor;
  if (tensor.sizes.empty()) return RowList{index, 0};
  for (std::size_t axis = 1; axis < tensor.sizes.size(); ++axis) {
    if (tensor.strides[axis - 1] != tensor.strides[axis] * tensor.sizes[axis]) return std::nullopt;
  }
  return RowList{index, tensor.strides.back()};
}

SortedIndex given_sort(const Schedule& schedule, const BoundFormula& formula,
                       const BoundFormula::Input& input) {
  SortedIndex sorted{NumberList::of(schedule, formula.problem, input.position)};
  if (input.form == Form::starts_and_order) {
    sorted.order = NumberList::of(schedule, formula.problem, input.position + 1);
  }
  return sorted;
}

// Whether the generated code reads the input's memory.
bool is_read(const Sources& sources, std::size_t input) {
  const Equation& equation = sources.formula.equation;
  for (std::size_t index = 0; index < equation.indices.size(); ++index) {
    if (equation.indices[index].input == input && index != sources.row_index) return true;
  }
  return std::ranges::count(equation.elements, input, &Element::input) > 0;
}

DType dtype_of(const NumberList& list) { return list.wide ? DType::i64 : DType::i32; }

void add_input(Schedule& schedule, Sources& sources) {
  const BoundFormula& formula = sources.formula;
  const std::size_t number = sources.inputs.size();
  const BoundFormula::Input& input = formula.inputs[number];
  Sources::Input& source = sources.inputs.emplace_back(Sources::Input{{}, input.tensor});
  if (input.form == Form::number) {
    source.word = schedule.pass({input.position, formula.arithmetic});
  } else if (input.form == Form::tensor) {
    source.word = schedule.address_of(input.position);
  } else if (is_read(sources, number)) {
    const NumberList plain = plan_expansion(schedule, given_sort(schedule, formula, input),
                                            formula.size_of_sorted(input), input.tensor.sizes[0]);
    source.word = plain.address;
    source.tensor.dtype = dtype_of(plain);
  }
}

// A large table does not make its index's sort need 64 bits.
SortedIndex sort_rows(Schedule& schedule, const Nest& nest, IndexTuples index, Count step) {
  const Count length = count_of(nest.updates);
  const SortKeys keys = SortKeys::of_list(std::move(index), length, step, nest.row_count);
  return schedule.with_offsets_to(std::max({length * step, 2 * length, nest.row_count + 1}),
                                  [&] { return plan_sorted_index(schedule, keys); });
}

SortedIndex sort_list(Schedule& schedule, const Sources& sources, const RowList& list) {
  const BoundFormula& formula = sources.formula;
  const std::size_t input = formula.equation.indices[list.index].input;
  if (formula.inputs[input].is_sorted())
    return given_sort(schedule, formula, formula.inputs[input]);
  const auto& [address, tensor] = sources.inputs[input];
  return sort_rows(schedule, sources.nest, {tensor.dtype, address, sources.wraps, sources.reports},
                   list.step);
}

SortedIndex sort_keys(Schedule& schedule, const Sources& sources) {
  const Count updates = count_of(sources.nest.updates);
  const NumberList keys = NumberList::reserved(schedule, updates);
  const GeneratedStruct rows = generate_rows(sources);
  Kernel kernel{.file = "formula/keys.h",
                .name = "FormulaKeys",
                .types = {"Rows"},
                .blocks = ceil_div(updates, kiln::kBlockThreads),
                .arguments = rows.arguments(),
                .generated = rows.source()};
  kernel.arguments.push_back({"keys", keys.address});
  kernel.arguments.push_back({"update_count", bound(updates)});
  Layout layout;
  layout.flag("wide", keys.wide);
  add_kernel(schedule, std::move(kernel), std::move(layout));
  return sort_rows(schedule, sources.nest, {dtype_of(keys), keys.address, false, false}, 1);
}

}  // namespace

void plan_formula(Schedule& schedule, const BoundFormula& formula) {
  const Tensor& output = formula.output;
  const Argument address = schedule.address_of(formula.output_position());
  if (formula.term_count == 0) {
    if (element_count(output.sizes) == 0) return;
    return plan_zeros(schedule, output.dtype, output.sizes,
                      {address, strides_over(output, output.sizes)});
  }
  const Nest nest(formula);
  const bool has_runs = nest.is_indexed || !nest.outer.empty();
  if (has_runs) allow_offsets_for_runs(schedule, nest);

  Sources sources{.formula = formula,
                  .nest = nest,
                  .inputs = {},
                  .wraps = formula.problem.get<Negative>("negative") == Negative::wrap,
                  .reports = formula.problem.get<Bounds>("bounds") == Bounds::report};
  const std::optional<RowList> list = find_row_list(formula, nest);
  // A negative index would count from another end in each tensor.
  if (list &&
      (!sources.wraps || formula.inputs[formula.equation.indices[list->index].input].is_sorted())) {
    sources.row_index = list->index;
  }
  while (sources.inputs.size() < formula.inputs.size()) add_input(schedule, sources);

  std::optional<SortedIndex> sorted;
  if (nest.is_indexed)
    sorted = list ? sort_list(schedule, sources, *list) : sort_keys(schedule, sources);
  const Generated generated{sources, generate_term(sources, schedule.offset_bytes()),
                            generate_output(sources, address)};
  has_runs ? plan_segments(schedule, generated, sorted) : plan_elements(schedule, generated);
}

}  // namespace hipkiln::formula
