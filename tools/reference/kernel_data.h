#pragma once

#include <optional>
#include <string>

#include "reference/array.h"

// Data for an application's kernel, of whose meaning nothing is known.
namespace hipkiln::reference {

// Floats lie between -1 and 1. Integers of 32 and 64 bits may be indices, and so are less than
// every size of the problem. Narrower ones are any bits.
void fill_plausibly(const Description& problem, std::size_t operand, std::uint64_t seed,
                    char* data);

// Describes the first element on which two runs differ. Integers must be equal. Floats may differ
// as another order of additions or another math library would make them.
std::optional<std::string> disagreement(const Tensor& tensor, char* data, char* expected,
                                        std::optional<double> tolerance = {});

}  // namespace hipkiln::reference
