#include "problem/formula/bound_formula.h"

#include <algorithm>

#include "problem/dtype.h"
#include "support/error.h"

namespace hipkiln::formula {
namespace {

constexpr std::int64_t kUnknown = -1;

bool can_be_output(DType dtype) { return is_float(dtype) && has_arithmetic(dtype); }

void expect_rank(std::string_view name, const Tensor& tensor, std::size_t rank) {
  if (tensor.sizes.size() == rank) return;
  refuse("{} has shape {}, but must have rank {}", name, text_of(tensor.sizes), rank);
}

}  // namespace

Signature signature_of(std::shared_ptr<const Equation> equation, const std::vector<Form>& forms) {
  Signature signature{"formula", OperatorKind::formula, {}};
  std::vector<Operand>& operands = signature.operands;
  for (std::size_t i = 0; i < forms.size(); ++i) {
    const auto& [name, rank, is_index] = equation->inputs[i];
    const Operand::Role role = is_index ? Operand::Role::index : Operand::Role::data;
    if (forms[i] == Form::number) signature.attributes.push_back({name, Attribute::Kind::number});
    if (forms[i] == Form::tensor) operands.push_back({name, role});
    if (forms[i] >= Form::starts) operands.push_back({name + ".starts", Operand::Role::index});
    if (forms[i] > Form::starts) operands.push_back({name + ".order", Operand::Role::index});
  }
  operands.push_back({equation->output_name, Operand::Role::data, Operand::Access::write,
                      Operand::IfAbsent::derive});
  if (operands.size() > kMaxOperands) {
    refuse("a formula with {} tensors is over the limit of {}", operands.size(), kMaxOperands);
  }
  signature.equation = std::move(equation);
  return signature;
}

BoundFormula::BoundFormula(const Description& problem)
    : problem(problem),
      equation(*problem.signature->equation),
      letter_sizes(equation.letters.size(), kUnknown) {
  bind_inputs();
  if (const std::optional<Tensor>& given = problem.tensors.back()) {
    expect_rank(equation.output_name, *given, equation.output.subscripts.size());
    output = *given;
  }
  bind_letters();
  if (!problem.tensors.back()) derive_output();
  if (!can_be_output(output.dtype)) {
    refuse("{}: its dtype must be f16, bf16, f32 or f64, not {}", equation.output_name,
           name_of(output.dtype));
  }
  each_element([&](const Element&, const Tensor& tensor, const std::string&) {
    if (tensor.dtype == DType::f64) arithmetic = DType::f64;
  });
  if (std::ranges::count(letter_sizes, 0) > 0) term_count = 0;
  for (const std::int64_t size : letter_sizes) {
    if (term_count > 0 && size > kMaxElements / term_count) {
      refuse("its letters, of sizes {}, are over the limit of 2^48 terms", text_of(letter_sizes));
    }
    term_count *= size;
  }
  expect_indexable();
}

LetterSet BoundFormula::run_time_letters() const {
  LetterSet fixed = 0;
  each_element([&](const Element& element, const Tensor&, const std::string&) {
    for (std::size_t axis = 1; axis < element.subscripts.size(); ++axis) {
      const auto [is_index, letter] = element.subscripts[axis];
      if (!is_index) fixed |= LetterSet{1} << letter;
    }
  });
  return ~fixed;
}

void BoundFormula::bind_inputs() {
  std::size_t next = 0;
  const auto take = [&](const std::string& name, std::size_t rank) {
    if (problem.name(next) != name) return false;
    const Tensor& tensor = problem.tensor(next);
    expect_rank(name, tensor, rank);
    const bool is_list = tensor.dtype == DType::i32 || tensor.dtype == DType::i64;
    if (problem.operand(next++).role == Operand::Role::index && !is_list) {
      refuse("{}: its dtype must be i32 or i64, not {}", name, name_of(tensor.dtype));
    }
    return true;
  };
  inputs.reserve(equation.inputs.size());
  for (const auto& [name, rank, is_index] : equation.inputs) {
    const std::size_t position = next;
    if (take(name, rank)) {
      inputs.push_back({Form::tensor, position, problem.tensor(position)});
    } else if (take(name + ".starts", 1)) {
      const bool has_order = take(name + ".order", 1);
      const std::int64_t length = has_order ? problem.tensor(position + 1).sizes[0] : kUnknown;
      inputs.push_back({has_order ? Form::starts_and_order : Form::starts,
                        position,
                        {DType::i64, {length}, {1}}});
      if (size_of_sorted(inputs.back()) < 0) refuse("{}.starts must have a row pointer", name);
    } else {
      inputs.push_back({Form::number, problem.attribute_position(name), {}});
    }
  }
}

// Row pointers alone do not tell an index's length, which then follows from its letter.
void BoundFormula::bind_letters() {
  std::vector<std::pair<std::string_view, std::size_t>> origins(letter_sizes.size());
  const auto bind = [&](const Element& element, const Tensor& tensor, const std::string& name) {
    for (std::size_t axis = 0; axis < tensor.sizes.size(); ++axis) {
      const auto [is_index, letter] = element.subscripts[axis];
      const std::int64_t size = tensor.sizes[axis];
      if (is_index || size == kUnknown || letter_sizes[letter] == size) continue;
      if (letter_sizes[letter] != kUnknown) {
        refuse("the letter {} has size {} on axis {} of {}, but {} on axis {} of {}",
               equation.letters[letter], letter_sizes[letter], origins[letter].second,
               origins[letter].first, size, axis, name);
      }
      letter_sizes[letter] = size;
      origins[letter] = {name, axis};
    }
  };
  for (bool learned = true; std::exchange(learned, false);) {
    each_element(bind);
    for (const auto* list : {&equation.indices, &equation.elements}) {
      for (const auto& [input, subscripts] : *list) {
        Shape& sizes = inputs[input].tensor.sizes;
        if (sizes != Shape{kUnknown} || subscripts[0].is_index) continue;
        sizes[0] = letter_sizes[subscripts[0].position];
        learned |= sizes[0] != kUnknown;
      }
    }
  }
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    if (inputs[input].tensor.sizes != Shape{kUnknown}) continue;
    refuse("no tensor tells the length of {0}; give {0}.order too", equation.inputs[input].name);
  }
}

void BoundFormula::derive_output() {
  const auto first = std::ranges::find_if(inputs, [](const Input& input) {
    return input.form == Form::tensor && can_be_output(input.tensor.dtype);
  });
  output.dtype = first != inputs.end() ? first->tensor.dtype : DType::f32;
  for (const auto& [is_index, letter] : equation.output.subscripts) {
    if (is_index || letter_sizes[letter] == kUnknown) {
      refuse("{}= is missing, and no other tensor tells the size of its axis {}",
             equation.output_name, output.sizes.size());
    }
    output.sizes.push_back(letter_sizes[letter]);
  }
  complete(output);
}

void BoundFormula::expect_indexable() const {
  each_element([&](const Element& element, const Tensor& tensor, const std::string& name) {
    for (std::size_t axis = 0; axis < tensor.sizes.size(); ++axis) {
      if (!element.subscripts[axis].is_index) continue;
      const std::size_t index = equation.indices[element.subscripts[axis].position].input;
      const std::string& index_name = equation.inputs[index].name;
      const std::int64_t extent = tensor.sizes[axis];
      if (extent == 0 && term_count > 0) {
        refuse("axis {} of {} has size 0, so no value of {} can be in range", axis, name,
               index_name);
      }
      if (&tensor == &output && inputs[index].is_sorted() &&
          size_of_sorted(inputs[index]) != extent) {
        refuse("{}.starts has {} row pointers, but axis {} of {} has size {}, and so takes {}",
               index_name, size_of_sorted(inputs[index]) + 1, axis, name, extent, extent + 1);
      }
    }
  });
}

}  // namespace hipkiln::formula
