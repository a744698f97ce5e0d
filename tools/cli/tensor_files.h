#pragma once

#include <span>
#include <string>
#include <vector>

#include "problem/description.h"

// A .npy file holds a tensor's elements. Any other holds its memory, from the first to the last.
namespace hipkiln::cli {

// A path for each operand; empty where there is none.
using TensorFiles = std::array<std::string, kMaxOperands>;

enum class Direction { in, out, expect };

// Reads a list of NAME=FILE.
TensorFiles assign_files(const Description& problem, const std::vector<std::string>& assignments,
                         Direction direction);

void read_tensor(const Description& problem, std::size_t operand, const std::string& path,
                 std::span<char> memory);

}  // namespace hipkiln::cli
