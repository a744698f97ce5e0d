#include "reference/interpreter.h"

#include <bit>

#include "problem/formula/bound_formula.h"
#include "reference/term_range.h"

namespace hipkiln::reference {
namespace {

using formula::BoundFormula;
using formula::Element;
using formula::Form;
using formula::Operation;

// What the terms of one element of the output have come to, in any order.
template <class Real>
class Total {
 public:
  void extend(Reduce reduce, Range<Real> term) {
    is_unknown_ |= term.is_unknown();
    if (reduce == Reduce::sum) return add(term);
    const Operation keep = reduce == Reduce::max ? Operation::max : Operation::min;
    range_ = terms_++ == 0
                 ? Range<long double>{term.low, term.high}
                 : Range<long double>{apply<long double>(keep, range_.low, term.low, 0),
                                      apply<long double>(keep, range_.high, term.high, 0)};
  }

  // Terms that are small multiples of one power of two add up exactly, so that a lost one shows.
  [[nodiscard]] Range<long double> range() const {
    constexpr std::uint64_t kLongestChain = 1024;
    const bool is_split = std::isnan(range_.low) != std::isnan(range_.high);
    if (is_unknown_ || is_split || magnitude_ > Limits::max()) return Range<long double>::unknown();
    if (terms_ <= 1 || magnitude_ < std::ldexp(1.0L, finest_ + Limits::digits)) return range_;
    const long double error = std::min(terms_, kLongestChain) * Limits::epsilon() / 2 * magnitude_;
    return {range_.low - error, range_.high + error};
  }

 private:
  using Limits = std::numeric_limits<Real>;

  void add(Range<Real> term) {
    range_ = {range_.low + term.low, range_.high + term.high};
    ++terms_;
    const Real size = std::max(std::abs(term.low), std::abs(term.high));
    if (!std::isfinite(size) || size == 0) return;
    magnitude_ += size;
    int exponent = 0;
    const auto digits = static_cast<std::uint64_t>(std::ldexp(std::frexp(size, &exponent), 60));
    finest_ = std::min(finest_, exponent - 60 + (term.is_exact() ? std::countr_zero(digits) : 0));
  }

  Range<long double> range_;
  long double magnitude_ = 0;
  std::uint64_t terms_ = 0;
  int finest_ = Limits::max_exponent;  // Every term is a multiple of two to this power.
  bool is_unknown_ = false;
};

template <class Real>
class Interpreter {
 public:
  Interpreter(const BoundFormula& formula, const Pointers& memory)
      : formula_(formula), memory_(memory), values_(equation_.nodes.size()) {
    for (const BoundFormula::Input& input : formula.inputs) {
      expanded_.push_back(input.is_sorted() ? expand(input) : Shape());
    }
  }

  Expectation solve() {
    const Array output(formula_.output, nullptr);
    std::vector<Total<Real>> totals(element_count(formula_.output.sizes));
    Shape destination;
    each_position(formula_.letter_sizes, [&](const Shape& letters) {
      letters_ = &letters;
      if (is_left_out_by_sort()) return;
      is_valid_ = true;
      locate(equation_.output, formula_.output, destination);
      const Range<Real> term = evaluate();
      if (is_valid_) totals[output.number(destination)].extend(equation_.reduce, term);
      has_bad_index_ |= !is_valid_;
    });

    Expectation result;
    result.bad_index = has_bad_index_ && problem_.get<Bounds>("bounds") == Bounds::report;
    ExpectedOutput& expected =
        result.outputs[formula_.output_position()].emplace(problem_, formula_.output_position());
    each_position(formula_.output.sizes,
                  [&](const Shape& at) { expected.allow(at, totals[output.number(at)].range()); });
    return result;
  }

 private:
  [[nodiscard]] Array array_of(std::size_t operand) const {
    return {problem_.tensor(operand), memory_[operand]};
  }

  // What the row pointers leave out is -1.
  [[nodiscard]] Shape expand(const BoundFormula::Input& input) const {
    const Array starts = array_of(input.position);
    Shape index(input.tensor.sizes[0], -1);
    for (std::int64_t key = 0; key < formula_.size_of_sorted(input); ++key) {
      for (std::int64_t i = starts.integer({key}); i < starts.integer({key + 1}); ++i) {
        index.at(input.form == Form::starts ? i : array_of(input.position + 1).integer({i})) = key;
      }
    }
    return index;
  }

  std::int64_t value_of_index(const Element& index) {
    const BoundFormula::Input& input = formula_.inputs[index.input];
    locate(index, input.tensor, in_index_);
    return input.is_sorted() ? expanded_[index.input][in_index_[0]]
                             : array_of(input.position).integer(in_index_);
  }

  bool is_left_out_by_sort() {
    return std::ranges::any_of(equation_.indices, [&](const Element& index) {
      return formula_.inputs[index.input].is_sorted() && value_of_index(index) < 0;
    });
  }

  void locate(const Element& element, const Tensor& tensor, Shape& position) {
    position.resize(element.subscripts.size());
    for (std::size_t axis = 0; axis < position.size(); ++axis) {
      const auto [is_index, number] = element.subscripts[axis];
      std::int64_t value =
          is_index ? value_of_index(equation_.indices[number]) : (*letters_)[number];
      if (value < 0 && wraps_) value += tensor.sizes[axis];
      const bool is_in_range = value >= 0 && value < tensor.sizes[axis];
      is_valid_ &= is_in_range;
      position[axis] = is_in_range ? value : 0;
    }
  }

  Real read(const Element& element) {
    const BoundFormula::Input& input = formula_.inputs[element.input];
    if (input.form == Form::number) {
      return std::visit([](auto number) { return static_cast<Real>(number); },
                        problem_.attributes[input.position].value());
    }
    locate(element, input.tensor, in_element_);
    if (input.is_sorted()) return static_cast<Real>(expanded_[element.input][in_element_[0]]);
    const Array array = array_of(input.position);
    if (input.tensor.dtype == DType::boolean) return array.bits(in_element_) != 0;
    if (is_unsigned(input.tensor.dtype)) return static_cast<Real>(array.bits(in_element_));
    return is_float(input.tensor.dtype) ? static_cast<Real>(array.real(in_element_))
                                        : static_cast<Real>(array.integer(in_element_));
  }

  Range<Real> evaluate() {
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const formula::Node& node = equation_.nodes[i];
      const auto operand = [&](std::size_t position) {
        return position < node.operands.size() ? values_[node.operands[position]] : Range<Real>{};
      };
      if (node.operation == Operation::number) {
        values_[i] = Range<Real>::exactly(static_cast<Real>(node.number));
      } else if (node.operation == Operation::element) {
        values_[i] = Range<Real>::exactly(read(equation_.elements[node.element]));
      } else {
        values_[i] = apply(node.operation, operand(0), operand(1), operand(2));
      }
    }
    return values_.back();
  }

  const BoundFormula& formula_;
  const Description& problem_ = formula_.problem;
  const formula::Equation& equation_ = formula_.equation;
  const Pointers& memory_;
  const bool wraps_ = problem_.get<Negative>("negative") == Negative::wrap;
  std::vector<Shape> expanded_;
  bool has_bad_index_ = false;

  // Of the term at hand.
  const Shape* letters_ = nullptr;
  bool is_valid_ = true;
  std::vector<Range<Real>> values_;
  Shape in_index_;
  Shape in_element_;
};

}  // namespace

Expectation interpret(const Description& problem, const Pointers& inputs) {
  const BoundFormula formula(problem);
  return formula.arithmetic == DType::f64 ? Interpreter<double>(formula, inputs).solve()
                                          : Interpreter<float>(formula, inputs).solve();
}

}  // namespace hipkiln::reference
