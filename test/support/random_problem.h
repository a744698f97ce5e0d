#pragma once

#include <cstdint>
#include <string>

namespace hipkiln::test {

// A valid problem of any operator, with a layout that follows from the seed.
std::string random_problem(std::uint64_t seed);

// One of the scatter operators, or the backward of an indexing operator.
std::string random_scatter(std::uint64_t seed);

}  // namespace hipkiln::test
