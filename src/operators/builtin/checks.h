#pragma once

#include "problem/description.h"
#include "problem/tensor.h"

// What the built-in operators ask of their tensors.
namespace hipkiln {

// Checks each dtype against its operand's role, and that all data and gradients share one.
void expect_dtypes(const Description& problem, std::optional<std::size_t> excepted = {});

// Checks an output's shape, or makes it a contiguous tensor like operand `model`.
void expect_shape(Description& problem, std::size_t operand, const Shape& shape, std::size_t model);

// The shape that the first `count` operands broadcast to.
Shape broadcast_shape(const Description& problem, std::size_t count);

// Checks that every tensor broadcasts to this operand's shape.
void expect_broadcasts_to(const Description& problem, std::size_t operand);

// The operands that write a result.
Operand output_operand(std::vector<std::size_t> in_place_of = {});
Operand gradient_operand(std::string name, Operand::IfAbsent if_absent,
                         std::vector<std::size_t> in_place_of = {});

}  // namespace hipkiln
