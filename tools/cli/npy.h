#pragma once

#include <string>
#include <string_view>

#include "problem/tensor.h"

// NumPy's .npy files (numpy.lib.format).
namespace hipkiln::cli {

bool is_npy_path(std::string_view path);

// Copies the file's elements into the tensor's memory. Refuses another dtype or shape.
void read_npy(std::string_view file, const Tensor& tensor, char* memory);

std::string npy_of(const Tensor& tensor, const char* memory);

}  // namespace hipkiln::cli
