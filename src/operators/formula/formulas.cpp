#include "operators/formula/formulas.h"

#include <algorithm>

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

  Operator op{formula::signature_of(equation, forms), complete_problem, plan};
  add_index_rules(op.signature.attributes, Negative::error);
  return operators.emplace(std::move(forms), std::move(op)).first->second;
}

}  // namespace hipkiln
