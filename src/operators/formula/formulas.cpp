#include "operators/formula/formulas.h"

#include "operators/builtin/indexing.h"
#include "planning/formula/formula.h"
#include "problem/dtype.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {
namespace {

using formula::Equation;
using formula::Form;

// As the words are bound: in either case, unless two names differ in nothing else.
const Word* find_word(const Statement& statement, const std::string& name) {
  const Word* found = nullptr;
  for (const Word& word : statement.words) {
    if (word.name == name) return &word;
    if (equal_ignoring_case(word.name, name)) found = &word;
  }
  return found;
}

bool is_number(const Word& word) {
  if (std::holds_alternative<Tensor>(word.value)) return false;
  const std::string text = lower_case(value_text_of(word));
  return !find_dtype(split(text, ':').front());
}

Form form_of(const Equation::Input& input, const Statement& statement) {
  const Word* plain = find_word(statement, input.name);
  const bool has_order = find_word(statement, input.name + ".order") != nullptr;
  if (!has_order && find_word(statement, input.name + ".starts") == nullptr) {
    const bool may_be_number = plain != nullptr && input.rank == 0 && !input.is_index;
    return may_be_number && is_number(*plain) ? Form::number : Form::tensor;
  }
  if (!input.is_index || input.rank != 1) {
    refuse("formula: {} is not an index of rank 1, so it cannot be given sorted", input.name);
  }
  if (plain != nullptr && plain->name == input.name) {
    refuse("formula: {0} is given both plainly and sorted; leave out {0}=", input.name);
  }
  return has_order ? Form::starts_and_order : Form::starts;
}

void complete_problem(Description& problem) {
  const formula::BoundFormula bound(problem);
  for (const formula::Node& node : bound.equation.nodes) encode(node.number, bound.arithmetic);
  for (const formula::BoundFormula::Input& input : bound.inputs) {
    if (input.form == Form::number && problem.attributes[input.position]) {
      encode(*problem.attributes[input.position], bound.arithmetic);
    }
  }
  problem.tensors.back() = bound.output;
}

void plan(const Description& problem, Schedule& schedule) {
  formula::plan_formula(schedule, formula::BoundFormula(problem));
}

ProblemClass classify(const Description& problem) {
  const formula::BoundFormula bound(problem);
  const formula::LetterSet run_time = bound.run_time_letters();
  std::array<bool, kMaxOperands> is_compiled_in{};  // Its first size.
  const auto note = [&](const formula::Element& element, std::size_t operand) {
    if (element.subscripts.empty()) return;
    const auto [is_index, letter] = element.subscripts.front();
    is_compiled_in.at(operand) |= !is_index && !formula::contains(run_time, letter);
  };
  for (const auto* list : {&bound.equation.indices, &bound.equation.elements}) {
    for (const formula::Element& element : *list)
      note(element, bound.inputs[element.input].position);
  }
  note(bound.equation.output, bound.output_position());

  ProblemClass result = ProblemClass::without_axes(
      problem, [&](std::size_t i, std::size_t axis) { return axis == 0 && !is_compiled_in.at(i); });
  std::erase(result.fixed, ' ');  // However the formula is spaced.
  for (const std::size_t i : problem.present()) {
    const Shape& sizes = problem.tensor(i).sizes;
    if (sizes.empty() || is_compiled_in.at(i)) continue;
    result.add_count(sizes.front() - (problem.name(i).ends_with(".starts") ? 1 : 0));
  }
  return result;
}

}  // namespace

const Operator& Formulas::find(const Statement& statement) {
  const std::string_view text = statement.formula().value();
  const std::lock_guard lock(mutex_);
  auto known = by_text_.find(text);
  if (known == by_text_.end()) {
    known = by_text_.emplace(text, Known{std::make_shared<Equation>(Equation::parse(text))}).first;
  }
  auto& [equation, operators] = known->second;
  std::vector<Form> forms;
  for (const Equation::Input& input : equation->inputs) forms.push_back(form_of(input, statement));
  if (const auto found = operators.find(forms); found != operators.end()) return found->second;

  Operator op{formula::signature_of(equation, forms), complete_problem, plan,
              tunables_named("strip share staged_bytes unroll sort_depth"), classify};
  add_index_rules(op.signature.attributes, Negative::error);
  return operators.emplace(std::move(forms), std::move(op)).first->second;
}

}  // namespace hipkiln
