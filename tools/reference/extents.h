#pragma once

#include "problem/formula/bound_formula.h"

// The ranges in which a problem's indices must lie.
namespace hipkiln::reference {

// Of each number of a built-in operator's index tuple.
Shape extents_of(const Description& problem, const Tensor& index);

// The input that an operand gives, or is a part of.
std::size_t input_of(const formula::BoundFormula& formula, std::size_t operand);

// The shortest axis that an input indexes; 0 if there is none.
std::int64_t least_extent(const formula::BoundFormula& formula, std::size_t input);

// For an application's kernel, whose integers may index any axis.
std::int64_t least_size(const Description& problem);

}  // namespace hipkiln::reference
