#pragma once

#include <array>
#include <compare>
#include <hipkiln/problem.hpp>
#include <string>
#include <string_view>
#include <vector>

// Formulas (docs/formulas.md), such as y[dst[e], c] = sum(w[e] * x[src[e], c]).
namespace hipkiln::formula {

constexpr std::size_t kMaxBytes = std::size_t{256} * 1024;
constexpr std::size_t kMaxLetters = 16;
constexpr std::size_t kMaxIndices = 32;
constexpr std::size_t kMaxOperations = 4096;  // One that is written twice counts once.
constexpr std::size_t kMaxDepth = 512;        // Of parentheses, calls and signs within each other.

enum class Operation : std::uint8_t {
  number,
  element,
  negate,
  add,
  subtract,
  multiply,
  divide,
  less,
  at_most,
  greater,
  at_least,
  equal,
  unequal,
  where,
  max,
  min,
  abs,
  exp,
  log,
  sqrt,
  tanh,
};

struct OperationTraits {
  // How it is written. The signs between two operands stand in the order of their precedence.
  enum class Notation : std::uint8_t { comparison, sum, product, prefix, call, leaf };

  std::string_view name;  // In kernel_sources/formula/operations.h, and in Python's gradients.
  std::string_view spelling;
  Notation notation;
  std::size_t operands;
};

// In the order of Operation.
inline constexpr std::array kOperations = [] {
  using enum OperationTraits::Notation;
  return std::to_array<OperationTraits>({
      {"number", "", leaf, 0},           {"element", "", leaf, 0},
      {"negate", "-", prefix, 1},        {"add", "+", sum, 2},
      {"subtract", "-", sum, 2},         {"multiply", "*", product, 2},
      {"divide", "/", product, 2},       {"less", "<", comparison, 2},
      {"at_most", "<=", comparison, 2},  {"greater", ">", comparison, 2},
      {"at_least", ">=", comparison, 2}, {"equal", "==", comparison, 2},
      {"unequal", "!=", comparison, 2},  {"where", "where", call, 3},
      {"max", "max", call, 2},           {"min", "min", call, 2},
      {"abs", "abs", call, 1},           {"exp", "exp", call, 1},
      {"log", "log", call, 1},           {"sqrt", "sqrt", call, 1},
      {"tanh", "tanh", call, 1},
  });
}();

inline const OperationTraits& traits_of(Operation operation) {
  return kOperations.at(static_cast<std::size_t>(operation));
}

// A letter or an index, by its position in the equation's list of those.
struct Subscript {
  bool is_index;
  std::size_t position;

  bool operator==(const Subscript&) const = default;
};

// A name with its subscripts, such as x[src[e], c].
struct Element {
  std::size_t input;  // Means nothing in the output.
  std::vector<Subscript> subscripts;

  bool operator==(const Element&) const = default;
};

struct Node {
  Operation operation;
  std::vector<std::size_t> operands{};  // Earlier nodes.
  double number = 0;
  std::size_t element = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the generated `< 0` for a null pointer.
  auto operator<=>(const Node&) const = default;
};

// One bit for each letter.
using LetterSet = std::uint32_t;

// A formula's text, parsed. No list holds anything twice.
struct Equation {
  struct Input {
    std::string name;
    std::size_t rank;
    bool is_index;
  };

  // Errors give the column, and what was expected there.
  static Equation parse(std::string_view text);

  // Those that stand bare in it, and those of its indices too.
  [[nodiscard]] static LetterSet bare_letters_of(const Element& element);
  [[nodiscard]] LetterSet letters_of(const Element& element) const;

  // Those of the indices among its subscripts, in the order of the text.
  [[nodiscard]] std::vector<std::size_t> letters_in_indices_of(const Element& element) const;

  std::string text;  // On one line.
  std::string output_name;
  Element output;
  Reduce reduce = Reduce::assign;  // Or sum, max or min.
  std::vector<Input> inputs;       // As they first appear.
  std::vector<std::string> letters;
  std::vector<Element> indices;   // Their subscripts are letters.
  std::vector<Element> elements;  // Those whose values the expression takes.
  std::vector<Node> nodes;        // The last is the whole expression.
};

constexpr bool contains(LetterSet letters, std::size_t letter) {
  return (letters >> letter & 1) != 0;
}

}  // namespace hipkiln::formula
