#include "test/support/random_formula.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <random>

#include "problem/formula/equation.h"
#include "problem/tensor.h"
#include "support/text.h"

namespace hipkiln::test {
namespace {

class FormulaGenerator {
 public:
  explicit FormulaGenerator(std::uint64_t seed) : random_(seed) {}

  std::string problem() {
    draw_letters();
    const bool reduces = chance(80);
    const Use output = reduces ? draw_use(35, true) : every_letter();
    std::string right = expression(1 + below(3));
    if (reduces) right = fmt::format("{}({})", pick({"sum", "sum", "max", "min"}), right);
    add_word("y", tensor(pick({DType::f32, DType::f32, DType::f16, DType::bf16, DType::f64}),
                         output.sizes));
    for (const Index& index : indices_) add_words(index);
    return fmt::format("y{} = {};{}{}{}", output.text, right, words_,
                       chance(25) ? " negative=wrap" : "", chance(40) ? " bounds=ignore" : "");
  }

 private:
  static constexpr std::int64_t kMostTerms = 30000;
  static constexpr int kMostExtent = 700;

  // A tensor's subscripts.
  struct Use {
    std::string text;
    Shape sizes;
  };

  struct Index {
    std::string name;
    Use use;
    std::int64_t extent;
  };

  std::int64_t below(std::uint64_t limit) { return static_cast<std::int64_t>(random_() % limit); }
  bool chance(int percent) { return below(100) < percent; }

  template <class T>
  T pick(std::initializer_list<T> all) {
    return all.begin()[below(all.size())];
  }

  void draw_letters() {
    std::int64_t room = kMostTerms;
    letters_.resize(1 + below(4));
    for (std::int64_t& size : letters_) {
      size = chance(1) ? 0 : pick({1, 2, 3, 4, 8, 12, 40, 64, 130, 300, 1030, 9001});
      if (size > room) size = 1 + below(room);
      room /= std::max<std::int64_t>(size, 1);
    }
    if (chance(70)) std::sort(letters_.rbegin(), letters_.rend());
  }

  static std::string letter(std::size_t number) { return {"echk"[number]}; }

  Use every_letter() {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < letters_.size(); ++i) names.push_back(letter(i));
    return {fmt::format("[{}]", join(names, ", ")), letters_};
  }

  // Most lie in the order of the letters, as in real formulas.
  Use draw_use(int percent_indexed, bool may_be_bare) {
    std::vector<std::size_t> order(letters_.size());
    std::iota(order.begin(), order.end(), 0);
    if (chance(20)) std::shuffle(order.begin(), order.end(), random_);
    Use use;
    std::vector<std::string> subscripts;
    for (const std::size_t number : order) {
      if (chance(30) && (may_be_bare || !subscripts.empty())) continue;
      if (chance(subscripts.empty() ? 2 * percent_indexed : percent_indexed / 3)) {
        if (element_count(use.sizes) * kMostExtent > 4 * kMostTerms) continue;
        const Index& index = some_index(number);
        subscripts.push_back(index.name + index.use.text);
        use.sizes.push_back(index.extent);
      } else if (element_count(use.sizes) * letters_[number] <= 4 * kMostTerms) {
        subscripts.push_back(letter(number));
        use.sizes.push_back(letters_[number]);
      }
    }
    if (!subscripts.empty()) use.text = fmt::format("[{}]", join(subscripts, ", "));
    return use;
  }

  const Index& some_index(std::size_t first_letter) {
    if (!indices_.empty() && chance(35)) return indices_[below(indices_.size())];
    const Use use = chance(75)
                        ? Use{fmt::format("[{}]", letter(first_letter)), {letters_[first_letter]}}
                        : draw_use(0, false);
    return indices_.emplace_back(
        Index{fmt::format("i{}", indices_.size()), use, pick({1, 2, 5, 37, kMostExtent})});
  }

  void add_words(const Index& index) {
    if (index.use.sizes.size() != 1 || chance(60))
      return add_word(index.name, list(index.use.sizes));
    add_word(index.name + ".starts", list({index.extent + 1}));
    const bool length_is_known = bare_elsewhere_.find(index.use.text) != std::string::npos;
    if (!length_is_known || chance(50)) add_word(index.name + ".order", list(index.use.sizes));
  }

  Tensor list(const Shape& sizes) { return tensor(pick({DType::i32, DType::i64}), sizes); }

  // Axes in any order, perhaps with gaps.
  Tensor tensor(DType dtype, const Shape& sizes) {
    std::vector<std::size_t> order(sizes.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (chance(15)) std::shuffle(order.begin(), order.end(), random_);
    Shape strides(sizes.size());
    std::int64_t stride = chance(6) ? 2 : 1;
    for (const std::size_t axis : order) {
      strides[axis] = stride;
      stride = stride * std::max<std::int64_t>(sizes[axis], 1) + (chance(8) ? 1 + below(8) : 0);
    }
    return {dtype, sizes, strides};
  }

  void add_word(const std::string& name, const Tensor& tensor) {
    words_ += fmt::format(" {}={}", name, text_of(tensor));
  }

  std::string leaf() {
    if (chance(12)) return pick({"0", "1", "2.5", ".125", "3e0"});
    if (!elements_.empty() && chance(15)) return elements_[below(elements_.size())];
    const std::string name = fmt::format("x{}", elements_.size());
    if (chance(8)) {
      words_ += fmt::format(" {}={}", name, pick({"0.75", "-2"}));
      return elements_.emplace_back(name);
    }
    const Use use = draw_use(30, true);
    Tensor data = tensor(chance(60) ? DType::f32 : static_cast<DType>(below(10)), use.sizes);
    if (!data.sizes.empty() && chance(8)) data.strides[below(data.sizes.size())] = 0;
    add_word(name, data);
    if (use.sizes.size() == 1 && use.text.size() == 3) bare_elsewhere_ += use.text;
    return elements_.emplace_back(name + use.text);
  }

  std::string expression(std::int64_t depth) {
    if (depth == 0) return leaf();
    constexpr auto kFirst = static_cast<std::size_t>(formula::Operation::negate);
    const formula::OperationTraits& operation =
        chance(50) ? traits_of(pick({formula::Operation::multiply, formula::Operation::add}))
                   : formula::kOperations.at(kFirst + below(formula::kOperations.size() - kFirst));
    std::vector<std::string> operands;
    while (operands.size() < operation.operands) operands.push_back(expression(below(depth)));
    if (operation.notation >= formula::OperationTraits::Notation::prefix) {
      return fmt::format("{}({})", operation.spelling, join(operands, ", "));
    }
    return fmt::format("({} {} {})", operands[0], operation.spelling, operands[1]);
  }

  std::mt19937_64 random_;
  Shape letters_;
  std::deque<Index> indices_;
  std::vector<std::string> elements_;
  std::string bare_elsewhere_;  // The subscripts of the data of rank 1.
  std::string words_;
};

}  // namespace

std::string random_formula(std::uint64_t seed) { return FormulaGenerator(seed).problem(); }

}  // namespace hipkiln::test
