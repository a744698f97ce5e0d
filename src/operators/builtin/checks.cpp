#include "operators/builtin/checks.h"

#include "problem/dtype.h"
#include "support/error.h"

namespace hipkiln {
namespace {

using enum Operand::Role;

void expect_role(const Operand& operand, DType dtype) {
  if (operand.role == mask && dtype != DType::boolean) {
    refuse("{}: its dtype must be bool, not {}", operand.name, name_of(dtype));
  }
  if (operand.role == index && dtype != DType::i32 && dtype != DType::i64) {
    refuse("{}: its dtype must be i32 or i64, not {}", operand.name, name_of(dtype));
  }
  if (operand.role == gradient && !(is_float(dtype) && has_arithmetic(dtype))) {
    refuse("{}: a gradient's dtype must be f16, bf16, f32 or f64, not {}", operand.name,
           name_of(dtype));
  }
}

}  // namespace

void expect_dtypes(const Description& problem, std::optional<std::size_t> excepted) {
  std::optional<std::size_t> first;
  for (const std::size_t i : problem.present()) {
    const DType dtype = problem.tensor(i).dtype;
    expect_role(problem.operand(i), dtype);
    if (problem.operand(i).role == mask || problem.operand(i).role == index || i == excepted)
      continue;
    if (!first) first = i;
    if (dtype != problem.tensor(*first).dtype) {
      refuse("{} is {} but {} is {}; they must share a dtype", problem.name(*first),
             name_of(problem.tensor(*first).dtype), problem.name(i), name_of(dtype));
    }
  }
}

void expect_shape(Description& problem, std::size_t operand, const Shape& shape,
                  std::size_t model) {
  if (!problem.tensors[operand]) {
    problem.tensors[operand] = Tensor{.dtype = problem.tensor(model).dtype, .sizes = shape};
    problem.complete_tensor(operand);
  } else if (problem.tensor(operand).sizes != shape) {
    refuse("{} has shape {}, but must have {}", problem.name(operand),
           text_of(problem.tensor(operand).sizes), text_of(shape));
  }
}

Shape broadcast_shape(const Description& problem, std::size_t count) {
  Shape shape;
  for (std::size_t i = 0; i < count; ++i) {
    std::optional<Shape> wider = broadcast(shape, problem.tensor(i).sizes);
    if (!wider) {
      refuse("{} has shape {}, which does not broadcast with {}", problem.name(i),
             text_of(problem.tensor(i).sizes), text_of(shape));
    }
    shape = std::move(*wider);
  }
  return shape;
}

void expect_broadcasts_to(const Description& problem, std::size_t operand) {
  const Shape& shape = problem.tensor(operand).sizes;
  for (const std::size_t i : problem.present()) {
    if (broadcast(problem.tensor(i).sizes, shape) != shape) {
      refuse("{} has shape {}, which does not broadcast to the {} of {}", problem.name(i),
             text_of(problem.tensor(i).sizes), text_of(shape), problem.name(operand));
    }
  }
}

Operand output_operand(std::vector<std::size_t> in_place_of) {
  return {"output", data, Operand::Access::write, Operand::IfAbsent::derive,
          std::move(in_place_of)};
}

Operand gradient_operand(std::string name, Operand::IfAbsent if_absent,
                         std::vector<std::size_t> in_place_of) {
  return {std::move(name), gradient, Operand::Access::write, if_absent, std::move(in_place_of)};
}

}  // namespace hipkiln
