#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <utility>
#include <vector>

#include "operators/kernel_file/kernel_file.h"

namespace hipkiln {

// Each name with its value's text.
using Words = std::vector<std::pair<std::string, std::string>>;

// An application's kernel. It belongs to no context, and lives as long as the process.
struct BoundKernel {
  const KernelFile* file;

  [[nodiscard]] CheckedProblem check(const Words& words, int wave) const;
};

void define_kernel_class(nanobind::module_& module);

}  // namespace hipkiln
