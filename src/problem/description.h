#pragma once

#include <array>
#include <hipkiln/problem.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace hipkiln {

constexpr std::size_t kMaxOperands = 4;

enum class Role : std::uint8_t {
  data,
  mask,
  index,
  output,             // Contiguous if left out.
  gradient,           // An output that must be given.
  optional_gradient,  // Not computed if left out.
};

struct Operand {
  std::string_view name;
  Role role;

  [[nodiscard]] bool is_written() const { return role >= Role::output; }
};

// Which attributes an operator takes.
enum class Attributes : std::uint8_t {
  none,
  value,
  dim,         // With negative and bounds.
  batch_dims,  // Likewise.
};

class Schedule;

struct Operator {
  std::string_view name;
  std::span<const Operand> operands;  // In launch order.
  Attributes attributes = Attributes::none;
  bool in_place = false;  // Whether an output may be one of the inputs.

  // Checks that the shapes fit, and fills in the output.
  void (*complete)(Description&);
  void (*plan)(const Description&, Schedule&);

  [[nodiscard]] Negative default_negative() const {
    return attributes == Attributes::batch_dims ? Negative::wrap : Negative::error;
  }
};

// A problem's contents.
struct Description {
  const Operator* op = nullptr;
  std::array<std::optional<Tensor>, kMaxOperands> tensors{};  // In the order of op->operands.
  Scalar value{};
  std::int64_t dim = 0;  // Or batch_dims.
  Negative negative = Negative::error;
  Bounds bounds = Bounds::report;

  [[nodiscard]] const Tensor& tensor(std::size_t operand) const { return tensors[operand].value(); }
  [[nodiscard]] std::string_view name(std::size_t operand) const {
    return op->operands[operand].name;
  }

  // Checks an output's shape, or makes it a contiguous tensor like operand `model`.
  void expect_shape(std::size_t operand, const std::vector<std::int64_t>& shape, std::size_t model);

  // The shape that the first `count` operands broadcast to.
  [[nodiscard]] std::vector<std::int64_t> broadcast_shape(std::size_t count) const;

  // Checks that every tensor broadcasts to this operand's shape.
  void expect_broadcasts_to(std::size_t operand) const;

  // A validated copy with every tensor and stride filled in. Errors name the problem.
  [[nodiscard]] Description completed() const;

  [[nodiscard]] Problem wrap() &&;
  static const Description& of(const Problem& problem);

  // Bytes that differ wherever two problems do.
  static const std::string& identity_of(const Problem& problem);
};

}  // namespace hipkiln
