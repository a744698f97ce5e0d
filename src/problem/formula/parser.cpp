// formula     element = [let name = expression , ... in] right
// right       expression | reduction ( expression )
// expression  operands joined by signs, which OperationTraits ranks
// operand     number | element | - operand | ( expression ) | function ( expression , ... )
// element     name | name [ subscript , ... ]
// subscript   letter | name [ letter , ... ]

#include <algorithm>
#include <map>

#include "problem/formula/equation.h"
#include "problem/formula/scanner.h"
#include "problem/signature.h"
#include "problem/tensor.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln::formula {
namespace {

using Notation = OperationTraits::Notation;

std::optional<Operation> find_operation(Notation notation, std::string_view spelling) {
  const auto* found = std::ranges::find_if(kOperations, [&](const OperationTraits& traits) {
    return traits.notation == notation && traits.spelling == spelling;
  });
  if (found == kOperations.end()) return std::nullopt;
  return static_cast<Operation>(found - kOperations.begin());
}

// Whether the call at which the scanner stands has a single argument.
bool has_one_argument(Scanner ahead) {
  ahead.next();
  int depth = 0;
  do {
    const std::string_view token = ahead.next();
    if (token == "," && depth == 1) return false;
    if (token.empty()) break;
    depth += token == "(" || token == "[" ? 1 : token == ")" || token == "]" ? -1 : 0;
  } while (depth > 0);
  return true;
}

std::string function_names() {
  std::vector<std::string_view> names;
  for (const OperationTraits& traits : kOperations) {
    if (traits.notation == Notation::call) names.push_back(traits.spelling);
  }
  return join(names, ", ");
}

class Parser {
 public:
  explicit Parser(std::string_view text) : scanner_(text) {
    equation_.text = join(words_of(text), " ");
  }

  Equation parse() && {
    if (!scanner_.at_name()) scanner_.refuse_next("the output's name");
    equation_.output_name = tensor_name();
    equation_.output.subscripts = subscripts(Within::tensor);
    scanner_.expect("=", "'='");
    definitions();
    const Scanner right_side = scanner_;
    equation_.reduce = reduction();
    expression();
    if (equation_.reduce == Reduce::assign) {
      scanner_.expect("", "a sign or the end");
      expect_one_term_each(right_side);
    } else {
      scanner_.expect(")", "a sign or ')'");
      scanner_.expect("", "the end, since a reduction is the whole right side");
    }
    for (const auto& [name, definition] : definitions_) {
      if (!definition.is_used) definition.start.refuse_here(fmt::format("{} is never used", name));
    }
    return std::move(equation_);
  }

 private:
  enum class Within : bool { tensor, index };

  struct Definition {
    Scanner start;
    std::size_t node;
    bool is_used = false;
  };

  [[nodiscard]] bool is_followed_by(std::string_view token) const {
    Scanner ahead = scanner_;
    ahead.next();
    return ahead.peek() == token;
  }

  // A name follows no other, so `let` and `in` may still name tensors.
  void definitions() {
    Scanner ahead = scanner_;
    if (ahead.next() != "let" || !ahead.at_name()) return;
    scanner_.next();
    do {
      const Scanner start = scanner_;
      if (!scanner_.at_name()) scanner_.refuse_next("a name");
      const std::string_view name = scanner_.next();
      scanner_.expect("=", "'='");
      const std::size_t node = expression();
      const bool is_taken = name == equation_.output_name ||
                            std::ranges::count(equation_.letters, name) > 0 ||
                            std::ranges::count(equation_.inputs, name, &Equation::Input::name) > 0;
      if (is_taken || !definitions_.emplace(name, Definition{start, node}).second) {
        start.refuse_here(fmt::format("the name {} is taken", name));
      }
    } while (scanner_.take(","));
    scanner_.expect("in", "a sign, ',' or 'in'");
  }

  [[nodiscard]] std::optional<Reduce> find_reduction() const {
    const std::string_view name = scanner_.peek();
    if (!is_followed_by("(")) return std::nullopt;
    if (name == "sum") return Reduce::sum;
    if ((name != "max" && name != "min") || !has_one_argument(scanner_)) return std::nullopt;
    return name == "max" ? Reduce::max : Reduce::min;
  }

  Reduce reduction() {
    const std::optional<Reduce> reduce = find_reduction();
    if (!reduce) return Reduce::assign;
    scanner_.next();
    scanner_.next();
    return *reduce;
  }

  void expect_one_term_each(const Scanner& right_side) const {
    const auto refuse_for = [&](const std::string& cause) {
      right_side.refuse_here("expected sum, max or min, since " + cause);
    };
    if (std::ranges::any_of(equation_.output.subscripts, &Subscript::is_index)) {
      refuse_for("the left side has an index");
    }
    for (std::size_t letter = 0; letter < equation_.letters.size(); ++letter) {
      if (contains(Equation::bare_letters_of(equation_.output), letter)) continue;
      refuse_for("the left side lacks the letter " + equation_.letters[letter]);
    }
  }

  // Each of these returns a node's position.

  std::size_t expression(Notation level = Notation::comparison) {
    if (level == Notation::prefix) return operand();
    const auto tighter = static_cast<Notation>(static_cast<int>(level) + 1);
    std::size_t left = expression(tighter);
    for (int signs = 0; const auto operation = find_operation(level, scanner_.peek()); ++signs) {
      if (level == Notation::comparison && signs > 0) {
        scanner_.refuse_here("comparisons do not chain; multiply them, or add parentheses");
      }
      scanner_.next();
      left = add({*operation, {left, expression(tighter)}});
    }
    return left;
  }

  std::size_t operand() {
    if (++depth_ > kMaxDepth) refuse_limit(kMaxDepth, "levels of nesting");
    const std::size_t node = bare_operand();
    --depth_;
    return node;
  }

  std::size_t bare_operand() {
    if (scanner_.take("-")) return add({Operation::negate, {operand()}});
    if (scanner_.take("+")) return operand();
    if (scanner_.take("(")) {
      const std::size_t node = expression();
      scanner_.expect(")", "a sign or ')'");
      return node;
    }
    if (scanner_.at_number()) return number();
    if (!scanner_.at_name()) scanner_.refuse_next("a number, a name or '('");
    if (is_followed_by("(")) return call();
    if (definitions_.contains(scanner_.peek()) && !is_followed_by("[")) {
      Definition& definition = definitions_.at(scanner_.next());
      definition.is_used = true;
      return definition.node;
    }
    const Element read = element(Within::tensor);
    const std::size_t position = position_in(equation_.elements, read, kMaxOperations, "elements");
    return add({.operation = Operation::element, .element = position});
  }

  std::size_t number() {
    const std::optional<double> value = parse_number<double>(scanner_.peek());
    if (!value) scanner_.refuse_next("a number that f64 holds");
    scanner_.next();
    return add({.operation = Operation::number, .number = *value});
  }

  std::size_t call() {
    if (find_reduction()) scanner_.refuse_here("a reduction must be the whole right side");
    const std::optional<Operation> operation = find_operation(Notation::call, scanner_.peek());
    if (!operation) scanner_.refuse_next("one of " + function_names());
    scanner_.next();
    scanner_.next();
    const OperationTraits& traits = traits_of(*operation);
    Node node{*operation};
    while (node.operands.size() < traits.operands) {
      node.operands.push_back(expression());
      const std::string_view after = node.operands.size() < traits.operands ? "," : ")";
      if (scanner_.take(after)) continue;
      scanner_.refuse_next(
          fmt::format("a sign or '{}', since {} takes {}", after, traits.name, traits.operands));
    }
    return add(node);
  }

  std::size_t add(const Node& node) {
    const auto [found, is_new] = positions_.emplace(node, equation_.nodes.size());
    if (is_new && !node.operands.empty() && ++operations_ > kMaxOperations) {
      refuse_limit(kMaxOperations, "operations");
    }
    if (is_new) equation_.nodes.push_back(node);
    return found->second;
  }

  std::string tensor_name() {
    if (has_word("negative bounds", scanner_.peek())) {
      scanner_.refuse_here(fmt::format("{} is an attribute, and names no tensor", scanner_.peek()));
    }
    if (definitions_.contains(scanner_.peek())) {
      scanner_.refuse_here(fmt::format("{} is defined by let, and is no tensor", scanner_.peek()));
    }
    return std::string(scanner_.next());
  }

  Element element(Within within) {
    const Scanner start = scanner_;
    const std::string name = tensor_name();
    if (name == equation_.output_name) start.refuse_here("the output cannot be read");
    std::vector<Equation::Input>& inputs = equation_.inputs;
    const std::size_t input =
        std::ranges::find(inputs, name, &Equation::Input::name) - inputs.begin();
    if (input == kMaxOperands - 1) refuse_limit(kMaxOperands, "tensors and named numbers");
    if (input == inputs.size()) inputs.push_back({name, kUnknownRank, false});

    const bool is_bare = scanner_.peek() != "[";
    if (is_bare && std::ranges::count(equation_.letters, name) > 0) {
      start.refuse_here(fmt::format("{} is a letter, which stands only in subscripts", name));
    }
    Element read{input, subscripts(within)};
    const std::size_t rank = read.subscripts.size();
    if (const std::size_t earlier = std::exchange(inputs[input].rank, rank);
        earlier != kUnknownRank && earlier != rank) {
      start.refuse_here(fmt::format("{} has rank {} here, and {} elsewhere", name, rank, earlier));
    }
    inputs[input].is_index |= within == Within::index;
    return read;
  }

  std::vector<Subscript> subscripts(Within within) {
    std::vector<Subscript> all;
    if (!scanner_.take("[") || scanner_.take("]")) return all;
    do {
      if (all.size() == kMaxRank) refuse_limit(kMaxRank, "subscripts in a tensor");
      const Scanner start = scanner_;
      const Subscript next = subscript(within);
      if (!next.is_index && std::ranges::count(all, next) > 0) {
        start.refuse_here(fmt::format("the letter {} stands twice in one tensor", start.peek()));
      }
      all.push_back(next);
    } while (scanner_.take(","));
    scanner_.expect("]", "',' or ']'");
    return all;
  }

  Subscript subscript(Within within) {
    if (!scanner_.at_name()) {
      scanner_.refuse_next(within == Within::index ? "a letter" : "a letter or an index");
    }
    if (!is_followed_by("[")) {
      const std::size_t letter =
          position_in(equation_.letters, std::string(scanner_.peek()), kMaxLetters, "letters");
      scanner_.next();
      return {false, letter};
    }
    if (within == Within::index) {
      scanner_.refuse_here("expected a letter, since an index has no index in its subscripts");
    }
    const Element index = element(Within::index);
    return {true, position_in(equation_.indices, index, kMaxIndices, "indices")};
  }

  // Adds the item if it is new.
  template <class Item>
  std::size_t position_in(std::vector<Item>& items, const Item& item, std::size_t limit,
                          std::string_view what) const {
    const std::size_t position = std::ranges::find(items, item) - items.begin();
    if (position == limit) refuse_limit(limit, what);
    if (position == items.size()) items.push_back(item);
    return position;
  }

  [[noreturn]] void refuse_limit(std::size_t limit, std::string_view what) const {
    scanner_.refuse_here(fmt::format("it is over the limit of {} {}", limit, what));
  }

  static constexpr std::size_t kUnknownRank = kMaxRank + 1;

  Scanner scanner_;
  Equation equation_{};
  std::map<std::string_view, Definition> definitions_;
  std::map<Node, std::size_t> positions_;
  std::size_t depth_ = 0;
  std::size_t operations_ = 0;
};

}  // namespace

Equation Equation::parse(std::string_view text) {
  if (text.size() > kMaxBytes) {
    refuse("a formula of {} bytes is over the limit of {}", text.size(), kMaxBytes);
  }
  return Parser(text).parse();
}

}  // namespace hipkiln::formula
