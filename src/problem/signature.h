#pragma once

#include <cstdint>
#include <hipkiln/problem.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace hipkiln {

namespace formula {
struct Equation;
}

// Launching works in arrays of these sizes, so that it allocates nothing.
constexpr std::size_t kMaxOperands = 32;
constexpr std::size_t kMaxAttributes = 96;

// One of an operator's tensors.
struct Operand {
  enum class Role : std::uint8_t { data, mask, index, gradient };
  enum class Access : std::uint8_t { read, write, read_write };
  enum class IfAbsent : std::uint8_t {
    refuse,
    derive,  // It is contiguous, and keeps its place at launch.
    skip,    // It takes no place at launch.
  };

  std::string name;
  Role role = Role::data;
  Access access = Access::read;
  IfAbsent if_absent = IfAbsent::refuse;
  std::vector<std::size_t> in_place_of{};  // The operands whose pointer and layout it may take.
  std::uint64_t alignment = 1;             // In bytes; never less than its element's.
  std::string form = "TENSOR";             // For people.

  [[nodiscard]] bool is_read() const { return access != Access::write; }
  [[nodiscard]] bool is_written() const { return access != Access::read; }
};

// One of an operator's words that is not a tensor.
struct Attribute {
  enum class Kind : std::uint8_t {
    integer,
    number,  // Any Scalar. It reaches kernels as an argument, and so never causes a compile.
    choice,  // Held as its position among `choices`.
    dtype,   // Held as its number.
  };

  std::string name;
  Kind kind = Kind::integer;
  std::vector<std::string> choices{};
  std::optional<Scalar> default_value{};
  bool required = !default_value;
  bool shapes_schedule = kind != Kind::number;  // If not, all its values share one program.
};

enum class OperatorKind : std::uint8_t {
  forward,   // It moves its inputs' bits.
  backward,  // It sums a gradient.
  scatter,   // It writes a source into an input.
  sort,
  formula,
  kernel_file,  // An application's own.
};

// The words that an operator's problems have.
struct Signature {
  std::string name;
  OperatorKind kind;
  std::vector<Operand> operands;  // In launch order.
  std::vector<Attribute> attributes{};
  std::shared_ptr<const formula::Equation> equation{};  // Of a formula.
};

// One line for people, with the words that may be left out in brackets.
std::string text_of(const Signature& signature);

}  // namespace hipkiln
