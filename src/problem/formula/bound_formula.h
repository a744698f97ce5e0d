#pragma once

#include "problem/description.h"
#include "problem/formula/equation.h"
#include "problem/tensor.h"

namespace hipkiln::formula {

// How the words give one of a formula's inputs.
enum class Form : std::uint8_t {
  tensor,
  number,
  starts,            // An index, as row pointers.
  starts_and_order,  // The same, with the permutation that sorts it.
};

// The words that go with these forms, but for `negative` and `bounds`.
Signature signature_of(std::shared_ptr<const Equation> equation, const std::vector<Form>& forms);

// A formula with the tensors of one problem, and the sizes that they give its letters.
class BoundFormula {
 public:
  struct Input {
    Form form;
    std::size_t position;  // Among the attributes if it is a number; `order` follows `starts`.
    Tensor tensor;         // Of a sorted index, as if it had been given plainly.

    [[nodiscard]] bool is_sorted() const { return form >= Form::starts; }
  };

  // Refuses tensors that do not fit the formula, or each other.
  explicit BoundFormula(const Description& problem);

  [[nodiscard]] std::size_t output_position() const { return problem.tensors.size() - 1; }

  // The values of a sorted index lie below this.
  [[nodiscard]] std::int64_t size_of_sorted(const Input& input) const {
    return problem.tensor(input.position).sizes[0] - 1;
  }

  // Those that stand on first axes alone.
  [[nodiscard]] LetterSet run_time_letters() const;

  // Calls visit(element, tensor, name) for each index, each element that is read, and the output.
  template <class Visit>
  void each_element(Visit visit) const {
    for (const auto* list : {&equation.indices, &equation.elements}) {
      for (const Element& element : *list) {
        visit(element, inputs[element.input].tensor, equation.inputs[element.input].name);
      }
    }
    visit(equation.output, output, equation.output_name);
  }

  const Description& problem;
  const Equation& equation;
  std::vector<Input> inputs;
  Tensor output;  // Derived, if the words leave it out.
  Shape letter_sizes;
  std::int64_t term_count = 1;
  DType arithmetic = DType::f32;

 private:
  void bind_inputs();
  void bind_letters();
  void derive_output();
  void expect_indexable() const;
};

}  // namespace hipkiln::formula
