#pragma once

#include <cstdint>
#include <string>

namespace hipkiln::test {

// A valid formula with its words: any expression, subscripts, strides, dtypes and sorted indices.
std::string random_formula(std::uint64_t seed);

}  // namespace hipkiln::test
