#include "problem/description.h"

#include <bit>

#include "problem/dtype.h"
#include "problem/tensor.h"
#include "problem/text_form.h"
#include "support/error.h"
#include "support/text.h"

namespace hipkiln {

struct Problem::Data {
  Description description;
  std::string identity;
};

namespace {

std::string identify(const Description& problem) {
  std::string bytes;
  bytes.reserve(320);
  const auto append = [&](const auto&... values) {
    (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  };
  const auto value_bits = [](auto number) { return std::bit_cast<std::uint64_t>(number); };
  append(reinterpret_cast<std::uintptr_t>(problem.op), problem.value.index(),
         std::visit(value_bits, problem.value), problem.dim, problem.negative, problem.bounds);
  for (const std::optional<Tensor>& tensor : problem.tensors) {
    append(tensor.has_value());
    if (!tensor) continue;
    append(tensor->dtype, tensor->sizes.size(), tensor->strides.size());
    for (const std::int64_t size : tensor->sizes) append(size);
    for (const std::int64_t stride : tensor->strides) append(stride);
  }
  return bytes;
}

void check_role(const Tensor& tensor, const Operand& operand) {
  const DType dtype = tensor.dtype;
  if (operand.role == Role::mask && dtype != DType::boolean) {
    refuse("its dtype must be bool, not {}", name_of(dtype));
  }
  if (operand.role == Role::index && dtype != DType::i32 && dtype != DType::i64) {
    refuse("its dtype must be i32 or i64, not {}", name_of(dtype));
  }
  if (operand.role >= Role::gradient && !is_float(dtype)) {
    refuse("a gradient's dtype must be f16, bf16, f32 or f64, not {}", name_of(dtype));
  }
  if (operand.is_written() && !strides_nest(tensor)) {
    refuse("it may overlap itself: with sizes {}, strides {} do not each clear the smaller ones",
           text_of(tensor.sizes), join(tensor.strides, ","));
  }
}

void complete_operand(Description& problem, std::size_t position) {
  const Operand& operand = problem.op->operands[position];
  try {
    complete(problem.tensors[position].value());
    check_role(problem.tensor(position), operand);
  } catch (const Error& error) {
    refuse("{}: {}", operand.name, error.what());
  }
}

void complete_operands(Description& problem) {
  std::optional<std::size_t> first_data;
  for (std::size_t i = 0; i < problem.op->operands.size(); ++i) {
    if (!problem.tensors[i]) continue;
    complete_operand(problem, i);
    const Role role = problem.op->operands[i].role;
    if (role == Role::mask || role == Role::index) continue;
    if (!first_data) first_data = i;
    if (problem.tensor(i).dtype != problem.tensor(*first_data).dtype) {
      refuse("{} is {} but {} is {}; they must share a dtype", problem.name(*first_data),
             name_of(problem.tensor(*first_data).dtype), problem.name(i),
             name_of(problem.tensor(i).dtype));
    }
  }
}

}  // namespace

void Description::expect_shape(std::size_t operand, const Shape& shape, std::size_t model) {
  if (!tensors[operand]) {
    tensors[operand] = Tensor{.dtype = tensor(model).dtype, .sizes = shape};
    complete_operand(*this, operand);
  } else if (tensor(operand).sizes != shape) {
    refuse("{} has shape {}, but must have {}", name(operand), text_of(tensor(operand).sizes),
           text_of(shape));
  }
}

Shape Description::broadcast_shape(std::size_t count) const {
  Shape shape;
  for (std::size_t i = 0; i < count; ++i) {
    std::optional<Shape> wider = broadcast(shape, tensor(i).sizes);
    if (!wider) {
      refuse("{} has shape {}, which does not broadcast with {}", name(i), text_of(tensor(i).sizes),
             text_of(shape));
    }
    shape = std::move(*wider);
  }
  return shape;
}

void Description::expect_broadcasts_to(std::size_t operand) const {
  const Shape& shape = tensor(operand).sizes;
  for (std::size_t i = 0; i < kMaxOperands; ++i) {
    if (tensors[i] && broadcast(tensor(i).sizes, shape) != shape) {
      refuse("{} has shape {}, which does not broadcast to the {} of {}", name(i),
             text_of(tensor(i).sizes), text_of(shape), name(operand));
    }
  }
}

Description Description::completed() const {
  try {
    Description problem = *this;
    complete_operands(problem);
    op->complete(problem);
    return problem;
  } catch (const Error& error) {
    refuse("{} (in: {})", error.what(), text_of(*this));
  }
}

Problem Description::wrap() && {
  std::string identity = identify(*this);
  return Problem(
      std::make_shared<Problem::Data>(Problem::Data{std::move(*this), std::move(identity)}));
}

const Description& Description::of(const Problem& problem) { return problem.data_->description; }

const std::string& Description::identity_of(const Problem& problem) {
  return problem.data_->identity;
}

std::string Problem::text() const { return text_of(data_->description); }

}  // namespace hipkiln
